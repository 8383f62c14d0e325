/* The program's own failures travel as the library's do, in the caller's zarrplan_error.
 * Every function that takes one returns true on success. */
#ifndef ZARR_IO_ERROR_H
#define ZARR_IO_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#include <zarrplan.h>

#define OK(call) ((call) == ZARRPLAN_OK)

/* Sets the message, as printf would, and returns false. */
bool fail(zarrplan_error *error, const char *format, ...);

/* Puts the name of the file at fault before the message, and returns false. */
bool fail_in(zarrplan_error *error, const char *name);

/* The message for errno; returns false. */
bool fail_errno(zarrplan_error *error);

/* Zeroed memory, or NULL with a message. A count of 0 is not a failure. */
void *allocate(size_t count, size_t size, zarrplan_error *error);

#endif
