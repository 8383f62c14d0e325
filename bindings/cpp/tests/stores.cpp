// Reads and changes the stores in a folder from bindings/stores.py, which describes their cells.
#include <complex>
#include <iostream>
#include <sstream>

#include "check.hpp"
#include "readme_codec.hpp"

static Bytes with_checksum(ByteView body) {
  std::uint32_t sum = ~0u;
  for (const std::byte byte : body) {
    sum ^= std::to_integer<std::uint32_t>(byte);
    for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1 ? 0x82f63b78u : 0u);
  }
  Bytes out(body.begin(), body.end());
  for (int shift = 0; shift < 32; shift += 8) out.push_back(std::byte(~sum >> shift & 255));
  return out;
}

static Codec crc32c_codec() {
  return {[](ByteView in, const Codec::Context&) {
            CHECK(in.size() >= 4);
            const Bytes body(in.begin(), in.end() - 4);
            CHECK(with_checksum(body) == Bytes(in.begin(), in.end()));
            return body;
          },
          [](ByteView in, const Codec::Context&) { return with_checksum(in); }};
}

template <class T>
static std::vector<T> items(const Values& numbers) {
  std::vector<T> out;
  for (const Index number : numbers) {
    if constexpr (std::is_same_v<T, bool>) {
      out.push_back(number % 2 == 1);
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
                       const Values& shape, const std::string& needs) {
  const Codecs codecs{{"crc32c", crc32c_codec()}, {"zstd", zstd_codec()}};
  const Store original = directory_store(folder + "/read/" + name + ".zarr");
  if (needs != "-" && !codecs.count(needs)) {
    const std::string message = ERROR_OF(Array(original, codecs)).value().what();
    CHECK(message.find('"' + needs + '"') != std::string::npos);
    return;
  }
  const Values whole = cells_of(shape, 0, false);
  const Index absent = name.rfind("missing", 0) == 0 ? Index(whole.size()) / shape[0] * 8 : 0;
  const auto numbers = [&](Values cells, Index shift) {
    for (Index& cell : cells) cell = shift == 0 && cell < absent ? 120 : 1 + (cell + shift) % 113;
    return cells;
  };
  const std::vector<Selector> interior(shape.size(), Slice{1, -1});
  const std::vector<Selector> backwards(shape.size(), Slice{-2, 0, -1});

  const Array array(original, codecs);
  CHECK(array.shape() == shape);
  CHECK(element.holds(array, numbers(whole, 0)));
  CHECK(element.holds(array.select(backwards), numbers(cells_of(shape, 1, true), 0)));

  const Array changed(directory_store(folder + "/change/" + name + ".zarr"), codecs);
  element.store(changed.select(interior), numbers(cells_of(shape, 1, false), 51));
  CHECK(element.holds(changed.select(backwards), numbers(cells_of(shape, 1, true), 51)));
}

int main(int, char** arguments) {
  const std::string folder = arguments[1];
  std::ifstream list(folder + "/stores.txt");
  int count = 0, failures = 0;
  for (std::string name, dtype, extents, needs; list >> name >> dtype >> extents >> needs;) {
    Values shape;
    std::istringstream text(extents);
    for (Index extent = 0; text >> extent; text.ignore()) shape.push_back(extent);
    ++count;
    try {
      test_store(folder, name, types.at(dtype), shape, needs);
    } catch (const std::exception& error) {
      std::cout << "FAILED " << name << ": " << error.what() << '\n';
      ++failures;
    }
  }
  std::cout << failures << " of " << count << " stores failed\n";
  return count > 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
