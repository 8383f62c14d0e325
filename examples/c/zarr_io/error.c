#include "zarr_io.h"

#include <stdarg.h>

zarrplan_error failure;

bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(failure.message, sizeof failure.message, format, arguments);
  va_end(arguments);
  return false;
}

bool fail_errno(void) { return fail("%s", strerror(errno)); }

bool fail_in(const char *name) {
  /* A long path loses its beginning, so that the cause still fits. */
  const size_t longest = sizeof failure.message / 3, length = strlen(name);
  const size_t cut = length > longest ? length - longest : 0;
  const zarrplan_error cause = failure;
  return fail("%s%s: %s", cut ? "..." : "", name + cut, cause.message);
}
