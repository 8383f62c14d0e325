// A call of any function of the header as data, so that its arguments can be spoiled.

#ifndef CALLS_H
#define CALLS_H

#include "check.h"

enum { MAX_ARITY = 12, MAX_ELEMENTS = 8 };

typedef uintptr_t word;

struct function {
  const char *name, *result;
  word (*call)(const word *words);
  size_t arity;
  struct parameter {
    const char *type, *name;
  } parameters[MAX_ARITY];
};

// Defines `exports`. tests/c_tests.rs writes it from include/zarrplan.h.
#include "exports.h"

// A value, or else a buffer of `size` bytes, which starts as `data` if that is given.
struct argument {
  word value;
  size_t size;
  const void *data;
  // NULL is allowed here.
  bool optional;
  // A handle that others of its kind are tried in place of.
  bool shared;
};

struct call {
  const struct function *function;
  struct argument arguments[MAX_ARITY];
};

static struct call valid_calls[320];
static size_t valid_call_count;

static bool returns_status(const struct function *function) {
  return !strcmp(function->result, "zarrplan_status");
}

static const struct function *function_named(const char *name) {
  size_t f = 0;
  while (strcmp(exports[f].name, name)) check(++f < COUNT(exports), name, __FILE__, __LINE__);
  return &exports[f];
}

// Adds the error argument, and keeps a copy of each input.
static void add_call(const char *name, const struct argument *arguments, size_t count) {
  CONTEXT("%s", name);
  CHECK(valid_call_count < COUNT(valid_calls));
  struct call *call = &valid_calls[valid_call_count++];
  call->function = function_named(name);
  CHECK(count + returns_status(call->function) == call->function->arity);
  for (size_t i = 0; i < count; i++) {
    struct argument *kept = &call->arguments[i];
    *kept = arguments[i];
    if (kept->data) kept->data = memcpy(untouched_block(kept->size), kept->data, kept->size);
  }
  call->arguments[count] = (struct argument){.size = sizeof(zarrplan_error), .optional = true};
}

#define ARGUMENTS(...) ((const struct argument[]){__VA_ARGS__})
#define CALL(name, ...) \
  add_call("zarrplan_" #name, ARGUMENTS(__VA_ARGS__), COUNT(ARGUMENTS(__VA_ARGS__)))

#define N(number) {.value = (word)(number)}
#define HANDLE(handle) {.value = (word)(handle), .shared = true}
#define FIXED(handle) {.value = (word)(handle)}
#define BYTES(start, bytes) {.size = (bytes), .data = (start)}
#define STRING(text) BYTES(text, strlen(text)), N(strlen(text))
#define IN(...) BYTES(I64(__VA_ARGS__), sizeof I64(__VA_ARGS__))
#define OPTIONAL_IN(...) {.size = sizeof I64(__VA_ARGS__), .data = I64(__VA_ARGS__), .optional = 1}
#define ROOM(bytes) {.size = (bytes)}
#define OUT(integers) ROOM((integers) * sizeof(int64_t))
#define OPTIONAL_OUT(integers) {.size = (integers) * sizeof(int64_t), .optional = true}
#define TEXT_OUT ROOM(40), N(40), OPTIONAL_OUT(1)
#define NEW ROOM(sizeof(void *))

#endif
