// Growing an array along one axis.
#ifndef ZARRPLAN_APPENDER_HPP
#define ZARRPLAN_APPENDER_HPP

#include <cstddef>
#include <iterator>
#include <memory>
#include <string>

#include "array.hpp"

namespace zarrplan {

/// Appends to a stored array, and keeps what does not yet fill a chunk, so that each chunk is
/// encoded once. One thread uses it at a time. Its destructor flushes, and drops any error.
class Appender {
 public:
  /// It converts and reports progress if `array` does. An array has one appender at a time.
  explicit Appender(const Array& array, std::size_t axis = 0)
      : state_(new State(array.writable())) {
    const detail::Call& call = state_->call;
    call.run([&] {
      state_->appender = detail::get<zarrplan_appender*>(
          zarrplan_appender_create, call.watch(array.stored_->array).handle(), axis);
    });
  }

  /// From a contiguous container in C order, of the array's shape but for the axis, on which it has
  /// `count` cells.
  template <class Container, class T = detail::ElementOf<const Container>>
  void write(const Container& cells, Index count = 1) {
    const std::string type = state().array.type_of<T>();
    state().call.run([&] {
      detail::call(zarrplan_appender_write, state_->appender, count,
                   type.empty() ? nullptr : type.c_str(), std::data(cells),
                   std::size(cells) * sizeof(T));
    });
  }
  /// Stores all that was written, and then the new shape. Appending can go on.
  void flush() {
    state().call.run([&] { detail::call(zarrplan_appender_flush, state_->appender); });
  }

 private:
  struct State {
    explicit State(const Array& appended) : array(appended), call(*array.place_) {}
    ~State() { zarrplan_appender_free(appender); }

    Array array;
    detail::Call call;
    zarrplan_appender* appender = nullptr;
  };

  State& state() const {
    if (!state_) throw Error(Status::invalid_argument, "the Appender has been moved from");
    return *state_;
  }

  std::unique_ptr<State> state_;
};

}  // namespace zarrplan

#endif  // ZARRPLAN_APPENDER_HPP
