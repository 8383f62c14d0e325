// An array in a store.
#ifndef ZARRPLAN_ARRAY_HPP
#define ZARRPLAN_ARRAY_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "element.hpp"
#include "steps.hpp"

namespace zarrplan {

/// A stored array, or a view of one. Making a view reads nothing. `const` is shallow, as in
/// std::span: a const Array still writes to its store.
class Array {
 public:
  /// Opens the array whose zarr.json or .zarray is in the store.
  explicit Array(const Store& store, const Codecs& codecs = {})
      : Array(store, metadata_in(store), codecs) {}
  /// From metadata in hand. A data type that the library does not know needs options.
  Array(const Store& store, const Layout& layout, const Codecs& codecs = {},
        const std::optional<TransferOptions>& options = {})
      : backend_(make_backend(store, layout, codecs, options)), transform_(layout.transform()) {}
  // No moves, so that every object stays usable.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;

  Layout layout() const noexcept { return backend_->layout; }
  /// From the view's cells to the stored array's.
  Transform transform() const noexcept { return transform_; }
  std::vector<Index> shape() const { return transform_.shape(); }

  /// Views, as the functions of Transform make them.
  [[nodiscard]] Array select(std::initializer_list<Selector> selectors, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return with_transform(transform_.select(selectors, mode, dialect));
  }
  [[nodiscard]] Array select(const std::vector<Selector>& selectors, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return with_transform(transform_.select(selectors, mode, dialect));
  }
  [[nodiscard]] Array select(std::string_view text, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return with_transform(transform_.select(text, mode, dialect));
  }
  [[nodiscard]] Array slice(Indices start, Indices count, Indices step = {}) const {
    return with_transform(transform_.slice(start, count, step));
  }
  [[nodiscard]] Array blocks(Indices start, Indices count, Indices step, Indices block) const {
    return with_transform(transform_.blocks(start, count, step, block));
  }
  [[nodiscard]] Array permute(Indices order) const {
    return with_transform(transform_.permute(order));
  }
  /// Any view of the stored array, in place of this one.
  [[nodiscard]] Array with_transform(const Transform& view) const {
    Array out = *this;
    out.transform_ = view;
    return out;
  }

  /// The cells in C order.
  template <class T>
  std::vector<T> read() const {
    require_type<T>();
    const Read plan = plan_read({{transform_}});
    // std::vector<bool> packs its elements.
    constexpr bool packed = std::is_same_v<T, bool>;
    std::vector<std::conditional_t<packed, unsigned char, T>> out(plan.request_bytes() / sizeof(T));
    ReadSteps(backend_, plan, out).run_all();
    if constexpr (packed) {
      return std::vector<bool>(out.begin(), out.end());
    } else {
      return out;
    }
  }
  /// Into a StridedSpan of the view's shape, or a contiguous container of as many cells.
  template <class Cells>
  void read_into(Cells&& cells) const {
    read_steps(cells).run_all();
  }
  /// From the same.
  template <class Cells>
  void write(const Cells& cells) const {
    write_steps(cells).run_all();
  }
  void write(const std::vector<bool>& cells) const {
    const auto unpacked = std::make_unique<bool[]>(cells.size());
    std::copy(cells.begin(), cells.end(), unpacked.get());
    write(Span<const bool>(unpacked.get(), cells.size()));
  }
  /// Writes one value to every cell.
  template <class T>
  void fill(const T& value) const {
    write(StridedSpan(&value, shape(), std::vector<Index>(transform_.request_rank())));
  }

