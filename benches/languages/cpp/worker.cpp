// Times reads from C++, by the protocol for arrays in benches/README.md.
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <zarrplan.hpp>

namespace zp = zarrplan;

/// `boxes` has their shape, and then the start of each.
template <class T>
static void read_boxes(const zp::Array& array, bool as_batch, zp::Indices boxes,
                       std::ostream* results) {
  const zp::Index* shape = boxes.data();
  const std::size_t count = boxes.size() / 3 - 1;
  const auto size = static_cast<std::size_t>(shape[0] * shape[1] * shape[2]);
  const auto start = [&](std::size_t box) { return zp::Indices(shape + 3 * (box + 1), 3); };
  const auto in_new_memory = [&](std::size_t length, auto read_into) {
    // As with C's malloc, and unlike a std::vector, it is not zeroed first.
    const std::unique_ptr<T[]> cells(new T[length]);
    read_into(zp::Span<T>(cells.get(), length));
    const auto bytes = static_cast<std::streamsize>(length * sizeof(T));
    if (results) results->write(reinterpret_cast<const char*>(cells.get()), bytes);
  };
  if (!as_batch) {
    for (std::size_t i = 0; i < count; ++i) {
      in_new_memory(size, [&](auto cells) { array.slice(start(i), {shape, 3}).read_into(cells); });
    }
    return;
  }
  const zp::Transform whole = array.transform();
  std::vector<zp::Target> targets;
  targets.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    targets.push_back({whole.slice(start(i), {shape, 3}), zp::Index(i * size * sizeof(T))});
  }
  in_new_memory(count * size, [&](auto cells) { array.read_into(targets, cells); });
}

static std::chrono::nanoseconds answer(std::istringstream request) {
  std::string operation, type, folder, file;
  for (std::string* field : {&operation, &type, &folder, &file}) std::getline(request, *field, '\t');
  zp::Index repeats = 0, cache = 0;
  request >> repeats >> cache;
  const std::vector<zp::Index> boxes(std::istream_iterator<zp::Index>(request), {});

  zp::Store store = zp::open_store(folder);
  store.settings.threads = 2;
  store.settings.cache_size = cache;
  const zp::Array array(store);
  const auto work = type == "uint16" ? read_boxes<std::uint16_t> : read_boxes<float>;
  const bool as_batch = operation == "batch";
  if (repeats == 0) {
    std::ofstream results(file, std::ios::binary);
    work(array, as_batch, boxes, &results);
  }
  std::chrono::nanoseconds shortest{};
  for (zp::Index i = 0; i < repeats; ++i) {
    const auto begun = std::chrono::steady_clock::now();
    work(array, as_batch, boxes, nullptr);
    const auto time = std::chrono::steady_clock::now() - begun;
    if (i == 0 || time < shortest) shortest = time;
  }
  return shortest;
}

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(std::istringstream(line)).count() << std::endl;
  }
}
