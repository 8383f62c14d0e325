/* Data types: their names, byte order and values. */
#ifndef ZARR_IO_DTYPE_H
#define ZARR_IO_DTYPE_H

#include "bytes.h"

enum { DTYPE_MAX_SIZE = 8 };

typedef enum dtype_kind { KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT } dtype_kind;

typedef struct dtype {
  const char *name;
  dtype_kind kind;
  size_t size;
  bool big_endian; /* as stored */
} dtype;

/* From a name such as "int32". The byte order is the bytes codec's to set. */
bool dtype_from_v3(const char *name, dtype *out, zarrplan_error *error);

/* From a NumPy type string such as "<i4". */
bool dtype_from_v2(const char *code, dtype *out, zarrplan_error *error);

/* Converts items between the stored and the native byte order, and bools to 0 or 1. */
void dtype_convert(const dtype *type, bytes *items);

/* One stored item from the spelling of a fill value: a number, NaN, Infinity or "0x" and bits. */
bool dtype_parse_item(const dtype *type, const char *text, uint8_t *item, zarrplan_error *error);

/* The value of one stored item. */
long double dtype_item_value(const dtype *type, const uint8_t *item);

#endif
