#include <iostream>

#include "check.hpp"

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
