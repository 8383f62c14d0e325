// Where arrays and groups are kept.
#ifndef ZARRPLAN_STORE_HPP
#define ZARRPLAN_STORE_HPP

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "strings.hpp"

namespace zarrplan {

/// What is left out keeps its default. zarrplan.h describes each under ZARRPLAN_SETTING_.
struct Settings {
  std::optional<Index> threads{};
  /// In bytes.
  std::optional<Index> cache_size{}, max_buffer{}, max_gap{}, max_fetch{};
  std::optional<bool> sync{}, unchanging{}, store_fill{};
};

namespace detail {

using StoreHandle = Handle<zarrplan_store, zarrplan_store_free>;

template <class Function, class... Arguments>
StoreHandle make_store(Function function, Arguments... arguments) {
  return StoreHandle(get<zarrplan_store*>(function, arguments...));
}

}  // namespace detail

/// Objects by their keys. Each callable reports a failure by throwing, and is called on the threads
/// that read, write or run steps. Copies of a Store count as one store, and share its locks.
struct Store {
  /// A part of an object. With the whole object's size, a read can tell that it is damaged.
  struct Piece {
    Piece(Bytes part, std::optional<Index> whole_size = {}, std::string whole_version = {}) noexcept
        : bytes(std::move(part)), object_size(whole_size), version(std::move(whole_version)) {}
    Bytes bytes;
    std::optional<Index> object_size;
    /// Text that changes whenever the object does, such as an ETag.
    std::string version;
  };

  /// Nothing if the object is not stored.
  std::function<std::optional<Bytes>(const std::string& key)> get{};
  /// The same for a part of the object, as `clip` finds it. Without this, objects are got whole.
  std::function<std::optional<Piece>(const std::string& key, ByteRange range)> get_range{};
  /// Without these two, the store is read-only. Erasing what is not stored is no failure.
  std::function<void(const std::string& key, Bytes bytes)> put{};
  std::function<void(const std::string& key)> erase{};
  /// What messages call it.
  std::string name = "the store";
  /// The whole keys that start with `prefix`, which is empty or ends with "/".
  std::function<std::vector<std::string>(const std::string& prefix)> list{};
  /// Every Piece has a version, so what is read can be cached. `get_range` then serves for whole
  /// objects too, with the range {0, INT64_MAX}.
  bool versioned = false;
  /// The library's own threads may call the callables too, several at once.
  bool thread_safe = false;
  /// For the arrays and groups that are opened on it from now on.
  Settings settings{};
  /// Not for users. It holds the locks that the copies share.
  detail::StoreHandle locks_ = detail::make_store(zarrplan_store_memory);
};

namespace detail {

/// One of the library's own stores.
struct Builtin {
  template <class Action>
  auto run(Action action) const {
    try {
      return action(store.handle());
    } catch (const Error& error) {
      if (translate) translate(error);
      throw;
    }
  }

  /// The range is as zarrplan_store_get takes it.
  std::optional<Store::Piece> fetch(const std::string& key, ByteRange range) const {
    zarrplan_strings* found = nullptr;
    Index size = -1;
    try {
      run([&](auto* own) {
        call(zarrplan_store_get, own, c_string("the key", key), range.offset, range.size, &found,
             &size);
      });
    } catch (const Error& error) {
      if (error.status() == Status::not_found) return std::nullopt;
      throw;
    }
    const Strings owned(found);
    const auto* first = reinterpret_cast<const std::byte*>(zarrplan_strings_data(found));
    return Store::Piece(Bytes(first, first + zarrplan_strings_offsets(found)[1]),
                        size < 0 ? std::nullopt : std::optional(size));
  }

  StoreHandle store;
  /// Throws another exception in place of an Error, or returns.
  std::function<void(const Error&)> translate{};
};

// The callables of such a store have types of their own, so that `builtin_of` can tell whether the
// user has replaced one.
struct BuiltinGet {
  std::optional<Bytes> operator()(const std::string& key) const {
    std::optional<Store::Piece> whole = of->fetch(key, {0, -1});
    return whole ? std::optional(std::move(whole->bytes)) : std::nullopt;
  }
  std::optional<Store::Piece> operator()(const std::string& key, ByteRange range) const {
    const Index offset = std::max(range.offset, -INT64_MAX), size = std::max<Index>(range.size, 0);
    // The C interface counts from the end only for a range that reaches it.
    std::optional<Store::Piece> piece = of->fetch(key, {offset, offset < 0 ? -offset : size});
    if (piece && saturate(piece->bytes.size()) > size) {
      piece->bytes.resize(to_size("a range", size));
    }
    return piece;
  }
  std::shared_ptr<const Builtin> of;
};

struct BuiltinChange {
  void operator()(const std::string& key, const Bytes& bytes) const {
    of->run([&](auto* own) {
      call(zarrplan_store_put, own, c_string("the key", key), bytes.data(), bytes.size());
    });
  }
  void operator()(const std::string& key) const {
    of->run([&](auto* own) { call(zarrplan_store_delete, own, c_string("the key", key)); });
  }
  std::shared_ptr<const Builtin> of;
};

struct BuiltinList {
  std::vector<std::string> operator()(const std::string& prefix) const {
    return of->run(
        [&](auto* own) { return strings(zarrplan_store_keys, own, c_string("the path", prefix)); });
  }
  std::shared_ptr<const Builtin> of;
};

inline Store store_of(const Builtin& builtin) {
  const auto shared = std::make_shared<const Builtin>(builtin);
  return {BuiltinGet{shared},
          BuiltinGet{shared},
          BuiltinChange{shared},
          BuiltinChange{shared},
          text(zarrplan_store_location, builtin.store.handle()),
          BuiltinList{shared}};
}

template <class Callable, class Function>
const Builtin* builtin_behind(const Function& function) noexcept {
  const Callable* callable = function.template target<Callable>();
  return callable ? callable->of.get() : nullptr;
}

/// The library's store that every callable leads to, or null.
inline const Builtin* builtin_of(const Store& store) noexcept {
  const Builtin* first = builtin_behind<BuiltinGet>(store.get);
  const bool agree = first == builtin_behind<BuiltinGet>(store.get_range) &&
                     first == builtin_behind<BuiltinChange>(store.put) &&
                     first == builtin_behind<BuiltinChange>(store.erase) &&
                     first == builtin_behind<BuiltinList>(store.list);
  return agree ? first : nullptr;
}

inline StoreHandle open_location(const std::string& location) {
  return make_store(zarrplan_store_open, c_string("the location", location), std::size_t{0},
                    nullptr);
}

}  // namespace detail

/// A folder, which the first write makes if need be; a zip file; or an http or https URL. The last
/// two are read-only. Threads may share it, and its failures throw an Error with Status::io.
inline Store open_store(const std::string& location) {
  return detail::store_of({detail::open_location(location)});
}

/// A new, empty store. Its copies share their objects, and threads may share it.
inline Store memory_store() {
  return detail::store_of({detail::make_store(zarrplan_store_memory)});
}

}  // namespace zarrplan

#endif  // ZARRPLAN_STORE_HPP
