// A store, a codec, a monitor and threads of the host's own.

#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

// The host keeps its objects in a store of ours, and counts what happens.
struct host {
  zarrplan_store *objects;
  pthread_t caller;
  bool is_thread_safe;
  atomic_int gets, releases;
};

// What one call's callbacks are given.
struct call {
  const char *failing_key;
  int64_t cancel_at, done, total;
};

static zarrplan_status get(void *own, void *call, const char *key, int64_t offset, int64_t size,
                           zarrplan_reply *reply, zarrplan_error *out) {
  struct host *host = own;
  CHECK(host->is_thread_safe || pthread_equal(pthread_self(), host->caller));
  host->gets++;
  const char *failing_key = call ? ((struct call *)call)->failing_key : NULL;
  if (failing_key && !strcmp(key, failing_key)) {
    return strcpy(out->message, "the wire is cut"), ZARRPLAN_ERROR_IO;
  }
  zarrplan_strings *got;
  int64_t whole;
  zarrplan_status status = zarrplan_store_get(host->objects, key, offset, size, &got, &whole, out);
  if (status) return status;
  OK(zarrplan_reply_bytes(reply, zarrplan_strings_data(got), zarrplan_strings_offsets(got)[1]));
  zarrplan_strings_free(got);
  return zarrplan_reply_object(reply, whole, NULL);
}

static zarrplan_status put(void *own, void *call, const char *key, const void *bytes, size_t size,
                           zarrplan_error *out) {
  return (void)call, zarrplan_store_put(((struct host *)own)->objects, key, bytes, size, out);
}

static zarrplan_status remove_key(void *own, void *call, const char *key, zarrplan_error *out) {
  return (void)call, zarrplan_store_delete(((struct host *)own)->objects, key, out);
}

static zarrplan_status list(void *own, void *call, const char *prefix, zarrplan_reply *reply,
                            zarrplan_error *out) {
  (void)own, (void)call, (void)out;
  return zarrplan_reply_key(reply, *prefix ? "folder/inner" : "folder/");
}

static void release(void *own) { ((struct host *)own)->releases++; }

// It is its own inverse, and replies a byte at a time.
static zarrplan_status invert(void *own, void *call, const char *configuration, const void *bytes,
                              size_t size, int64_t decoded_size, zarrplan_reply *reply,
                              zarrplan_error *out) {
  (void)own, (void)call, (void)out;
  CHECK(strstr(configuration, "42") && (decoded_size == -1 || decoded_size == 2));
  for (size_t i = 0; i < size; i++) {
    zarrplan_reply_bytes(reply, &(unsigned char){~((const unsigned char *)bytes)[i]}, 1);
  }
  return ZARRPLAN_OK;
}

static int32_t progress(void *own, int64_t done, int64_t total) {
  struct call *call = own;
  CHECK(done >= call->done);
  call->done = done, call->total = total;
  return done >= call->cancel_at;
}

static zarrplan_status read_with(const zarrplan_array *array, struct call *call, char cells[8]) {
  zarrplan_array *watched;
  OK(zarrplan_array_with_monitor(array, &(zarrplan_monitor){progress, call}, &watched, &error));
  const zarrplan_status status = zarrplan_array_read(watched, NULL, cells, 8, &error);
  zarrplan_array_free(watched);
  return status;
}

static zarrplan_jobs *jobs;
static atomic_int next_job;

static void *run_jobs(void *unused) {
  for (int job; (job = next_job++) < zarrplan_jobs_count(jobs);) {
    OK(zarrplan_jobs_run(jobs, job, &error));
  }
  return unused;
}

static void run_on_two_threads(void) {
  pthread_t other;
  next_job = 0;
  CHECK(zarrplan_jobs_count(jobs) == 4 && !pthread_create(&other, NULL, run_jobs, NULL));
  run_jobs(NULL);
  CHECK(!pthread_join(other, NULL));
  FAILS(OUT_OF_BOUNDS, zarrplan_jobs_run(jobs, 4, &error));
  zarrplan_jobs_free(jobs);
}

static void own_threads(const zarrplan_array *array) {
  char cells[8];
  zarrplan_transform *backwards = selected(1, I64(8), "::-1");
  const zarrplan_target target = {.transform = backwards};
  OK(zarrplan_array_write_jobs(array, NULL, 1, &target, "12345678", 8, &jobs, &error));
  OK(zarrplan_jobs_key(jobs, 3, cells, sizeof cells, NULL, &error));
  CHECK(!strcmp(cells, "3"));
  run_on_two_threads();
  OK(zarrplan_array_read_jobs(array, NULL, 1, &target, cells, 8, &jobs, &error));
  run_on_two_threads();
  CHECK(!memcmp(cells, "12345678", 8));
  zarrplan_transform_free(backwards);
}

