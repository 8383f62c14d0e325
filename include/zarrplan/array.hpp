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
#include "node.hpp"
#include "opened.hpp"
#include "read.hpp"
#include "steps.hpp"
#include "write.hpp"

namespace zarrplan {

/// A stored array, or a view of one. Making a view reads nothing. `const` is shallow, as in
/// std::span: a const Array still writes to its store.
class Array : public Node {
 public:
  /// Opens the array whose zarr.json or .zarray is at the store's root. For others, see Group.
  explicit Array(const Store& store, const Codecs& codecs = {})
      : Array(detail::open_root(detail::Place::of(store, codecs))) {}
  /// From metadata in hand. A data type that the library does not know needs options.
  Array(const Store& store, const Layout& layout, const Codecs& codecs = {},
        const std::optional<TransferOptions>& options = {})
      : Array(detail::open_layout(detail::Place::of(store, codecs), layout, options)) {}
  /// Makes an array at the store's root. If one is there already, that is Status::exists.
  static Array create(const Store& store, const NewArray& array, const Codecs& codecs = {}) {
    return Array(detail::create_at(detail::Place::of(store, codecs), array));
  }
  // No moves, so that every object stays usable.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;

  Layout layout() const noexcept { return stored_->layout; }
  /// From the view's cells to the stored array's.
  Transform transform() const noexcept { return transform_; }
  std::vector<Index> shape() const { return transform_.shape(); }
  /// One for each axis of the stored array, which is empty where it has none.
  std::vector<std::string> dimension_names() const {
    return strings_of(zarrplan_array_dimension_names);
  }

  /// Views, as the functions of Transform make them.
  [[nodiscard]] Array select(std::initializer_list<Selector> selectors, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return view([&] { return transform_.select(selectors, mode, dialect); });
  }
  [[nodiscard]] Array select(const std::vector<Selector>& selectors, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return view([&] { return transform_.select(selectors, mode, dialect); });
  }
  [[nodiscard]] Array select(std::string_view text, Mode mode = Mode::numpy,
                             Dialect dialect = Dialect::positions) const {
    return view([&] { return transform_.select(text, mode, dialect); });
  }
  [[nodiscard]] Array slice(Indices start, Indices count, Indices step = {}) const {
    return view([&] { return transform_.slice(start, count, step); });
  }
  [[nodiscard]] Array blocks(Indices start, Indices count, Indices step, Indices block) const {
    return view([&] { return transform_.blocks(start, count, step, block); });
  }
  [[nodiscard]] Array permute(Indices order) const {
    return view([&] { return transform_.permute(order); });
  }
  /// Any view of the stored array, in place of this one.
  [[nodiscard]] Array with_transform(const Transform& transform) const {
    Array out = *this;
    out.transform_ = transform;
    return out;
  }
  /// The same view, which takes and gives numbers of any type. A floating type takes the nearest
  /// value, and any other value that a type cannot hold throws Status::overflow.
  [[nodiscard]] Array converting() const {
    Array out = *this;
    out.converts_ = true;
    return out;
  }
  /// The same view, whose calls report their progress. One that is cancelled throws
  /// Status::cancelled.
  [[nodiscard]] Array with_progress(Progress progress) const {
    Array out = *this;
    out.report_to(std::move(progress));
    return out;
  }