  /// The same reads and writes, planned and checked but not yet run.
  template <class T>
  [[nodiscard]] ReadSteps read_steps(const StridedSpan<T>& cells) const {
    static_assert(!std::is_const_v<T>, "a read needs elements that it can change");
    const Target target = target_of(cells);
    const Read plan = plan_read({target});
    auto* lowest = reinterpret_cast<std::byte*>(cells.first) - target.offset;
    return {backend_, plan, {lowest, plan.request_bytes()}};
  }
  template <class T>
  [[nodiscard]] WriteSteps write_steps(const StridedSpan<T>& cells) const {
    const Target target = target_of(cells);
    const Write plan = plan_write({target});
    const auto* lowest = reinterpret_cast<const std::byte*>(cells.first) - target.offset;
    return {backend_, plan, {lowest, plan.request_bytes()}};
  }
  template <class Container, class T = detail::ElementOf<Container>>
  [[nodiscard]] ReadSteps read_steps(Container& cells) const {
    static_assert(!std::is_const_v<T>, "a read needs elements that it can change");
    require_type<T>();
    const Read plan = plan_read({{transform_}});
    require_cells(std::size(cells), plan.request_bytes() / sizeof(T));
    return {backend_, plan, cells};
  }
  template <class Container, class T = detail::ElementOf<Container>>
  [[nodiscard]] WriteSteps write_steps(Container& cells) const {
    require_type<T>();
    const Write plan = plan_write({{transform_}});
    require_cells(std::size(cells), plan.request_bytes() / sizeof(T));
    return {backend_, plan, cells};
  }

  /// Items as plain bytes, for any number of targets, of which each is some view's transform().
  /// Each object is visited once, and each chunk is decoded once.
  [[nodiscard]] ReadSteps read_steps(const std::vector<Target>& targets, Buffer request) const {
    return {backend_, plan_read(targets), request};
  }
  [[nodiscard]] WriteSteps write_steps(const std::vector<Target>& targets,
                                       ConstBuffer request) const {
    return {backend_, plan_write(targets), request};
  }

 private:
  static void require_get(const Store& store) {
    if (!store.get) throw Error(Status::invalid_argument, store.name + " has no get");
  }
  static Layout metadata_in(const Store& store) {
    require_get(store);
    for (const char* key : {"zarr.json", ".zarray"}) {
      if (const std::optional<Bytes> text = store.get(key)) {
        return Layout::from_json({reinterpret_cast<const char*>(text->data()), text->size()});
      }
    }
    throw Error(Status::invalid_argument, store.name + " has neither zarr.json nor .zarray");
  }
  static std::shared_ptr<const detail::Backend> make_backend(
      const Store& store, const Layout& layout, const Codecs& codecs,
      const std::optional<TransferOptions>& options) {
    require_get(store);
    detail::Backend out{store, layout, options ? *options : TransferOptions::of(layout), {}};
    for (std::size_t level = 0; level <= layout.shard_levels(); ++level) {
      out.codecs.emplace_back(layout.codecs(level), codecs);
    }
    return std::make_shared<const detail::Backend>(std::move(out));
  }

  Read plan_read(const std::vector<Target>& targets) const {
    return Read(backend_->layout, targets, backend_->options);
  }
  Write plan_write(const std::vector<Target>& targets) const {
    return Write(backend_->layout, targets, backend_->options);
  }

  template <class T>
  void require_type() const {
    static_assert(std::is_trivially_copyable_v<T>, "an element is copied as bytes");
    require_type(DataTypeOf<std::remove_cv_t<T>>::name(), sizeof(T));
  }
  void require_type(const std::string& given, std::size_t size) const {
    const std::string stored = backend_->layout.data_type().name;
    if (given != stored) {
      throw Error(Status::invalid_argument, "the array holds " + stored + ", not " + given);
    }
    if (size != backend_->options.item_size) {
      throw Error(Status::invalid_argument,
                  "an item of " + stored + " has " + std::to_string(backend_->options.item_size) +
                      " bytes, but the element type has " + std::to_string(size));
    }
  }
  void require_cells(std::size_t given, std::size_t cells) const {
    if (given == cells) return;
    throw Error(Status::shape_mismatch, "the view of shape " + detail::shape_text(shape()) +
                                            " has " + std::to_string(cells) + " cells, not " +
                                            std::to_string(given));
  }
  template <class T>
  Target target_of(const StridedSpan<T>& cells) const {
    require_type<T>();
    if (cells.shape != shape()) {
      throw Error(Status::shape_mismatch, "the view has shape " + detail::shape_text(shape()) +
                                              ", not " + detail::shape_text(cells.shape));
    }
    detail::ByteLayout bytes(cells.shape, cells.strides, sizeof(T));
    return {transform_, bytes.offset, std::move(bytes.strides)};
  }

  std::shared_ptr<const detail::Backend> backend_;
  Transform transform_;
};

}  // namespace zarrplan

#endif  // ZARRPLAN_ARRAY_HPP
