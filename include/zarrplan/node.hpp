// What arrays and groups have in common.
#ifndef ZARRPLAN_NODE_HPP
#define ZARRPLAN_NODE_HPP

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "place.hpp"

namespace zarrplan {

/// An Array or a Group. Its attributes are read from the store at each call. A `pointer` is a JSON
/// Pointer into them, such as "/units", and one that leads nowhere throws Status::not_found.
class Node {
 public:
  // No moves, so that every object stays usable.
  Node(const Node&) = default;
  Node& operator=(const Node&) = default;

  /// JSON text, by default of all the attributes.
  std::string attributes(const std::string& pointer = "") const {
    return text_at(zarrplan_store_attributes, pointer);
  }
  /// A string, without its quotes and escapes.
  std::string attribute_text(const std::string& pointer) const {
    return text_at(zarrplan_store_attribute_text, pointer);
  }
  double attribute_number(const std::string& pointer) const {
    double out = 0;
    call_here(zarrplan_store_attribute_number, detail::c_string("the pointer", pointer), &out);
    return out;
  }

  /// Sets each member of a JSON object, and keeps the other attributes.
  void update_attributes(const std::string& json) const {
    call_here(zarrplan_store_update_attributes, detail::c_string("the JSON", json));
  }
  /// Both are plain text, and need no escapes.
  void set_attribute_text(const std::string& name, const std::string& text) const {
    call_here(zarrplan_store_set_attribute_text, detail::c_string("the name", name),
              detail::c_string("the text", text));
  }
  void erase_attribute(const std::string& name) const {
    call_here(zarrplan_store_delete_attribute, detail::c_string("the name", name));
  }

 protected:
  explicit Node(const detail::Place& place) { move_to(place); }

  void move_to(const detail::Place& place) {
    place_ = std::make_shared<const detail::Place>(place);
  }
  void report_to(Progress progress) {
    detail::Place place = *place_;
    place.progress = std::move(progress);
    move_to(place);
  }

  /// Calls a C function whose first inputs are the store and the path.
  template <class Function, class... Arguments>
  void call_here(Function function, Arguments... arguments) const {
    const detail::Call call(*place_);
    call.run(
        [&] { detail::call(function, call.store().handle(), place_->path.c_str(), arguments...); });
  }

  std::shared_ptr<const detail::Place> place_;

 private:
  std::string text_at(decltype(zarrplan_store_attributes)* function,
                      const std::string& pointer) const {
    // Longer text costs a second request.
    constexpr std::size_t likely = 16 << 10;
    const detail::Call call(*place_);
    std::string out;
    call.run([&] {
      out = detail::text<likely>(function, call.store().handle(), place_->path.c_str(),
                                 detail::c_string("the pointer", pointer));
    });
    return out;
  }
};

}  // namespace zarrplan

#endif  // ZARRPLAN_NODE_HPP
