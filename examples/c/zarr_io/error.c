#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fail(zarrplan_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

bool fail_in(zarrplan_error *error, const char *name) {
  /* A long path loses its beginning, so that the cause still fits. */
  const size_t longest = sizeof error->message / 3, length = strlen(name);
  const bool cut = length > longest;
  const zarrplan_error cause = *error;
  return fail(error, "%s%s: %s", cut ? "..." : "", cut ? name + length - longest : name,
              cause.message);
}

bool fail_errno(zarrplan_error *error) { return fail(error, "%s", strerror(errno)); }

void *allocate(size_t count, size_t size, zarrplan_error *error) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) fail(error, "out of memory for %zu items of %zu bytes", count, size);
  return memory;
}
