// Calls every function of the header with one or two arguments spoiled at a time, and passes each
// handle that results to every function that takes it. No call may crash or answer INTERNAL, and
// one that fails must change nothing but its handle outputs.

#include "array_calls.h"
#include "valid_calls.h"

// The order in which kinds of handle are made from one another.
static const char *const handle_kinds[] = {
    "layout", "grid",  "transform", "plan",  "partition", "projection", "shard", "copier",
    "read",   "write", "store",     "array", "appender",  "jobs",       "strings"};

static long call_count;

// The place in handle_kinds of the handle that a type points to, or -1.
static int handle_kind(const char *type) {
  const char *name = strstr(type, "zarrplan_");
  for (int kind = 0; name && kind < (int)COUNT(handle_kinds); kind++) {
    if (strstr(name + strlen("zarrplan_"), handle_kinds[kind])) return kind;
  }
  return -1;
}

static void free_handle(int kind, word handle) {
  char name[64];
  snprintf(name, sizeof name, "zarrplan_%s_free", handle_kinds[kind]);
  function_named(name)->call(&handle);
}

static word attempt(const struct call *call, int follow_from);

static void pass_on(int kind, word handle) {
  for (size_t c = 0; c < valid_call_count; c++) {
    const struct function *function = valid_calls[c].function;
    for (size_t i = 0; i < function->arity; i++) {
      const char *type = function->parameters[i].type;
      if (!valid_calls[c].arguments[i].shared || handle_kind(type) != kind) continue;
      struct call call = valid_calls[c];
      call.arguments[i].value = handle;
      attempt(&call, kind + 1);
    }
  }
}

enum { FOLLOW_ALL = 0, FOLLOW_NONE = COUNT(handle_kinds) };

// Makes the call on fresh heap copies of its buffers. New handles of the kinds from `follow_from`
// on are passed on.
static word attempt(const struct call *call, int follow_from) {
  const struct function *function = call->function;
  word words[MAX_ARITY];
  for (size_t i = 0; i < function->arity; i++) {
    const struct argument *argument = &call->arguments[i];
    words[i] = argument->size ? (word)untouched_block(argument->size) : argument->value;
    if (argument->size && argument->data) memcpy((void *)words[i], argument->data, argument->size);
  }
  call_count++;
  const word result = function->call(words);
  const bool failed = returns_status(function) && result != ZARRPLAN_OK;

  for (size_t i = function->arity; i-- > 0;) {
    const struct argument *argument = &call->arguments[i];
    const char *type = function->parameters[i].type;
    void *block = (void *)words[i];
    if (!argument->size) continue;
    if (!strcmp(type, "zarrplan_error *") && failed) {
      error = *(zarrplan_error *)block;
      check(result != ZARRPLAN_ERROR_INTERNAL, function->name, __FILE__, __LINE__);
      CHECK(error.status == (zarrplan_status)result && error.message[0]);
      CHECK(memchr(error.message, 0, sizeof error.message) != NULL);
    } else if (strstr(type, "**")) {
      const word handle = *(word *)block;
      CHECK(!failed || !handle);
      if (handle && handle_kind(type) >= follow_from) pass_on(handle_kind(type), handle);
      free_handle(handle_kind(type), handle);
    } else if (failed || strstr(type, "const") || strstr(type, "zarrplan_error")) {
      const bool unchanged = argument->data ? !memcmp(block, argument->data, argument->size)
                                            : is_untouched(block, argument->size);
      check(unchanged, function->parameters[i].name, __FILE__, __LINE__);
    }
    free(block);
  }
  return result;
}

static void null_pointers(const struct call *valid) {
  const struct function *function = valid->function;
  for (size_t i = 0; i < function->arity; i++) {
    if (!strchr(function->parameters[i].type, '*')) continue;
    CONTEXT("%s with %s NULL", function->name, function->parameters[i].name);
    struct call call = *valid;
    call.arguments[i] = (struct argument){0};
    const bool refused = returns_status(function) && !valid->arguments[i].optional;
    const word wanted = refused ? ZARRPLAN_ERROR_INVALID_ARGUMENT : 0;
    CHECK(attempt(&call, FOLLOW_NONE) == wanted);
    if (!returns_status(function)) continue;
    call.arguments[function->arity - 1] = (struct argument){0};
    CHECK(attempt(&call, FOLLOW_NONE) == wanted);
  }
}

static void unknown_constants(const struct call *valid) {
  const int32_t unknown[] = {INT32_MIN, -1, 14, 19, 32, 256, INT32_MAX};
  const struct function *function = valid->function;
  for (size_t i = 0; i < function->arity; i++) {
    const char *type = function->parameters[i].type;
    if (!strstr(type, "int32_t") || strchr(type, '*')) continue;
    for (size_t u = 0; u < COUNT(unknown); u++) {
      CONTEXT("%s with %s %d", function->name, function->parameters[i].name, unknown[u]);
      struct call call = *valid;
      call.arguments[i].value = (word)unknown[u];
      CHECK(attempt(&call, FOLLOW_NONE) == ZARRPLAN_ERROR_INVALID_ARGUMENT);
    }
  }
}