static const char METADATA[] =
    "{\"zarr_format\": 2, \"shape\": [8], \"chunks\": [2], \"order\": \"C\", \"dtype\": \"|u1\", "
    "\"fill_value\": 0, \"compressor\": {\"id\": \"invert\", \"option\": 42}}";

static void hosted(bool is_thread_safe) {
  struct host host = {.caller = pthread_self(), .is_thread_safe = is_thread_safe};
  const uint32_t flags = is_thread_safe ? ZARRPLAN_HOST_THREAD_SAFE : 0;
  const zarrplan_host_store callbacks = {get, put, remove_key, list, release, &host, flags, 3};
  const zarrplan_host_codec codec = {invert, invert, release, &host, flags};
  const zarrplan_setting limit = {ZARRPLAN_SETTING_MAX_BUFFER, 1};
  zarrplan_store *plain, *store, *limited, *cancelled;
  zarrplan_array *array, *other;
  zarrplan_strings *got;
  zarrplan_layout *layout;
  OK(zarrplan_store_memory(&host.objects, &error));
  OK(zarrplan_store_from_host("mine", &callbacks, &plain, &error));
  OK(zarrplan_store_put(plain, ".zarray", TEXT(METADATA), &error));
  FAILS(UNSUPPORTED, zarrplan_array_open(plain, "", &array, &error));
  CHECK(strstr(error.message, "mine: ") && strstr(error.message, "invert"));
  OK(zarrplan_store_with_codec(plain, "invert", &codec, &store, &error));
  OK(zarrplan_array_open(store, "", &array, &error));
  OK(zarrplan_store_keys(store, "", &got, &error));
  CHECK(zarrplan_strings_count(got) == 1 && !memcmp(zarrplan_strings_data(got), "folder/inner", 12));
  zarrplan_strings_free(got);

  char cells[8];
  struct call whole = {.cancel_at = 99}, impatient = {.cancel_at = 0};
  struct call failing = {.failing_key = "2", .cancel_at = 99};
  OK(zarrplan_array_write(array, NULL, "ab\0\0efgh", 8, &error));
  OK(zarrplan_store_get(host.objects, "0", 0, -1, &got, NULL, &error));
  CHECK(!memcmp(zarrplan_strings_data(got), "\x9e\x9d", 2));
  zarrplan_strings_free(got);
  OK(read_with(array, &whole, cells));
  CHECK(!memcmp(cells, "ab\0\0efgh", 8) && whole.done == 4 && whole.total == 4);
  FAILS(CANCELLED, read_with(array, &impatient, cells));
  FAILS(IO, read_with(array, &failing, cells));
  CHECK(!strcmp(error.message, "mine/2: the wire is cut"));
  OK(zarrplan_store_with_monitor(store, &(zarrplan_monitor){progress, &impatient}, &cancelled, &error));
  FAILS(CANCELLED, zarrplan_array_open(cancelled, "", &other, &error));

  // An array that is opened from its layout fetches nothing, and has the settings of its handle.
  host.gets = 0;
  OK(zarrplan_array_layout(array, &layout, &error));
  OK(zarrplan_store_with_settings(store, 1, &limit, &limited, &error));
  OK(zarrplan_array_from_layout(limited, "", layout, NULL, &other, &error));
  CHECK(host.gets == 0);
  FAILS(LIMIT, zarrplan_array_write(other, NULL, "abcdefgh", 8, &error));

  if (is_thread_safe) own_threads(array);
  zarrplan_store_free(plain), zarrplan_store_free(store), zarrplan_store_free(limited);
  zarrplan_store_free(cancelled), zarrplan_array_free(other), zarrplan_layout_free(layout);
  CHECK(host.releases == 0);
  zarrplan_array_free(array);
  CHECK(host.releases == 2);
  zarrplan_store_free(host.objects);
}

static void sharing_locks(void) {
  zarrplan_store *first, *second, *joined;
  zarrplan_array *own, *apart, *together;
  char location[32];
  OK(zarrplan_store_memory(&first, &error));
  OK(zarrplan_store_memory(&second, &error));
  OK(zarrplan_store_with_locks_of(second, first, &joined, &error));
  OK(zarrplan_store_location(joined, location, sizeof location, NULL, &error));
  CHECK(!strcmp(location, "the memory store"));
  OK(zarrplan_array_create(first, "", "int8", 1, I64(1), NULL, NULL, NULL, &own, &error));
  OK(zarrplan_array_create(second, "", "int8", 1, I64(1), NULL, NULL, NULL, &apart, &error));
  OK(zarrplan_array_open(joined, "", &together, &error));
  CHECK(zarrplan_array_is_same(own, together) && !zarrplan_array_is_same(own, apart));
  zarrplan_store_free(first), zarrplan_store_free(second), zarrplan_store_free(joined);
  zarrplan_array_free(own), zarrplan_array_free(apart), zarrplan_array_free(together);
}

int main(void) {
  sharing_locks();
  hosted(false);
  hosted(true);
}
