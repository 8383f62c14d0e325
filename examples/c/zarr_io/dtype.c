#include "dtype.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct known_type {
  const char *v3_name, *v2_code;
  dtype_kind kind;
  size_t size;
} KNOWN[] = {
    {"bool", "b1", KIND_BOOL, 1},       {"int8", "i1", KIND_SIGNED, 1},
    {"int16", "i2", KIND_SIGNED, 2},    {"int32", "i4", KIND_SIGNED, 4},
    {"int64", "i8", KIND_SIGNED, 8},    {"uint8", "u1", KIND_UNSIGNED, 1},
    {"uint16", "u2", KIND_UNSIGNED, 2}, {"uint32", "u4", KIND_UNSIGNED, 4},
    {"uint64", "u8", KIND_UNSIGNED, 8}, {"float32", "f4", KIND_FLOAT, 4},
    {"float64", "f8", KIND_FLOAT, 8},
};
static const struct known_type *const KNOWN_END = KNOWN + sizeof KNOWN / sizeof *KNOWN;

bool dtype_from_v3(const char *name, dtype *out, zarrplan_error *error) {
  for (const struct known_type *known = KNOWN; known < KNOWN_END; known++) {
    if (strcmp(name, known->v3_name) != 0) continue;
    *out = (dtype){known->v3_name, known->kind, known->size, false};
    return true;
  }
  return fail(error, "unsupported data type \"%s\"", name);
}

bool dtype_from_v2(const char *code, dtype *out, zarrplan_error *error) {
  for (const struct known_type *known = KNOWN; known < KNOWN_END; known++) {
    const bool has_order = code[0] == '<' || code[0] == '>' || (code[0] == '|' && known->size == 1);
    if (!has_order || strcmp(code + 1, known->v2_code) != 0) continue;
    *out = (dtype){known->v3_name, known->kind, known->size, code[0] == '>'};
    return true;
  }
  return fail(error, "unsupported data type \"%s\"", code);
}

void dtype_convert(const dtype *type, bytes *items) {
  /* TensorStore refuses a chunk that holds any other bool. */
  for (size_t i = 0; type->kind == KIND_BOOL && i < items->size; i++) {
    items->data[i] = items->data[i] != 0;
  }
  const bool native_big_endian = *(const uint8_t *)&(uint16_t){1} == 0;
  if (type->big_endian == native_big_endian) return;
  for (size_t at = 0; at < items->size; at += type->size) {
    for (size_t low = at, high = at + type->size - 1; low < high; low++, high--) {
      const uint8_t byte = items->data[low];
      items->data[low] = items->data[high];
      items->data[high] = byte;
    }
  }
}

typedef union binary32 {
  float value;
  uint32_t bits;
} binary32;

typedef union binary64 {
  double value;
  uint64_t bits;
} binary64;

static unsigned shift_of_byte(const dtype *type, size_t byte) {
  return 8 * (unsigned)(type->big_endian ? type->size - 1 - byte : byte);
}

static uint64_t all_bits(const dtype *type) { return UINT64_MAX >> (64 - 8 * type->size); }

static bool parse_double(const char *text, double *out) {
  char *end;
  *out = strtod(text, &end);
  return end != text && !*end && !strpbrk(text, "xX"); /* C's hex floats are not Zarr's */
}

static bool parse_float(const dtype *type, const char *text, uint64_t *bits) {
  if (strncmp(text, "0x", 2) == 0) {
    const size_t digits = strspn(text + 2, "0123456789abcdefABCDEF");
    *bits = strtoull(text, NULL, 16);
    return digits == 2 * type->size && !text[2 + digits];
  }
  double value;
  if (!parse_double(text, &value)) return false;
  *bits = type->size == 4 ? (binary32){(float)value}.bits : (binary64){value}.bits;
  return true;
}

static bool parse_magnitude(const char *text, uint64_t *out) {
  if (*text && !text[strspn(text, "0123456789")]) {
    errno = 0;
    *out = strtoull(text, NULL, 10);
    return errno == 0;
  }
  double value; /* some writers spell an integer as 0.0 or 1e3 */
  if (!parse_double(text, &value) || !(value >= 0 && value < 0x1p64)) return false;
  *out = (uint64_t)value;
  return (double)*out == value;
}

static bool parse_integer(const dtype *type, const char *text, uint64_t *bits) {
  const bool negative = *text == '-';
  uint64_t magnitude;
  if (!parse_magnitude(text + negative, &magnitude)) return false;
  *bits = negative ? 0 - magnitude : magnitude;
  if (type->kind == KIND_SIGNED) return magnitude <= all_bits(type) / 2 + negative;
  return magnitude <= (negative ? 0 : type->kind == KIND_BOOL ? 1 : all_bits(type));
}

bool dtype_parse_item(const dtype *type, const char *text, uint8_t *item, zarrplan_error *error) {
  uint64_t bits;
  if (!(type->kind == KIND_FLOAT ? parse_float : parse_integer)(type, text, &bits)) {
    return fail(error, "the fill_value %s is not a valid %s", text, type->name);
  }
  for (size_t i = 0; i < type->size; i++) item[i] = (uint8_t)(bits >> shift_of_byte(type, i));
  return true;
}

long double dtype_item_value(const dtype *type, const uint8_t *item) {
  uint64_t bits = 0;
  for (size_t i = 0; i < type->size; i++) bits |= (uint64_t)item[i] << shift_of_byte(type, i);
  if (type->kind == KIND_FLOAT) {
    return type->size == 4 ? (binary32){.bits = (uint32_t)bits}.value
                           : (binary64){.bits = bits}.value;
  }
  if (type->kind == KIND_SIGNED && bits > all_bits(type) / 2) {
    return -(long double)(all_bits(type) - bits + 1);
  }
  return type->kind == KIND_BOOL ? bits != 0 : bits;
}
