// Lists of strings, as the C interface gives and takes them. Not for users.
#ifndef ZARRPLAN_STRINGS_HPP
#define ZARRPLAN_STRINGS_HPP

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "span.hpp"

namespace zarrplan::detail {

struct FreeStrings {
  void operator()(zarrplan_strings* list) const noexcept { zarrplan_strings_free(list); }
};
using Strings = std::unique_ptr<zarrplan_strings, FreeStrings>;

inline std::vector<std::string> unpack(const Strings& list) {
  const std::size_t count = zarrplan_strings_count(list.get());
  const Index* offsets = zarrplan_strings_offsets(list.get());
  const char* data = zarrplan_strings_data(list.get());
  std::vector<std::string> out;
  out.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    out.emplace_back(data + offsets[i], data + offsets[i + 1]);
  }
  return out;
}

/// As `call`, for a function whose last output is a list.
template <class Function, class... Arguments>
std::vector<std::string> strings(Function function, Arguments... arguments) {
  return unpack(Strings(get<zarrplan_strings*>(function, arguments...)));
}

struct PackedStrings {
  explicit PackedStrings(Span<const std::string> list) {
    offsets.reserve(list.size() + 1);
    for (const std::string& one : list) offsets.push_back(offsets.back() + saturate(one.size()));
    data.reserve(to_size("the text", offsets.back()));
    for (const std::string& one : list) data += one;
  }

  std::vector<Index> offsets{0};
  std::string data;
};

}  // namespace zarrplan::detail

#endif  // ZARRPLAN_STRINGS_HPP
