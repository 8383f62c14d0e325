// Where an array's objects are kept.
#ifndef ZARRPLAN_STORE_HPP
#define ZARRPLAN_STORE_HPP

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "bytes.hpp"

namespace zarrplan {

/// The objects of one array, by their keys relative to it. Each callable reports a failure by
/// throwing, and is called from as many threads as the steps are run on.
struct Store {
  /// A part of an object. With the whole object's size, a read can tell that it is damaged.
  struct Piece {
    Piece(Bytes part, std::optional<Index> whole_size = {}) noexcept
        : bytes(std::move(part)), object_size(whole_size) {}
    Bytes bytes;
    std::optional<Index> object_size;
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
};

namespace detail {

inline Store::Piece piece_of(ByteView object, ByteRange range) {
  return {copy_of(cut(object, range)), saturate(object.size())};
}

class Objects {
 public:
  std::shared_ptr<const Bytes> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : found->second;
  }
  void put(const std::string& key, Bytes bytes) {
    auto object = std::make_shared<const Bytes>(std::move(bytes));
    const std::lock_guard lock(mutex_);
    objects_[key].swap(object);
  }
  void erase(const std::string& key) {
    const std::lock_guard lock(mutex_);
    objects_.erase(key);
  }

 private:
  std::mutex mutex_;
  // Shared, so that readers copy outside the lock.
  std::map<std::string, std::shared_ptr<const Bytes>> objects_;
};

}  // namespace detail

/// A new, empty store. Its copies share their objects, and threads may share it.
inline Store memory_store() {
  const auto objects = std::make_shared<detail::Objects>();
  return {[objects](const std::string& key) {
            const auto object = objects->find(key);
            return object ? std::optional(*object) : std::nullopt;
          },
          [objects](const std::string& key, ByteRange range) {
            const auto object = objects->find(key);
            return object ? std::optional(detail::piece_of(*object, range)) : std::nullopt;
          },
          [objects](const std::string& key, Bytes bytes) { objects->put(key, std::move(bytes)); },
          [objects](const std::string& key) { objects->erase(key); }, "the memory store"};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_STORE_HPP
