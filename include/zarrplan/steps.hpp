// The loops of a read and of a write, over a store and codecs.
#ifndef ZARRPLAN_STEPS_HPP
#define ZARRPLAN_STEPS_HPP

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "codec.hpp"
#include "read.hpp"
#include "store.hpp"
#include "write.hpp"

namespace zarrplan {

namespace detail {

/// What the views of one array and their steps share.
struct Backend {
  std::optional<Store::Piece> get_range(const std::string& key, ByteRange range) const {
    if (store.get_range) return store.get_range(key, range);
    const std::optional<Bytes> whole = store.get(key);
    return whole ? std::optional(piece_of(*whole, range)) : std::nullopt;
  }

  Store store;
  Layout layout;
  TransferOptions options;
  /// By level.
  std::vector<CodecChain> codecs;
};

inline void require_room(std::size_t bytes, std::size_t needed) {
  if (bytes >= needed) return;
  throw Error(Status::invalid_argument, "the request buffer has " + std::to_string(bytes) +
                                            " bytes, but needs " + std::to_string(needed));
}

}  // namespace detail

/// The work of a read, as steps that may run in any order and on any thread. The read is complete
/// when each step has run, and each step that those gave. The request buffer must live until then.
class ReadSteps {
 public:
  Index size() const noexcept { return read_ ? read_->size() : 0; }

  /// Does one fetch or one decode, and returns the steps that follow from it, which may be none.
  [[nodiscard]] ReadSteps run(Index number) const {
    detail::require_index("step", number, size());
    std::optional<Bytes> given = take(number);
    ReadSteps next(backend_, read_->advance(number, given, request_), request_);
    if (next.read_ && given) next.held_ = std::make_shared<const Bytes>(std::move(*given));
    return next;
  }

  /// Runs them all, and all that follow, on this thread.
  void run_all() const {
    for (Index number = 0; number < size(); ++number) run(number).run_all();
  }

 private:
  friend class Array;

  ReadSteps(const std::shared_ptr<const detail::Backend>& backend, const std::optional<Read>& read,
            Buffer request)
      : backend_(backend), read_(read), request_(request) {
    if (read) detail::require_room(request.bytes(), read->request_bytes());
  }

  std::optional<Bytes> take(Index number) const {
    const Read::Step step = read_->step(number);
    const std::string key = read_->key(number);
    if (!step.range) return backend_->store.get(key);
    if (step.kind == Read::Kind::decode) {
      const ByteView encoded = detail::cut(*held_, *step.range);
      return backend_->codecs[step.level].decode(encoded, step.result_size.value_or(-1), key);
    }
    std::optional<Store::Piece> piece = backend_->get_range(key, *step.range);
    if (!piece) return std::nullopt;
    if (piece->object_size) read_->check_size(number, *piece->object_size);
    return std::move(piece->bytes);
  }

  std::shared_ptr<const detail::Backend> backend_;
  std::optional<Read> read_;
  Buffer request_;
  /// The bytes that led to these steps, of which a decode takes a part.
  std::shared_ptr<const Bytes> held_;
};

/// The work of a write, as a step for each stored object. They may run in any order and on any
/// thread. The request buffer must live until each has run.
class WriteSteps {
 public:
  Index size() const noexcept { return write_.size(); }
  std::string key(Index number) const { return write_.key(number); }

  /// Gets the object if need be, changes it, and puts it, or erases it if it is all fill value.
  void run(Index number) const {
    const Store& store = backend_->store;
    const std::string name = key(number);
    std::optional<Bytes> old = write_.part(number).needs_old ? store.get(name) : std::nullopt;
    if (std::optional<Bytes> changed = rewrite(write_, number, std::move(old), name)) {
      store.put(name, std::move(*changed));
    } else {
      store.erase(name);
    }
  }

  /// Runs them all on this thread.
  void run_all() const {
    for (Index number = 0; number < size(); ++number) run(number);
  }

 private:
  friend class Array;

  WriteSteps(const std::shared_ptr<const detail::Backend>& backend, const Write& write,
             ConstBuffer request)
      : backend_(backend), write_(write), request_(request) {
    detail::require_room(request.bytes(), write.request_bytes());
    if (!backend->store.put || !backend->store.erase) {
      throw Error(Status::unsupported,
                  backend->store.name + " is read-only: a write needs its put and erase");
    }
    for (const detail::CodecChain& codecs : backend->codecs) codecs.require_encoders();
  }

  /// From a part's old stored bytes to its new ones, or to nothing if it is all fill value.
  std::optional<Bytes> rewrite(const Write& write, Index number, std::optional<Bytes> bytes,
                               const std::string& name) const {
    const Write::Part part = write.part(number);
    const bool is_chunk = part.kind == Write::Kind::chunk;
    const detail::CodecChain& codecs = backend_->codecs[part.level];
    if (bytes && !codecs.empty()) {
      bytes = codecs.decode(*bytes, is_chunk ? part.chunk_bytes : -1, name);
    }
    if (is_chunk) {
      const bool has_old = bytes.has_value();
      if (!has_old) bytes.emplace(detail::to_size("a chunk", part.chunk_bytes));
      if (write.update_chunk(number, has_old, *bytes, request_)) return std::nullopt;
      return codecs.encode(std::move(*bytes));
    }
    const ByteView old = bytes ? ByteView(*bytes) : ByteView();
    const ShardWrite inner =
        bytes ? write.open_shard(number, detail::cut(old, part.index), detail::saturate(old.size()))
              : write.open_shard(number);
    Bytes shard = rewrite_shard(inner, old, name);
    if (shard.empty()) return std::nullopt;
    return codecs.encode(std::move(shard));
  }

  Bytes rewrite_shard(const ShardWrite& shard, ByteView old, const std::string& name) const {
    std::vector<Bytes> bodies;
    std::vector<Index> sizes;
    for (Index number = 0; number < shard.size(); ++number) {
      const Write::Part part = shard.part(number);
      std::optional<Bytes> body;
      if (part.needs_old) body = detail::copy_of(detail::cut(old, part.old));
      body = rewrite(shard, number, std::move(body), name);
      sizes.push_back(body ? detail::saturate(body->size()) : -1);
      bodies.push_back(std::move(body).value_or(Bytes()));
    }
    const ShardWrite::Assembly assembly = shard.assemble(sizes);
    Index size = 0;
    for (const ShardWrite::Segment& segment : assembly.segments) size += segment.size;
    Bytes out;
    out.reserve(detail::to_size("a shard", size));
    for (const ShardWrite::Segment& segment : assembly.segments) {
      ByteView source = old;
      if (segment.source == ShardWrite::new_index) source = assembly.index;
      if (segment.source >= 0) source = bodies[static_cast<std::size_t>(segment.source)];
      const ByteView piece = detail::cut(source, {segment.offset, segment.size});
      out.insert(out.end(), piece.begin(), piece.end());
    }
    return out;
  }

  std::shared_ptr<const detail::Backend> backend_;
  Write write_;
  ConstBuffer request_;
};

}  // namespace zarrplan

#endif  // ZARRPLAN_STEPS_HPP
