// valid_calls.h for stores and arrays. Their store forgets whatever is put into it, so that each
// call succeeds however often it is made.

#ifndef ARRAY_CALLS_H
#define ARRAY_CALLS_H

#include "calls.h"

#define WORDS(text) BYTES(text, sizeof text)
#define OPTIONAL_WORDS(text) {.size = sizeof text, .data = text, .optional = true}
#define OPTIONAL(value) {.size = sizeof(value), .data = &(value), .optional = true}

#define V2_ARRAY(rest) \
  "{\"zarr_format\": 2, \"shape\": [3, 2], \"chunks\": [2, 2], \"order\": \"C\", " rest "}"
#define NUMBERS V2_ARRAY("\"dtype\": \"<i2\", \"fill_value\": 0")

static const char *const unchanging_objects[][2] = {
    {".zgroup", "{\"zarr_format\": 2}"},
    {".zattrs", "{\"number\": 1, \"text\": \"a\"}"},
    {"a/.zarray", NUMBERS},
    {"b/.zarray", NUMBERS},
    {"growing/.zarray", NUMBERS},
    {"names/.zarray", V2_ARRAY("\"dtype\": \"|S1\", \"fill_value\": \"YQ==\"")},
};

static zarrplan_status get_unchanging(void *own, void *call, const char *key, int64_t offset,
                                      int64_t size, zarrplan_reply *reply, zarrplan_error *out) {
  (void)own, (void)call, (void)offset, (void)size, (void)out;
  for (size_t i = 0; i < COUNT(unchanging_objects); i++) {
    const char *text = unchanging_objects[i][1];
    if (strcmp(key, unchanging_objects[i][0])) continue;
    zarrplan_reply_object(reply, (int64_t)strlen(text), NULL);
    return zarrplan_reply_bytes(reply, TEXT(text));
  }
  return ZARRPLAN_ERROR_NOT_FOUND;
}

static zarrplan_status list_unchanging(void *own, void *call, const char *prefix,
                                       zarrplan_reply *reply, zarrplan_error *out) {
  (void)own, (void)call, (void)prefix, (void)out;
  for (size_t i = 0; i < COUNT(unchanging_objects); i++) {
    zarrplan_reply_key(reply, unchanging_objects[i][0]);
  }
  return ZARRPLAN_OK;
}

static zarrplan_status forget_put(void *own, void *call, const char *key, const void *bytes,
                                  size_t size, zarrplan_error *out) {
  return (void)own, (void)call, (void)key, (void)bytes, (void)size, (void)out, ZARRPLAN_OK;
}

static zarrplan_status forget_remove(void *own, void *call, const char *key, zarrplan_error *out) {
  return forget_put(own, call, key, NULL, 0, out);
}

static zarrplan_status pass_through(void *own, void *call, const char *configuration,
                                    const void *bytes, size_t size, int64_t decoded_size,
                                    zarrplan_reply *reply, zarrplan_error *out) {
  (void)own, (void)call, (void)configuration, (void)decoded_size, (void)out;
  return zarrplan_reply_bytes(reply, bytes, size);
}

// They are static so that their padding can be compared.
static const zarrplan_host_store forgetful = {
    .get = get_unchanging, .put = forget_put, .remove = forget_remove, .list = list_unchanging};
static const zarrplan_host_codec passing = {.decode = pass_through};
static const zarrplan_setting one_thread = {ZARRPLAN_SETTING_THREADS, 1};
static const zarrplan_monitor silent = {NULL, NULL};

static void store_calls(const zarrplan_store *store) {
  CALL(store_open, WORDS("never-made.zarr"), N(1), BYTES(&one_thread, sizeof one_thread), NEW);
  CALL(store_memory, NEW);
  CALL(store_from_host, WORDS("name"), BYTES(&forgetful, sizeof forgetful), NEW);
  CALL(store_with_settings, FIXED(store), N(1), BYTES(&one_thread, sizeof one_thread), NEW);
  CALL(store_with_monitor, FIXED(store), OPTIONAL(silent), NEW);
  CALL(store_with_codec, FIXED(store), WORDS("name"), BYTES(&passing, sizeof passing), NEW);
  CALL(store_with_locks_of, FIXED(store), FIXED(store), NEW);
  CALL(store_location, HANDLE(store), TEXT_OUT);
  CALL(store_get, HANDLE(store), WORDS(".zgroup"), N(1), N(2), NEW, OPTIONAL_OUT(1));
  CALL(store_put, HANDLE(store), WORDS("key"), STRING("bytes"));
  CALL(store_delete, HANDLE(store), WORDS("key"));
  CALL(store_keys, HANDLE(store), WORDS(""), NEW);
  CALL(store_list, HANDLE(store), WORDS(""), NEW, NEW);
  CALL(store_attributes, HANDLE(store), WORDS(""), WORDS("/text"), TEXT_OUT);
  CALL(store_attribute_text, HANDLE(store), WORDS(""), WORDS("/text"), TEXT_OUT);
  CALL(store_attribute_number, HANDLE(store), WORDS(""), WORDS("/number"), OUT(1));
  CALL(store_update_attributes, HANDLE(store), WORDS(""), WORDS("{}"));
  CALL(store_set_attribute_text, HANDLE(store), WORDS(""), WORDS("name"), WORDS("text"));
  CALL(store_delete_attribute, HANDLE(store), WORDS(""), WORDS("text"));
  CALL(store_create_group, FIXED(store), WORDS("new"), N(0));
  CALL(store_delete_node, FIXED(store), WORDS("b"));
  CALL(array_open, HANDLE(store), WORDS("a"), NEW);
  CALL(array_create, FIXED(store), WORDS("new"), WORDS("int16"), N(2), IN(3, 2), OPTIONAL_IN(2, 2),
       {.optional = true}, OPTIONAL_WORDS("{}"), NEW);
  CALL(array_create_from_json, FIXED(store), WORDS("new"), WORDS(NUMBERS), NEW);
}

