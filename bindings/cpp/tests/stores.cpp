// Reads and changes the stores in a folder from bindings/stores.py, which describes their cells.
// Without a folder, it runs the README's example of groups.
#include <complex>
#include <fstream>
#include <iostream>
#include <sstream>

#include "check.hpp"

using Fields = std::vector<std::string>;

static Fields split(const std::string& line, char separator = ',') {
  Fields out;
  std::istringstream text(line == "-" ? "" : line);
  for (std::string field; std::getline(text, field, separator);) out.push_back(field);
  return out;
}

template <class T>
static std::vector<T> items(const Values& numbers) {
  std::vector<T> out;
  for (const Index number : numbers) {
    if constexpr (std::is_same_v<T, bool>) {
      out.push_back(number % 2 == 1);
    } else if constexpr (std::is_same_v<T, std::string>) {
      std::string accents;
      for (Index i = 0; i < number % 4; ++i) accents += "é";
      out.push_back(number % 10 == 0 ? "" : accents + std::to_string(number));
    } else if constexpr (std::is_arithmetic_v<T>) {
      out.push_back(static_cast<T>(number));
    } else {
      out.emplace_back(static_cast<float>(number), static_cast<float>(-number));
    }
  }
  return out;
}

template <class T>
static bool holds(const Array& array, const Values& numbers) {
  return array.read<T>() == items<T>(numbers);
}

template <class T>
static void store(const Array& array, const Values& numbers) {
  array.write(items<T>(numbers));
}

struct Type {
  bool (*holds)(const Array&, const Values&);
  void (*store)(const Array&, const Values&);
};

template <class T>
constexpr Type type{holds<T>, store<T>};

template <>
constexpr Type type<std::string>{
    [](const Array& array, const Values& numbers) {
      return array.read_strings() == items<std::string>(numbers);
    },
    [](const Array& array, const Values& numbers) {
      array.write_strings(items<std::string>(numbers));
    }};

static const std::map<std::string, Type> types{
    {"bool", type<bool>},           {"uint8", type<std::uint8_t>},
    {"int16", type<std::int16_t>},  {"uint16", type<std::uint16_t>},
    {"int32", type<std::int32_t>},  {"int64", type<std::int64_t>},
    {"float32", type<float>},       {"float64", type<double>},
    {"complex64", type<std::complex<float>>}};

/// The numbers, in C order, of the cells that a slice of every axis selects.
static Values cells_of(const Values& shape, Index margin, bool reversed) {
  Values cells{0};
  for (const Index extent : shape) {
    Values longer;
    for (const Index cell : cells) {
      for (Index i = margin; i < extent - margin; ++i) {
        longer.push_back(cell * extent + (reversed ? extent - 1 - i : i));
      }
    }
    cells = longer;
  }
  return cells;
}

static void test_store(const std::string& folder, const std::string& name, const Type& element,
                       const std::string& extents) {
  Values shape;
  for (const std::string& extent : split(extents)) shape.push_back(std::stoll(extent));
  const Values whole = cells_of(shape, 0, false);
  const Index absent = name.rfind("missing", 0) == 0 ? Index(whole.size()) / shape[0] * 8 : 0;
  const auto numbers = [&](Values cells, Index shift) {
    for (Index& cell : cells) cell = shift == 0 && cell < absent ? 120 : 1 + (cell + shift) % 113;
    return cells;
  };
  const std::vector<Selector> interior(shape.size(), Slice{1, -1});
  const std::vector<Selector> backwards(shape.size(), Slice{-2, 0, -1});

  const Array array(open_store(folder + "/read/" + name + ".zarr"));
  CHECK(array.shape() == shape);
  CHECK(element.holds(array, numbers(whole, 0)));
  CHECK(element.holds(array.select(backwards), numbers(cells_of(shape, 1, true), 0)));

  const Array changed(directory_store(folder + "/change/" + name + ".zarr"));
  element.store(changed.select(interior), numbers(cells_of(shape, 1, false), 51));
  CHECK(element.holds(changed.select(backwards), numbers(cells_of(shape, 1, true), 51)));
}

static void test_damaged(const std::string& folder, const Fields& line) {
  for (const char* selection : {"", "0, 0"}) {
    const Store store = directory_store(folder + "/damaged/" + line[0] + ".zarr");
    const Error error = ERROR_OF(Array(store).select(selection).read<std::int32_t>()).value();
    for (const std::string& word : split(line[2])) {
      if (name(error.status()) != line[1] || !says(error, error.status(), word)) throw error;
    }
  }
}

static void test_node(const std::string& folder, const Fields& line) {
  const Group root(open_store(folder + "/read/" + line[0]));
  if (line[2] == "group") {
    const Group group = root.group(line[1]);
    auto [names, groups] = group.children();
    names.insert(names.end(), groups.begin(), groups.end());
    CHECK(names == split(line[3]) && group.attribute_text("/title") == line[4]);
    return;
  }
  const Array array = root.array(line[1]);
  CHECK(array.dimension_names() == split(line[3]) && array.attribute_text("/title") == line[4]);
  Values numbers = cells_of({13, 10}, 0, false);
  for (Index& cell : numbers) cell = 1 + cell % 113;
  CHECK(holds<float>(array, numbers) && holds<double>(array.converting(), numbers));
}

static bool each_passes(const std::string& manifest, const std::function<void(Fields)>& test) {
  std::ifstream lines(manifest);
  int count = 0, failures = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    try {
      test(split(line, ' '));
    } catch (const std::exception& error) {
      std::cout << "FAILED " << line << ": " << error.what() << '\n';
      ++failures;
    }
  }
  std::cout << failures << " of " << count << " failed in " << manifest << '\n';
  return count > 0 && failures == 0;
}

int main(int count, char** arguments) {
  if (count == 1) {
#include "readme_groups.inc"
    return EXIT_SUCCESS;
  }
  const std::string folder = arguments[1];
  bool passed = each_passes(folder + "/stores.txt", [&](const Fields& line) {
    test_store(folder, line[0], types.at(line[1]), line[2]);
  });
  passed &= each_passes(folder + "/strings.txt", [&](const Fields& line) {
    test_store(folder, line[0], type<std::string>, line[1]);
  });
  passed &= each_passes(folder + "/damaged.txt", [&](auto line) { test_damaged(folder, line); });
  passed &= each_passes(folder + "/nodes.txt", [&](auto line) { test_node(folder, line); });
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
