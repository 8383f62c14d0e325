// How the library calls the user's stores, codecs and progress functions. Not for users.
#ifndef ZARRPLAN_CALLBACKS_HPP
#define ZARRPLAN_CALLBACKS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "codec.hpp"
#include "store.hpp"

namespace zarrplan {

/// Is told the work that is done and the total, on the calling thread, and returns false to cancel.
using Progress = std::function<bool(Index done, Index total)>;

namespace detail {

/// An exception cannot pass through the library, so it waits here until the library returns.
class Watcher {
 public:
  struct Failure {
    std::exception_ptr exception;
    /// The name of the codec, if it was decoding.
    const std::string* decoder;
    std::thread::id thread;
  };

  explicit Watcher(Progress progress) : progress_(std::move(progress)) {}

  zarrplan_monitor monitor() noexcept { return {progress_ ? report : nullptr, this}; }

  /// The first failure. Steps share a Watcher, so each takes only that of its own thread.
  std::optional<Failure> take(bool own_thread) {
    const std::lock_guard lock(mutex_);
    const auto is_taken = [&](const Failure& one) {
      return !own_thread || one.thread == std::this_thread::get_id();
    };
    const auto found = std::find_if(failures_.begin(), failures_.end(), is_taken);
    if (found == failures_.end()) return std::nullopt;
    const Failure first = *found;
    failures_.erase(std::remove_if(found, failures_.end(), is_taken), failures_.end());
    return first;
  }

  /// Runs the body of a callback that was given this Watcher as its `call`.
  template <class Body>
  static zarrplan_status guard(void* watcher, Body body,
                               const std::string* decoder = nullptr) noexcept {
    try {
      return body();
    } catch (...) {
      if (watcher) static_cast<Watcher*>(watcher)->keep(decoder);
      return ZARRPLAN_ERROR_IO;
    }
  }

 private:
  void keep(const std::string* decoder) noexcept {
    try {
      const std::lock_guard lock(mutex_);
      failures_.push_back({std::current_exception(), decoder, std::this_thread::get_id()});
    } catch (const std::bad_alloc&) {
      // The call still fails, with the library's error.
    }
  }
  static std::int32_t report(void* watcher, Index done, Index total) noexcept {
    return guard(watcher, [&] { return !static_cast<Watcher*>(watcher)->progress_(done, total); });
  }

  Progress progress_;
  std::mutex mutex_;
  std::vector<Failure> failures_;
};

template <class Context>
void release(void* context) noexcept {
  delete static_cast<Context*>(context);
}

struct StoreCallbacks {
  static const Store& of(void* context) noexcept { return *static_cast<const Store*>(context); }

  static std::optional<Store::Piece> fetch(const Store& store, const char* key, ByteRange range) {
    if (store.get_range && range.size >= 0) return store.get_range(key, range);
    if (store.versioned) return store.get_range(key, {0, INT64_MAX});
    std::optional<Bytes> whole = store.get(key);
    if (!whole) return std::nullopt;
    const Index size = saturate(whole->size());
    return Store::Piece(std::move(*whole), size);
  }
  static zarrplan_status get(void* context, void* watcher, const char* key, Index offset,
                             Index size, zarrplan_reply* reply, zarrplan_error*) noexcept {
    return Watcher::guard(watcher, [&] {
      const Store& store = of(context);
      const std::optional<Store::Piece> piece = fetch(store, key, {offset, size});
      if (!piece) return ZARRPLAN_ERROR_NOT_FOUND;
      if (store.versioned && piece->version.empty()) {
        throw Error(Status::invalid_argument,
                    store.name + " is versioned, but gave no version of " + key);
      }
      // A reply that fails makes the call fail, whatever is returned here.
      zarrplan_reply_object(reply, piece->object_size.value_or(-1),
                            store.versioned ? c_string("the version", piece->version) : nullptr);
      return zarrplan_reply_bytes(reply, piece->bytes.data(), piece->bytes.size());
    });
  }
  static zarrplan_status put(void* context, void* watcher, const char* key, const void* bytes,
                             std::size_t size, zarrplan_error*) noexcept {
    return Watcher::guard(watcher, [&] {
      const auto* first = static_cast<const std::byte*>(bytes);
      of(context).put(key, Bytes(first, first + size));
      return ZARRPLAN_OK;
    });
  }
  static zarrplan_status erase(void* context, void* watcher, const char* key,
                               zarrplan_error*) noexcept {
    return Watcher::guard(watcher, [&] {
      of(context).erase(key);
      return ZARRPLAN_OK;
    });
  }
  static zarrplan_status list(void* context, void* watcher, const char* prefix,
                              zarrplan_reply* reply, zarrplan_error*) noexcept {
    return Watcher::guard(watcher, [&] {
      for (const std::string& key : of(context).list(prefix)) {
        zarrplan_reply_key(reply, c_string("a key", key));
      }
      return ZARRPLAN_OK;
    });
  }
};

/// A store that calls a copy of these callables.
inline StoreHandle host_store(const Store& store) {
  if (!store.get) throw Error(Status::invalid_argument, store.name + " has no get");
  if (store.versioned && !store.get_range) {
    throw Error(Status::invalid_argument, store.name + " is versioned, but has no get_range");
  }
  auto context = std::make_unique<Store>(store);
  const zarrplan_host_store host{StoreCallbacks::get,
                                 store.put ? StoreCallbacks::put : nullptr,
                                 store.erase ? StoreCallbacks::erase : nullptr,
                                 store.list ? StoreCallbacks::list : nullptr,
                                 release<Store>,
                                 context.get(),
                                 std::uint32_t((store.thread_safe ? ZARRPLAN_HOST_THREAD_SAFE : 0) |
                                               (store.versioned ? ZARRPLAN_HOST_VERSIONS : 0)),
                                 0};
  auto* made = get<zarrplan_store*>(zarrplan_store_from_host, store.name.c_str(), &host);
  static_cast<void>(context.release());
  const StoreHandle alone(made);
  return make_store(zarrplan_store_with_locks_of, alone.handle(), store.locks_.handle());
}

using NamedCodec = Codecs::value_type;

template <bool decoding>
zarrplan_status run_codec(void* context, void* watcher, const char* configuration,
                          const void* bytes, std::size_t size, Index decoded_size,
                          zarrplan_reply* reply, zarrplan_error*) noexcept {
  const NamedCodec& named = *static_cast<const NamedCodec*>(context);
  const auto body = [&] {
    Codec::Context told{configuration, std::nullopt};
    if (decoding && decoded_size >= 0) told.decoded_size = static_cast<std::size_t>(decoded_size);
    const ByteView in(static_cast<const std::byte*>(bytes), size);
    const Bytes out = (decoding ? named.second.decode : named.second.encode)(in, told);
    return zarrplan_reply_bytes(reply, out.data(), out.size());
  };
  return Watcher::guard(watcher, body, decoding ? &named.first : nullptr);
}

inline StoreHandle with_codec(const StoreHandle& store, const NamedCodec& named) {
  auto context = std::make_unique<NamedCodec>(named);
  zarrplan_host_codec host{run_codec<true>, nullptr, release<NamedCodec>, context.get(), 0};
  if (named.second.encode) host.encode = run_codec<false>;
  if (named.second.thread_safe) host.flags = ZARRPLAN_HOST_THREAD_SAFE;
  auto* made = get<zarrplan_store*>(zarrplan_store_with_codec, store.handle(),
                                    c_string("a codec's name", named.first), &host);
  static_cast<void>(context.release());
  return StoreHandle(made);
}

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_CALLBACKS_HPP