  /// The cells in C order.
  template <class T>
  std::vector<T> read() const {
    const std::string type = type_of<T>();
    // std::vector<bool> packs its elements.
    constexpr bool packed = std::is_same_v<T, bool>;
    std::vector<std::conditional_t<packed, unsigned char, T>> out(cell_count(sizeof(T)));
    transfer(zarrplan_array_read_targets, whole(type, out.data(), out.size()));
    if constexpr (packed) {
      return std::vector<bool>(out.begin(), out.end());
    } else {
      return out;
    }
  }
  /// Into a StridedSpan of the view's shape, or a contiguous container of as many cells.
  template <class Cells>
  void read_into(Cells&& cells) const {
    transfer(zarrplan_array_read_targets, changeable(request_of(cells)));
  }
  /// From the same.
  template <class Cells>
  void write(const Cells& cells) const {
    writable().transfer(zarrplan_array_write_targets, request_of(cells));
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

  /// The cells in C order, of an array of text (as UTF-8) or of bytes, of varying or fixed length.
  std::vector<std::string> read_strings() const { return strings_of(zarrplan_array_read_strings); }
  void write_strings(Span<const std::string> cells) const {
    const detail::PackedStrings packed(cells);
    writable().call_on_view(zarrplan_array_write_strings, cells.size(), packed.offsets.data(),
                            packed.data.data(), packed.data.size());
  }

  /// Items as plain bytes, for any number of targets, of which each is some view's transform().
  /// Each object is visited once, and each chunk is decoded once.
  void read_into(const std::vector<Target>& targets, Buffer request) const {
    transfer(zarrplan_array_read_targets, Batch<void>{detail::to_c(targets), request});
  }
  void write(const std::vector<Target>& targets, ConstBuffer request) const {
    writable().transfer(zarrplan_array_write_targets,
                        Batch<const void>{detail::to_c(targets), request});
  }

  /// The same reads and writes, planned and checked but not yet run.
  template <class T>
  [[nodiscard]] ReadSteps read_steps(const StridedSpan<T>& cells) const {
    return plan<ReadSteps>(zarrplan_array_read_jobs, changeable(request_of(cells)));
  }
  template <class T>
  [[nodiscard]] WriteSteps write_steps(const StridedSpan<T>& cells) const {
    return writable().template plan<WriteSteps>(zarrplan_array_write_jobs, request_of(cells));
  }
  template <class Container, class T = detail::ElementOf<Container>>
  [[nodiscard]] ReadSteps read_steps(Container& cells) const {
    return plan<ReadSteps>(zarrplan_array_read_jobs, changeable(request_of(cells)));
  }
  template <class Container, class T = detail::ElementOf<Container>>
  [[nodiscard]] WriteSteps write_steps(Container& cells) const {
    return writable().template plan<WriteSteps>(zarrplan_array_write_jobs, request_of(cells));
  }
  [[nodiscard]] ReadSteps read_steps(const std::vector<Target>& targets, Buffer request) const {
    return plan<ReadSteps>(zarrplan_array_read_jobs, Batch<void>{detail::to_c(targets), request});
  }
  [[nodiscard]] WriteSteps write_steps(const std::vector<Target>& targets,
                                       ConstBuffer request) const {
    return writable().plan<WriteSteps>(zarrplan_array_write_jobs,
                                       Batch<const void>{detail::to_c(targets), request});
  }

  /// Changes the stored array's shape, and returns all of it. Other Arrays keep the old shape.
  Array resize(Indices shape) const {
    const auto make = [&](const detail::Call& call) {
      return detail::make_array(zarrplan_array_resize, call.watch(stored_->array).handle(),
                                shape.size(), shape.data());
    };
    Array out(detail::Opened(*place_, detail::Call(*place_).open(make), stored_->item_size));
    out.converts_ = converts_;
    return out;
  }

  /// Copies this view into one of the same shape in another array, whatever its chunks, codecs and
  /// type, within `memory` bytes. Of `parts` processes, each passes its own `part`, from 0.
  void copy_to(const Array& target, Index memory = Index{256} << 20, Index part = 0,
               Index parts = 1) const {
    const detail::Call call(*place_, target.writable().place_.get());
    call.run([&] {
      detail::call(zarrplan_array_copy, call.watch(viewed()).handle(),
                   call.watch(target.viewed()).handle(), memory, part, parts);
    });
  }

 private:
  friend class Appender;
  friend class Group;

  /// The caller's memory for this view's cells.
  template <class Void>
  struct Request {
    /// Empty for the array's own.
    std::string type;
    BasicBuffer<Void> buffer;
    Index offset = 0;
    std::vector<Index> strides{};
  };
  template <class T>
  using RequestOf = Request<std::conditional_t<std::is_const_v<T>, const void, void>>;

  /// The caller's memory for any transforms.
  template <class Void>
  struct Batch {
    std::vector<zarrplan_target> targets;
    BasicBuffer<Void> buffer;
  };

  explicit Array(const detail::Opened& opened)
      : Node(opened.place), stored_(std::make_shared<const detail::Opened>(opened)),
        transform_(opened.layout.transform()) {}

  template <class Select>
  Array view(Select select) const {
    try {
      return with_transform(select());
    } catch (const Error& error) {
      throw place_->named(error);
    }
  }
  detail::ArrayHandle viewed() const {
    return detail::make_array(zarrplan_array_with_transform, stored_->array.handle(),
                              transform_.handle());
  }
  [[noreturn]] void refuse(Status status, const std::string& why) const {
    throw place_->named(Error(status, why));
  }
  const Array& writable() const {
    if (!stored_->refusal.empty()) refuse(Status::unsupported, stored_->refusal);
    return *this;
  }

  /// Calls a C function whose first input is this view.
  template <class Function, class... Arguments>
  void call_on_view(Function function, Arguments... arguments) const {
    const detail::Call call(*place_);
    call.run([&] { detail::call(function, call.watch(viewed()).handle(), arguments...); });
  }
  std::vector<std::string> strings_of(decltype(zarrplan_array_read_strings)* function) const {
    const detail::Call call(*place_);
    std::vector<std::string> out;
    call.run([&] { out = detail::strings(function, call.watch(viewed()).handle()); });
    return out;
  }

  /// Calls a C function that takes an array, a data type, targets and a buffer.
  template <class Function, class Void, class... Output>
  void pass(Function function, const detail::ArrayHandle& array, const Request<Void>& cells,
            Output... output) const {
    const zarrplan_target target{transform_.handle(), cells.offset,
                                 cells.strides.empty() ? nullptr : cells.strides.data()};
    detail::call(function, array.handle(), cells.type.empty() ? nullptr : cells.type.c_str(),
                 std::size_t{1}, &target, cells.buffer.data(), cells.buffer.bytes(), output...);
  }
  template <class Function, class Void, class... Output>
  static void pass(Function function, const detail::ArrayHandle& array, const Batch<Void>& batch,
                   Output... output) {
    detail::call(function, array.handle(), nullptr, batch.targets.size(), batch.targets.data(),
                 batch.buffer.data(), batch.buffer.bytes(), output...);
  }
  template <class Function, class Memory>
  void transfer(Function function, const Memory& memory) const {
    const detail::Call call(*place_);
    call.run([&] { pass(function, call.watch(stored_->array), memory); });
  }
  template <class Steps, class Function, class Memory>
  Steps plan(Function function, const Memory& memory) const {
    const auto owner = std::make_shared<const detail::LongCall>(place_);
    zarrplan_jobs* jobs = nullptr;
    pass(function, owner->call.watch(stored_->array), memory, &jobs);
    return Steps(owner, jobs);
  }

  /// The data type to tell the library, which is empty if there is nothing to convert.
  template <class T>
  std::string type_of() const {
    static_assert(std::is_trivially_copyable_v<T>,
                  "an element is copied as bytes: for text, use read_strings and write_strings");
    return checked_type(DataTypeOf<std::remove_cv_t<T>>::name(), sizeof(T));
  }
  std::string checked_type(const std::string& given, std::size_t size) const {
    const std::string& own = stored_->data_type;
    if (given != own) {
      if (converts_ && !given.empty()) return given;
      refuse(Status::invalid_argument,
             "the array holds " + own + ", not " + given + ": use " +
                 (stored_->item_size == 0 ? "read_strings and write_strings"
                                          : "its own type, or converting() for numbers"));
    }
    if (size != stored_->item_size) {
      refuse(Status::invalid_argument,
             "an item of " + own + " has " + std::to_string(stored_->item_size) +
                 " bytes, but the element type has " + std::to_string(size));
    }
    // A stored bool may be any byte, of which the library then makes 0 or 1.
    return std::string_view(own) == "bool" && size == 1 ? own : std::string();
  }

  std::size_t cell_count(std::size_t item_size) const {
    Index extents[ZARRPLAN_MAX_RANK];
    const std::size_t rank = transform_.request_rank();
    detail::call(zarrplan_transform_domain, transform_.handle(), rank, nullptr, +extents);
    return detail::cell_count({extents, rank}, item_size);
  }
  template <class T>
  static RequestOf<T> whole(const std::string& type, T* cells, std::size_t count) {
    return {type, {cells, count * sizeof(T)}};
  }
  template <class Container, class T = detail::ElementOf<Container>>
  RequestOf<T> request_of(Container& cells) const {
    const std::string type = type_of<T>();
    const std::size_t given = std::size(cells), needed = cell_count(sizeof(T));
    if (given != needed) {
      refuse(Status::shape_mismatch, "the view of shape " + detail::shape_text(shape()) + " has " +
                                         std::to_string(needed) + " cells, not " +
                                         std::to_string(given));
    }
    return whole(type, std::data(cells), given);
  }
  template <class T>
  RequestOf<T> request_of(const StridedSpan<T>& cells) const {
    const std::string type = type_of<T>();
    if (cells.shape != shape()) {
      refuse(Status::shape_mismatch, "the view has shape " + detail::shape_text(shape()) +
                                         ", not " + detail::shape_text(cells.shape));
    }
    detail::ByteLayout bytes(cells.shape, cells.strides, sizeof(T));
    T* lowest = cells.first - bytes.offset / Index{sizeof(T)};
    return {type, {lowest, bytes.size}, bytes.offset, std::move(bytes.strides)};
  }
  template <class Void>
  static const Request<Void>& changeable(const Request<Void>& cells) {
    static_assert(!std::is_const_v<Void>, "a read needs elements that it can change");
    return cells;
  }

  std::shared_ptr<const detail::Opened> stored_;
  Transform transform_;
  bool converts_ = false;
};

}  // namespace zarrplan

#endif  // ZARRPLAN_ARRAY_HPP
