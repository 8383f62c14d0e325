#include <iostream>

#include "check.hpp"

static thread_local std::size_t allocation_count = 0;

std::size_t allocations() { return allocation_count; }

void* operator new(std::size_t size) {
  ++allocation_count;
  if (void* memory = std::malloc(size ? size : 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

static auto& tests() {
  static std::vector<std::pair<const char*, void (*)()>> registered;
  return registered;
}

bool register_test(const char* name, void (*body)()) {
  tests().emplace_back(name, body);
  return true;
}

int main() {
  int failures = 0;
  for (const auto& [name, body] : tests()) {
    try {
      body();
    } catch (const std::exception& error) {
      std::cout << "FAILED " << name << ": " << error.what() << '\n';
      ++failures;
    }
  }
  std::cout << failures << " of " << tests().size() << " tests failed\n";
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
