// Opening and making arrays.
#ifndef ZARRPLAN_OPENED_HPP
#define ZARRPLAN_OPENED_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "place.hpp"
#include "transfer.hpp"

namespace zarrplan {

/// What an array is made from. By default it is compressed with Zstandard, and filled with zeros.
struct NewArray {
  /// A Zarr v3 name such as "float32" or "string", or a NumPy type string such as "<M8[s]".
  std::string data_type;
  std::vector<Index> shape;
  /// Without `chunks`, they are chosen. Without `shards`, there are none.
  std::vector<Index> chunks{}, shards{};
  /// A JSON object with any of fill_value, codecs, dimension_names and attributes.
  std::string members = "{}";
};

namespace detail {

/// What the views of one array share.
struct Opened {
  /// A `known_size` of an item overrides the metadata's.
  Opened(const Place& at, const ArrayHandle& made, std::size_t known_size = 0)
      : place(at), array(made),
        layout(get<zarrplan_layout*>(zarrplan_array_layout, made.handle())) {
    // These two fail for types that open all the same: the caller's own, and strings.
    zarrplan_extension type{"", ""};
    zarrplan_options options{};
    zarrplan_layout_data_type(layout.handle(), &type, nullptr);
    zarrplan_layout_options(layout.handle(), &options, nullptr);
    data_type = type.name;
    item_size = known_size != 0 ? known_size : options.item_size;
    refusal = find_refusal();
  }

  std::string find_refusal() const {
    if (place.lacks_changes) return "the store is read-only: a write needs its put and erase";
    for (const std::string& decoder : place.decoders) {
      for (std::size_t level = 0; level <= layout.shard_levels(); ++level) {
        for (const Extension& codec : layout.codecs(level)) {
          if (codec.name == decoder) return "the codec \"" + decoder + "\" cannot encode";
        }
      }
    }
    return {};
  }

  Place place;
  ArrayHandle array;
  Layout layout;
  std::string data_type;
  /// 0 for strings of varying length.
  std::size_t item_size;
  /// Why the user's store or codecs cannot write it, or empty.
  std::string refusal;
};

/// Calls a C function that gives an array, and whose first inputs are the store and the path.
template <class Function, class... Arguments>
ArrayHandle array_at(const Place& place, Function function, Arguments... arguments) {
  return Call(place).open([&](const Call& call) {
    return make_array(function, call.store().handle(), place.path.c_str(), arguments...);
  });
}

/// For Array's constructor, whose errors say what to do in C++.
inline Opened open_root(const Place& place) {
  const auto make = [&](const Call& call) {
    try {
      return make_array(zarrplan_array_open, call.store().handle(), "");
    } catch (const Error& error) {
      const std::string message = error.what();
      if (message.find(": it is a group") != message.npos) {
        throw Error(error.status(), message + "; use Group(store).array(name)");
      }
      if (message.find("register a codec") != message.npos) {
        throw Error(error.status(), message + ", with Array(store, codecs)");
      }
      if (error.status() != Status::not_found) throw;
      // A store without an array is a wrong argument here.
      const auto advice = std::min(message.find("; ", place.location.size()), message.size());
      throw Error(Status::invalid_argument,
                  place.name() + " has neither zarr.json nor .zarray" + message.substr(advice));
    }
  };
  return {place, Call(place).open(make)};
}

inline Opened open_layout(const Place& place, const Layout& layout,
                          const std::optional<TransferOptions>& options) {
  const zarrplan_options fields = options ? to_c(*options) : zarrplan_options{};
  return {place,
          array_at(place, zarrplan_array_from_layout, layout.handle(), options ? &fields : nullptr),
          fields.item_size};
}

inline Opened create_at(const Place& place, const NewArray& array) {
  const std::size_t rank = array.shape.size();
  return {place, array_at(place, zarrplan_array_create, c_string("the data type", array.data_type),
                          rank, array.shape.data(), optional_axes("chunks", array.chunks, rank),
                          optional_axes("shards", array.shards, rank),
                          c_string("the JSON", array.members))};
}

}  // namespace detail

}  // namespace zarrplan

#endif  // ZARRPLAN_OPENED_HPP
