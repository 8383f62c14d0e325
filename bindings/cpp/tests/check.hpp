// TEST(name) { ... } registers a test; CHECK and CHECK_THROWS end it with an exception.
#pragma once

#include <zarrplan.hpp>

using namespace zarrplan;
using Values = std::vector<Index>;

bool register_test(const char* name, void (*body)());
/// How often this thread has called operator new.
std::size_t allocations();

#define TEST(name)                                                   \
  static void name();                                                \
  static const bool name##_registered = register_test(#name, name); \
  static void name()

inline void check(bool passed, const char* what, const char* file, int line) {
  if (!passed) throw std::logic_error(file + (":" + std::to_string(line)) + ": " + what);
}

#define CHECK(...) check(bool(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

template <class Action>
std::optional<Error> error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

#define ERROR_OF(...) error_of([&] { (void)(__VA_ARGS__); })

inline bool has_status(const std::optional<Error>& error, Status status) {
  return error && error->status() == status;
}

inline bool says(const std::optional<Error>& error, Status status, std::string_view words) {
  return has_status(error, status) &&
         std::string_view(error->what()).find(words) != std::string_view::npos;
}

#define CHECK_THROWS(wanted, ...)                                                           \
  check(has_status(ERROR_OF(__VA_ARGS__), Status::wanted), #__VA_ARGS__ " throws " #wanted, \
        __FILE__, __LINE__)

template <class T>
Values values(const Column<T>& column) {
  return Values(column.begin(), column.end());
}

inline Partition partition_of(const Grid& grid, std::string_view selection) {
  return Partition(Transform::over(grid).select(selection), grid);
}
