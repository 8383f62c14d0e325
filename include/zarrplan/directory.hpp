// A store of files, in the terms of std::filesystem.
#ifndef ZARRPLAN_DIRECTORY_HPP
#define ZARRPLAN_DIRECTORY_HPP

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

#include "store.hpp"

namespace zarrplan {

namespace detail {

/// The library's message ends with the system's own words and number, if the system refused.
[[noreturn]] inline void throw_filesystem_error(const std::string& message) {
  constexpr std::string_view mark = " (os error ";
  const std::size_t at = message.rfind(mark);
  if (at == std::string::npos) {
    throw std::filesystem::filesystem_error(message, std::make_error_code(std::errc::io_error));
  }
  const std::error_code code(std::atoi(&message[at + mark.size()]), std::system_category());
  throw std::filesystem::filesystem_error(message.substr(0, message.rfind(": ", at)), code);
}

}  // namespace detail

/// The files under a directory, which the first write makes if need be. Threads may share it. A
/// failure of the file system throws std::filesystem::filesystem_error.
inline Store directory_store(const std::filesystem::path& directory) {
  const auto root = std::filesystem::absolute(directory).u8string();
  const auto translate = [](const Error& error) {
    if (error.status() == Status::io) detail::throw_filesystem_error(error.what());
  };
  return detail::store_of({detail::open_location({root.begin(), root.end()}), translate});
}

}  // namespace zarrplan

#endif  // ZARRPLAN_DIRECTORY_HPP