static void view_calls(const zarrplan_array *array, const zarrplan_transform *whole) {
  const zarrplan_selector ellipsis[] = {{.kind = ZARRPLAN_SELECTOR_ELLIPSIS}};
  CALL(array_rank, HANDLE(array));
  CALL(array_shape, HANDLE(array), N(2), OUT(2));
  CALL(array_layout, HANDLE(array), NEW);
  CALL(array_transform, HANDLE(array), NEW);
  CALL(array_is_same, HANDLE(array), FIXED(array));
  CALL(array_dimension_names, HANDLE(array), NEW);
  CALL(array_select_text, HANDLE(array), WORDS("::-1"), N(0), NEW);
  CALL(array_select, HANDLE(array), N(1), BYTES(ellipsis, sizeof ellipsis), N(0), NEW);
  CALL(array_slice, HANDLE(array), N(2), IN(0, 0), IN(3, 2), OPTIONAL_IN(1, 1), NEW);
  CALL(array_with_transform, FIXED(array), HANDLE(whole), NEW);
  CALL(array_with_monitor, HANDLE(array), OPTIONAL(silent), NEW);
  CALL(array_resize, FIXED(array), N(2), IN(2, 2), NEW);
}

static void list_array_calls(void) {
  static char request[12];
  zarrplan_store *store;
  zarrplan_array *array, *other, *growing, *names;
  zarrplan_strings *strings;
  zarrplan_appender *appender;
  zarrplan_jobs *jobs, *writes;
  const zarrplan_transform *whole = identity(2, I64(3, 2));
  const zarrplan_target target = {.transform = whole};
  OK(zarrplan_store_from_host("the store", &forgetful, &store, &error));
  OK(zarrplan_array_open(store, "a", &array, &error));
  OK(zarrplan_array_open(store, "b", &other, &error));
  OK(zarrplan_array_open(store, "growing", &growing, &error));
  OK(zarrplan_array_open(store, "names", &names, &error));
  OK(zarrplan_array_read_strings(names, &strings, &error));
  OK(zarrplan_appender_create(growing, 0, &appender, &error));
  OK(zarrplan_array_read_jobs(array, NULL, 1, &target, request, 12, &jobs, &error));
  OK(zarrplan_array_write_jobs(array, NULL, 1, &target, request, 12, &writes, &error));
  zarrplan_array_free(growing);

  store_calls(store);
  view_calls(array, whole);
  const struct argument type = OPTIONAL_WORDS("int16"), targets = BYTES(&target, sizeof target);
  const struct argument cells = BYTES("the request", 12), none = {.optional = true};
  CALL(array_from_layout, FIXED(store), WORDS("a"), HANDLE(layout_of(NUMBERS)), none, NEW);
  CALL(array_create_like, FIXED(store), WORDS("new"), FIXED(array), N(2), OPTIONAL_IN(1, 1), none,
       NEW);
  CALL(array_read, HANDLE(array), type, ROOM(12), N(12));
  CALL(array_write, HANDLE(array), type, cells, N(12));
  CALL(array_read_targets, FIXED(array), type, N(1), targets, ROOM(12), N(12));
  CALL(array_write_targets, FIXED(array), type, N(1), targets, cells, N(12));
  CALL(array_read_jobs, FIXED(array), type, N(1), targets, ROOM(12), N(12), NEW);
  CALL(array_write_jobs, FIXED(array), type, N(1), targets, cells, N(12), NEW);
  CALL(jobs_count, HANDLE(jobs));
  CALL(jobs_key, HANDLE(writes), N(1), TEXT_OUT);
  CALL(jobs_run, HANDLE(jobs), N(1));
  CALL(array_read_strings, HANDLE(names), NEW);
  CALL(array_write_strings, HANDLE(names), N(6), IN(0, 1, 1, 2, 2, 3, 3), STRING("abc"));
  CALL(strings_count, HANDLE(strings));
  CALL(strings_offsets, HANDLE(strings));
  CALL(strings_data, HANDLE(strings));
  CALL(array_copy, HANDLE(array), FIXED(other), N(99), N(0), N(1));
  CALL(appender_create, FIXED(array), N(0), NEW);
  CALL(appender_write, FIXED(appender), N(3), type, cells, N(12));
  CALL(appender_flush, FIXED(appender));
}

#endif
