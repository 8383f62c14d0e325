// A store of files.
#ifndef ZARRPLAN_DIRECTORY_HPP
#define ZARRPLAN_DIRECTORY_HPP

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "store.hpp"

namespace zarrplan {

namespace detail {

inline std::error_code last_error() noexcept {
  return {errno != 0 ? errno : EIO, std::generic_category()};
}

inline std::filesystem::path path_of(const std::filesystem::path& root, const std::string& key) {
  const std::filesystem::path relative = std::filesystem::path(key).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") {
    throw Error(Status::invalid_argument, "the key \"" + key + "\" is not inside " + root.string());
  }
  return root / relative;
}

inline std::optional<Store::Piece> read_file(const std::filesystem::path& path, ByteRange range) {
  std::ifstream file;
  // Unbuffered, so that a short range costs only its own bytes.
  file.rdbuf()->pubsetbuf(nullptr, 0);
  errno = 0;
  file.open(path, std::ios::binary | std::ios::ate);
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw std::filesystem::filesystem_error("cannot open", path, last_error());
  if (std::filesystem::is_directory(path)) {
    throw std::filesystem::filesystem_error("cannot read", path,
                                            std::make_error_code(std::errc::is_a_directory));
  }
  const Index size = std::max<Index>(file.tellg(), 0);
  const ByteRange part = clip(range, size);
  Bytes out(to_size("a file", part.size));
  file.seekg(part.offset);
  file.read(reinterpret_cast<char*>(out.data()), static_cast<std::streamsize>(out.size()));
  if (!file) throw std::filesystem::filesystem_error("cannot read", path, last_error());
  return Store::Piece(std::move(out), size);
}

/// Through a new file that is then renamed, so that nobody sees half an object.
inline void write_file(const std::filesystem::path& path, const Bytes& bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::string partial;
  std::FILE* file = nullptr;
  for (unsigned attempt = 0; !file; ++attempt) {
    partial = path.string() + "." + std::to_string(attempt) + ".partial";
    file = std::fopen(partial.c_str(), "wbx");
    if (!file && errno != EEXIST) {
      throw std::filesystem::filesystem_error("cannot write", path, last_error());
    }
  }
  std::error_code error;
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file) != 1) error = last_error();
  if (std::fclose(file) != 0 && !error) error = last_error();
  if (!error) std::filesystem::rename(partial, path, error);
  if (!error) return;
  std::remove(partial.c_str());
  throw std::filesystem::filesystem_error("cannot write", path, error);
}

}  // namespace detail

/// The files under an array's directory, which the first `put` makes if need be. Threads may share
/// it. A failure of the file system throws std::filesystem::filesystem_error.
inline Store directory_store(const std::filesystem::path& directory) {
  const std::filesystem::path root = std::filesystem::absolute(directory);
  const auto get_range = [root](const std::string& key, ByteRange range) {
    return detail::read_file(detail::path_of(root, key), range);
  };
  return {[get_range](const std::string& key) {
            std::optional<Store::Piece> whole = get_range(key, {0, INT64_MAX});
            return whole ? std::optional(std::move(whole->bytes)) : std::nullopt;
          },
          get_range,
          [root](const std::string& key, const Bytes& bytes) {
            detail::write_file(detail::path_of(root, key), bytes);
          },
          [root](const std::string& key) { std::filesystem::remove(detail::path_of(root, key)); },
          root.string()};
}

}  // namespace zarrplan

#endif  // ZARRPLAN_DIRECTORY_HPP
