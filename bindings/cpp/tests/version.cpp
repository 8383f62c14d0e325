// Overrides zarrplan_version, so that the library seems to be another release.
#include "check.hpp"

static std::string reported;

extern "C" const char* zarrplan_version() { return reported.c_str(); }

static std::optional<Error> error_with(int major, int minor, int patch) {
  reported = std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
  return ERROR_OF(Grid({4}, {2}));
}

int main() {
  constexpr int major = ZARRPLAN_VERSION_MAJOR, minor = ZARRPLAN_VERSION_MINOR;
  const auto older = error_with(major, minor - 1, 99);
  CHECK(older && older->status() == Status::unsupported);
  const std::string message = older->what();
  CHECK(message.find("loaded zarrplan " + reported + ": install") != std::string::npos);
  CHECK(error_with(major, minor, ZARRPLAN_VERSION_PATCH - 1));
  CHECK(error_with(major + 1, minor, ZARRPLAN_VERSION_PATCH));
  // Last, because only a success is remembered.
  CHECK(!error_with(major, minor + 10, 0));
}
