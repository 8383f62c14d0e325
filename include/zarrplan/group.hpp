// A group of arrays and of other groups.
#ifndef ZARRPLAN_GROUP_HPP
#define ZARRPLAN_GROUP_HPP

#include <string>
#include <utility>
#include <vector>

#include "array.hpp"

namespace zarrplan {

/// A group in a store. Each `path` is relative to it, such as "0" or "obs/age". What is opened from
/// a Group shares its cache, settings, codecs and progress function.
class Group : public Node {
 public:
  /// The names of what is directly inside a group, sorted by their bytes.
  struct Children {
    std::vector<std::string> arrays, groups;
  };

  /// The store's root. This reads nothing, and no group need be stored there yet.
  explicit Group(const Store& store, const Codecs& codecs = {})
      : Node(detail::Place::of(store, codecs)) {}

  /// This reads nothing either.
  [[nodiscard]] Group group(const std::string& path) const {
    Group out = *this;
    out.move_to(place_->inside(path));
    return out;
  }
  /// Opens an array. If there is none, that is Status::not_found.
  Array array(const std::string& path) const { return array_by(zarrplan_array_open, path); }
  /// As Array::with_progress.
  [[nodiscard]] Group with_progress(Progress progress) const {
    Group out = *this;
    out.report_to(std::move(progress));
    return out;
  }

  /// A store without `list`, such as a URL, needs consolidated metadata for this.
  Children children() const {
    const detail::Call call(*place_);
    Children out;
    call.run([&] {
      zarrplan_strings *arrays = nullptr, *groups = nullptr;
      detail::call(zarrplan_store_list, call.store().handle(), place_->path.c_str(), &arrays,
                   &groups);
      const detail::Strings owned[] = {detail::Strings(arrays), detail::Strings(groups)};
      out = {detail::unpack(owned[0]), detail::unpack(owned[1])};
    });
    return out;
  }

  /// These make any missing groups above too, and never overwrite: that is Status::exists. The path
  /// "" is this group's own. `format` is 2 or 3, or 0 for that of the group above, or else 3.
  Group create_group(const std::string& path, int format = 0) const {
    const Group out = group(path);
    out.call_here(zarrplan_store_create_group, format);
    return out;
  }
  Array create_array(const std::string& path, const NewArray& array) const {
    return Array(detail::create_at(place_->inside(path), array));
  }
  /// For a copy of `view`: with its shape, data type, fill value, attributes and dimension names.
  Array create_array_like(const std::string& path, const Array& view, Indices chunks = {},
                          Indices shards = {}) const {
    const detail::Place place = place_->inside(path);
    const std::size_t rank = view.transform().request_rank();
    const auto make = [&](const detail::Call& call) {
      return detail::make_array(zarrplan_array_create_like, call.store().handle(),
                                place.path.c_str(), call.watch(view.viewed()).handle(), rank,
                                detail::optional_axes("chunks", chunks, rank),
                                detail::optional_axes("shards", shards, rank));
    };
    return Array(detail::Opened(place, detail::Call(place, view.place_.get()).open(make)));
  }
  /// From the whole text of a zarr.json or a .zarray.
  Array create_array_from_json(const std::string& path, const std::string& json) const {
    return array_by(zarrplan_array_create_from_json, path, detail::c_string("the JSON", json));
  }

  /// Deletes an array or a group, with everything inside it.
  void erase(const std::string& path) const { group(path).call_here(zarrplan_store_delete_node); }

 private:
  template <class Function, class... Arguments>
  Array array_by(Function function, const std::string& path, Arguments... arguments) const {
    const detail::Place place = place_->inside(path);
    return Array(detail::Opened(place, detail::array_at(place, function, arguments...)));
  }
};

}  // namespace zarrplan

#endif  // ZARRPLAN_GROUP_HPP