// A 64-bit integer among a call's inputs: an argument, or an element of one.
struct integer {
  size_t argument, element;
};

static size_t list_integers(const struct call *call, struct integer *integers) {
  size_t count = 0;
  for (size_t i = 0; i < call->function->arity; i++) {
    const char *type = call->function->parameters[i].type;
    const struct argument *argument = &call->arguments[i];
    if (!strstr(type, "int64_t") && !strstr(type, "size_t")) continue;
    size_t elements = !strchr(type, '*') ? 1 : argument->data ? argument->size / sizeof(word) : 0;
    for (size_t e = 0; e < elements; e++) integers[count++] = (struct integer){i, e};
  }
  return count;
}

// Sets the integer, using `room` for a copy of its array. Declines to overstate a buffer's length
// by an amount that could be true, which no library can detect.
static bool spoil(struct call *call, struct integer at, int64_t extreme, word room[MAX_ELEMENTS]) {
  const struct parameter *parameter = &call->function->parameters[at.argument];
  struct argument *argument = &call->arguments[at.argument];
  word *integer = &argument->value;
  if (argument->data) {
    argument->data = memmove(room, argument->data, argument->size);
    integer = &room[at.element];
  }
  const bool is_number = strstr(parameter->name, "rank") || !strcmp(parameter->name, "item_size") ||
                         strstr("axis table level", parameter->name);
  const bool is_length = strstr(parameter->type, "size_t") && !is_number;
  if (is_length && extreme > (int64_t)*integer) return false;
  *integer = (word)extreme;
  const size_t used = strlen(context);
  snprintf(context + used, sizeof context - used, " %s[%zu] = %" PRId64, parameter->name,
           at.element, extreme);
  return true;
}

static void extreme_integers(const struct call *valid) {
  static int64_t turn;
  const int64_t single_step = by_effort(23, 1, 1), pair_step = by_effort(997, 1, 1);
  const int64_t follow_step = by_effort(997 * 997, 53, 1);
  struct integer integers[MAX_ARITY * MAX_ELEMENTS];
  const size_t cases = list_integers(valid, integers) * COUNT(EXTREMES);
  for (size_t first = 0; first < cases; first++) {
    for (size_t second = first; second < cases; second++) {
      const size_t i = first / COUNT(EXTREMES), j = second / COUNT(EXTREMES);
      const bool single = first == second;
      if ((i == j && !single) || ++turn % (single ? single_step : pair_step)) continue;
      CONTEXT("%s (valid call %d) with", valid->function->name, (int)(valid - valid_calls));
      struct call call = *valid;
      word rooms[2][MAX_ELEMENTS];
      if (!spoil(&call, integers[i], EXTREMES[first % COUNT(EXTREMES)], rooms[0])) continue;
      if (!single && !spoil(&call, integers[j], EXTREMES[second % COUNT(EXTREMES)], rooms[1])) {
        continue;
      }
      attempt(&call, single || turn % follow_step == 0 ? FOLLOW_ALL : FOLLOW_NONE);
    }
  }
}

static void try_function(const struct function *function) {
  CONTEXT("%s", function->name);
  if (strstr(function->name, "_free")) {
    function->call((const word[]){0});
    return;
  }
  // A reply exists only during a callback, so array_hosts.c has its valid calls.
  if (strstr(function->name, "_reply_")) {
    CHECK(function->call((const word[MAX_ARITY]){0}) == ZARRPLAN_ERROR_INVALID_ARGUMENT);
    return;
  }
  bool listed = false;
  for (const struct call *call = valid_calls; call < valid_calls + valid_call_count; call++) {
    if (call->function != function) continue;
    listed = true;
    CONTEXT("%s (valid call %d)", function->name, (int)(call - valid_calls));
    CHECK((attempt(call, FOLLOW_NONE) == ZARRPLAN_OK) == returns_status(function));
    null_pointers(call);
    unknown_constants(call);
    extreme_integers(call);
  }
  check(listed, "valid_calls.h has a call of this function", __FILE__, __LINE__);
}

int main(void) {
  // Integers and pointers travel in one type.
  if (sizeof(word) != sizeof(int64_t)) return SKIPPED;
  list_valid_calls();
  list_array_calls();
  for (size_t f = 0; f < COUNT(exports); f++) try_function(&exports[f]);
  printf("%ld calls of %zu functions\n", call_count, COUNT(exports));
}
