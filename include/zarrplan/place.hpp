// A path in a store that the library has opened, and how calls on it fail. Not for users.
#ifndef ZARRPLAN_PLACE_HPP
#define ZARRPLAN_PLACE_HPP

#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "callbacks.hpp"

namespace zarrplan::detail {

using ArrayHandle = Handle<zarrplan_array, zarrplan_array_free>;

template <class Function, class... Arguments>
ArrayHandle make_array(Function function, Arguments... arguments) {
  return ArrayHandle(get<zarrplan_array*>(function, arguments...));
}

inline StoreHandle with_settings(const StoreHandle& store, const Settings& settings) {
  std::vector<zarrplan_setting> given;
  const auto add = [&](std::int32_t setting, const auto& value) {
    if (value) given.push_back({setting, *value});
  };
  add(ZARRPLAN_SETTING_THREADS, settings.threads);
  add(ZARRPLAN_SETTING_CACHE_SIZE, settings.cache_size);
  add(ZARRPLAN_SETTING_MAX_BUFFER, settings.max_buffer);
  add(ZARRPLAN_SETTING_MAX_GAP, settings.max_gap);
  add(ZARRPLAN_SETTING_MAX_FETCH, settings.max_fetch);
  add(ZARRPLAN_SETTING_SYNC, settings.sync);
  add(ZARRPLAN_SETTING_UNCHANGING, settings.unchanging);
  add(ZARRPLAN_SETTING_STORE_FILL, settings.store_fill);
  return make_store(zarrplan_store_with_settings, store.handle(), given.size(), given.data());
}

struct Place {
  /// The store's root.
  static Place of(const Store& given, const Codecs& codecs) {
    const Builtin* builtin = builtin_of(given);
    Place out{with_settings(builtin ? builtin->store : host_store(given), given.settings)};
    out.location = text(zarrplan_store_location, out.store.handle());
    out.calls_back = !builtin || !codecs.empty();
    out.lacks_changes = !given.put || !given.erase;
    if (builtin) out.translate = builtin->translate;
    for (const NamedCodec& named : codecs) {
      if (!named.second.decode) continue;
      out.store = with_codec(out.store, named);
      if (!named.second.encode) out.decoders.push_back(named.first);
    }
    return out;
  }

  Place inside(const std::string& relative) const {
    Place out = *this;
    out.path += (path.empty() || relative.empty() ? "" : "/");
    out.path += c_string("the path", relative);
    return out;
  }

  /// What messages call it.
  std::string name() const { return path.empty() ? location : location + "/" + path; }
  /// The same error, about this place.
  Error named(const Error& error) const {
    return {error.status(), name() + ": " + error.what(), error.axis(), error.value(),
            error.lower(), error.upper()};
  }
  /// Whether a message of the library is about this store.
  bool is_named_in(const std::string& message) const {
    return message.rfind(location + "/", 0) == 0 || message.rfind(location + ":", 0) == 0;
  }

  StoreHandle store;
  std::string location{}, path{};
  Progress progress{};
  std::function<void(const Error&)> translate{};
  /// Whether the user's own store or codecs take part.
  bool calls_back = false;
  /// What of the user's cannot write: the store, and the names of codecs.
  bool lacks_changes = false;
  std::vector<std::string> decoders{};
};

/// One call of the library, or the calls of some steps or of an appender. It throws what the user's
/// callables threw, in place of the error that the library makes of it.
class Call {
 public:
  /// A copy involves another place too. The places must outlive this.
  explicit Call(const Place& place, const Place* other = nullptr)
      : place_(&place), other_(other) {
    if (place.calls_back || place.progress || (other && other->calls_back)) {
      watcher_ = std::make_unique<Watcher>(place.progress);
    }
  }

  /// The same handles, which report to this call. They must not be used once it is destroyed.
  StoreHandle store() const {
    if (!watcher_) return place_->store;
    const zarrplan_monitor monitor = watcher_->monitor();
    return make_store(zarrplan_store_with_monitor, place_->store.handle(), &monitor);
  }
  ArrayHandle watch(const ArrayHandle& array) const {
    if (!watcher_) return array;
    const zarrplan_monitor monitor = watcher_->monitor();
    return make_array(zarrplan_array_with_monitor, array.handle(), &monitor);
  }

  /// `own_thread` is for one of several actions that may run at once, each wholly on its thread.
  template <class Action>
  void run(Action action, bool own_thread = false) const {
    try {
      action();
    } catch (const Error& error) {
      replace(error, own_thread);
      throw;
    }
    // The last report of progress is too late to make the call fail.
    if (watcher_) rethrow(own_thread, *place_, {});
  }

  /// The array that `make` gives, which no longer reports to this call.
  template <class Make>
  ArrayHandle open(Make make) const {
    std::optional<ArrayHandle> made;
    run([&] { made = make(*this); });
    return make_array(zarrplan_array_with_monitor, made->handle(), nullptr);
  }

 private:
  /// Throws what should reach the caller in place of the library's error, or returns.
  void replace(const Error& error, bool own_thread) const {
    const std::string message = error.what();
    const Place& at = other_ && other_->is_named_in(message) ? *other_ : *place_;
    if (watcher_) rethrow(own_thread, at, message);
    if (at.translate) at.translate(error);
  }
  void rethrow(bool own_thread, const Place& at, const std::string& message) const {
    const auto failure = watcher_->take(own_thread);
    if (!failure) return;
    try {
      std::rethrow_exception(failure->exception);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& cause) {
      if (!failure->decoder) throw;
      // Only the library knows the key. Its message is "location/key: codec name: ...".
      const std::size_t start = at.location.size() + 1, end = message.find(": codec ", start);
      const std::string key = end == message.npos ? "a chunk" : message.substr(start, end - start);
      const std::string what = "the codec \"" + *failure->decoder + "\" cannot decode " + key;
      std::throw_with_nested(Error(Status::parse, at.location + ": " + what + ": " + cause.what()));
    }
  }

  const Place *place_, *other_;
  /// Null if the library has nothing of the user's to call.
  std::unique_ptr<Watcher> watcher_;
};

/// A Call that outlives the function that began it.
struct LongCall {
  explicit LongCall(std::shared_ptr<const Place> at) : place(std::move(at)), call(*place) {}
  std::shared_ptr<const Place> place;
  Call call;
};

}  // namespace zarrplan::detail

#endif  // ZARRPLAN_PLACE_HPP
