// Small arrays in memory, for the tests of reads and writes.
#pragma once

#include <numeric>

#include "check.hpp"

using Numbers = std::vector<std::int32_t>;

inline const std::string plain = R"({"name": "bytes", "configuration": {"endian": "little"}})";
inline const std::string tagged = plain + R"(, {"name": "tag", "configuration": {"id": 7}})";

inline std::string in_shards(const std::string& codecs) {
  return R"({"name": "sharding_indexed", "configuration": {"chunk_shape": [2, 2], "codecs": [)" +
         codecs + R"(], "index_codecs": [)" + plain + R"(, {"name": "crc32c"}]}})";
}

/// 6 x 8 cells in objects of 4 x 4, none of them stored.
inline Store empty_array(const std::string& codecs, const std::string& type = "int32",
                         const std::string& fill = "-1") {
  const Store store = memory_store();
  store.put("zarr.json", to_bytes(R"({"zarr_format": 3, "node_type": "array", "shape": [6, 8],
    "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4, 4]}},
    "chunk_key_encoding": {"name": "default"}, "data_type": ")" + type + R"(",
    "fill_value": )" + fill + R"(, "codecs": [)" + codecs + "]}"));
  return store;
}

/// Appends one byte, and checks it when decoding.
inline Codec tag_codec(char tag = '!') {
  return {[tag](ByteView in, const Codec::Context&) {
            if (in.size() == 0 || in.end()[-1] != std::byte(tag)) throw std::range_error("no tag");
            return Bytes(in.begin(), in.end() - 1);
          },
          [tag](ByteView in, const Codec::Context&) {
            Bytes out(in.size() + 1, std::byte(tag));
            std::copy(in.begin(), in.end(), out.begin());
            return out;
          }};
}

inline Array open_array(const Store& store) { return Array(store, {{"tag", tag_codec()}}); }

inline Numbers counting() {
  Numbers out(48);
  std::iota(out.begin(), out.end(), 0);
  return out;
}

/// Cell (i, j) is 8 * i + j.
inline Store counted_array(const std::string& codecs) {
  const Store store = empty_array(codecs);
  open_array(store).write(counting());
  return store;
}

inline Numbers numbers(const Array& array) { return array.read<std::int32_t>(); }

inline Bytes bytes_in(const Store& store, const std::string& key, ByteRange range) {
  return store.get_range(key, range).value().bytes;
}

namespace fs = std::filesystem;

inline fs::path empty_directory() {
  fs::remove_all("scratch");
  return "scratch";
}

/// The same objects, through callables that the library takes for the user's own.
inline Store wrapped(Store store) {
  store.get = [get = store.get](const std::string& key) { return get(key); };
  return store;
}
