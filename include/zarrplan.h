// zarrplan: reads and writes Zarr arrays, or only plans the work.
// SPDX-License-Identifier: MIT OR Apache-2.0
// Generated from src/ffi by `make header`. Do not edit.
//
// There are three layers, in this order. Use the first that suits you.
//
// 1. Arrays do everything. A read is four calls, and the _free of each handle:
//
//      zarrplan_store_open("weather.zarr", 0, NULL, &store, &error);
//      zarrplan_array_open(store, "temperature", &array, &error);
//      zarrplan_array_select_text(array, "0, ::2, [3, 5]", 0, &view, &error);
//      zarrplan_array_read(view, "float64", cells, sizeof cells, &error);
//
// 2. Transfers, from the section "Array metadata" on, are for a "host": a program with its own
//    storage and codecs. Writing starts at zarrplan_write_create, and a read takes these calls:
//
//      zarrplan_layout_from_json    opens an array from its metadata
//      zarrplan_layout_codec        names a codec that the host must run
//      zarrplan_layout_transform    gives the whole array, to select from
//      zarrplan_transform_select    selects (or _select_text, or _slice)
//      zarrplan_read_create         plans the read
//      zarrplan_read_request_size   says how large its result is
//      zarrplan_read_step_count     counts its steps
//      zarrplan_read_step           says what to fetch or decode
//      zarrplan_read_key            says of which object
//      zarrplan_read_advance        takes those bytes, moves the cells, and may give more steps
//
// 3. The planner, from the section "Transforms" on, says which chunks a selection touches, which
//    cells of each, and where they land: transform and grid -> partition -> copier.
//
// A "cell" is one element of an array. The "request" is the result of a selection, and "storage" is
// the chunked array. A "position" is a request cell's distance from the request's origin. A "row"
// of a partition is one touched chunk. A chunk's "codec shape" is its declared shape, and its "data
// shape" is that clipped to the array.
//
// These conventions hold for every function, but for the exceptions that follow them:
//
// - Parameters are receiver, inputs, outputs, error. A call that can fail returns a status, and on
//   failure fills *error unless that is NULL. Then a handle output is NULL and nothing else has
//   changed. A call that returns no status accepts a NULL handle and answers 0.
// - The caller owns each handle that it is given, and frees it once with the matching _free.
//   Handles are immutable and keep what they need alive, so they can be freed in any order, used
//   from any number of threads at once, and used in a forked child.
// - No pointer of the caller's is kept after a call. There are no callbacks, threads, logs,
//   environment variables or last-error state.
// - A pointer is valid and aligned for the length that goes with it, and may be NULL when that is 0.
//   An array "by axis" has `rank` values; a `rank` that is not the handle's is SHAPE_MISMATCH.
//   Outputs may be uninitialised, and overlap neither the inputs nor each other.
// - Text inputs are UTF-8 and need no NUL. Text results work as snprintf does: *length (optional) is
//   the whole length without the NUL, and the text was cut if *length >= capacity.
// - An allocation whose size follows the input fails as OUT_OF_MEMORY. A small one, bounded by the
//   rank (a few kilobytes, or tens at the highest ranks), aborts the process if it fails.
// - A call needs up to 96 KiB of stack, or 256 KiB if shards or records nest more than two deep.
// - Limits, refused as LIMIT: rank 64; 2^32 - 1 entries in an index array, an index table or a
//   borrowed column; 256 MiB of JSON, nested at most 128 deep; 16 MiB of selection text; 64 codecs
//   in a list.
// - Structs and constants are frozen. Later releases only add functions and constants, and those may
//   be new statuses and new kinds. Take any status but OK as a failure, and refuse a kind that you
//   do not know.
//
// The calls of the first layer, which a build with -DZARRPLAN_ARRAYS=OFF lacks, depart from them:
//
// - Their text inputs end with a NUL, and have no length.
// - They do I/O, wait for locks and start threads, none of which outlives its call. A forked child
//   can use a store only if no call on it was running at the fork. HTTP reads the usual environment
//   variables for proxies and certificates, and a copy may use the system's temporary folder.
// - A read that fails may have filled part of the buffer. A write that the store fails, or that is
//   cancelled, may have replaced some objects and not others.
// - A monitor, and a store or a codec of the host's, are called back, and their contexts are kept
//   for as long as a handle needs them. Jobs keep the pointer to their buffer.
// - An appender changes, so one thread uses it at a time, and a forked child can only free it.

#ifndef ZARRPLAN_H
#define ZARRPLAN_H

#include <stddef.h>
#include <stdint.h>

#define ZARRPLAN_VERSION_MAJOR 0
#define ZARRPLAN_VERSION_MINOR 2
#define ZARRPLAN_VERSION_PATCH 0
#define ZARRPLAN_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// ==== Handles ====================================================================================

// Where arrays and groups are kept. Handles that are made from one another share their locks and their
// cache, and each has its own settings, codecs and monitor.
typedef struct zarrplan_store zarrplan_store;

// A stored array, or a view of one. Making a view reads nothing.
typedef struct zarrplan_array zarrplan_array;

// A list of strings, as in Arrow's large strings: string i is the bytes from `data + offsets[i]` up to
// `data + offsets[i + 1]`, and `offsets[0]` is 0. They do not end with a NUL.
typedef struct zarrplan_strings zarrplan_strings;

// A read or a write that is planned and checked, as a job for each stored object. The host runs each, in any
// order and on any threads, in place of ours. The request buffer must stay valid until they have run.
typedef struct zarrplan_jobs zarrplan_jobs;

// Grows a stored array along one axis. It encodes each chunk once and writes each shard once, however small the
// blocks are. The shape is stored after the cells, so a reader never sees cells that are not there.
//
// Unlike other handles it changes, so one thread uses it at a time. In a forked child it can only be freed.
typedef struct zarrplan_appender zarrplan_appender;

// Takes a callback's answer. It is valid only during that callback, and is not freed.
typedef struct zarrplan_reply zarrplan_reply;

// What an array's metadata says: its grid, keys, chunk order, shards, items and codecs. The
// caller owns a layout until zarrplan_layout_free; any threads may share it.
typedef struct zarrplan_layout zarrplan_layout;

// A list of steps, each a fetch or a decode for the host to do. Advancing a step copies what it
// can and may give a handle to further steps. The caller owns a read until zarrplan_read_free; any
// threads may share it, and may advance different steps into one request buffer at once.
typedef struct zarrplan_read zarrplan_read;

// A list of the parts that a write changes: stored objects, or what is inside one shard. The caller
// owns a write until zarrplan_write_free; any threads may share it.
typedef struct zarrplan_write zarrplan_write;

// A view of an array: a request domain, and for each storage axis a map from a request cell to its
// coordinate there. The caller owns a transform until zarrplan_transform_free; any threads may
// share it.
typedef struct zarrplan_transform zarrplan_transform;

// How an array is cut into chunks. On each axis they have one size (fixed) or a list of edges
// (varying). Edges may reach past the array, so an axis's edges can outnumber its chunks that hold
// data. The caller owns a grid until zarrplan_grid_free; any threads may share it.
typedef struct zarrplan_grid zarrplan_grid;

// The chunks that a request touches, a row for each. Storage axes that read a common request axis
// share a table, and a row is one row of each table, numbered in row-major order over the tables.
// The caller owns a partition until zarrplan_partition_free; any threads may share it, and may
// race to borrow its columns.
typedef struct zarrplan_partition zarrplan_partition;

// A transform and a grid, not yet resolved. The caller owns a plan until zarrplan_plan_free; any
// threads may share it, and may race for its partition.
typedef struct zarrplan_plan zarrplan_plan;

// One row of a partition as a chunk and two transforms, as TensorStore and zarr-indexing give it.
// The caller owns a projection until zarrplan_projection_free; any threads may share it.
typedef struct zarrplan_projection zarrplan_projection;

// A partition bound to an item size and two memory layouts. The caller owns a copier until
// zarrplan_copier_free; any threads may share it, and may gather or fill different rows into one
// request buffer at once. A copy writes only the row's cells, and allocates nothing. A gather or a
// scatter may load, and then drop, the bytes that lie between those cells in its source.
typedef struct zarrplan_copier zarrplan_copier;

// One row of a partition, seen as a shard. Byte ranges refer to the shard after any codec that
// follows the sharding codec is undone. The caller owns a shard until zarrplan_shard_free; any
// threads may share it.
typedef struct zarrplan_shard zarrplan_shard;

struct zarrplan_error;
struct zarrplan_run;
struct zarrplan_extension;
struct zarrplan_table;
struct zarrplan_column;
struct zarrplan_options;
struct zarrplan_target;
struct zarrplan_step;
struct zarrplan_chunk_buffer;
struct zarrplan_selector;
struct zarrplan_map;
struct zarrplan_part;
struct zarrplan_segment;
struct zarrplan_monitor;
struct zarrplan_host_codec;
struct zarrplan_host_store;
struct zarrplan_setting;

// ==== Statuses and the version ===================================================================

// The most axes that a grid, a request or an index array can have.
#define ZARRPLAN_MAX_RANK 64

// ZARRPLAN_OK, or one of the ZARRPLAN_ERROR_ constants. A later release may add more.
typedef int32_t zarrplan_status;

// Why a call failed. The caller owns it, and it is written only on failure.
typedef struct zarrplan_error {
  zarrplan_status status;
  // The axis at fault, or -1: the selected transform's request axis when selecting, and the
  // storage axis when partitioning.
  int32_t axis;
  // For OUT_OF_BOUNDS, the value as given (saturated) and the valid range [lower, upper), so
  // that a binding can word its own message; otherwise 0. A range blames its first bad end.
  int64_t value;
  int64_t lower;
  int64_t upper;
  // UTF-8, NUL-terminated, and cut at a character boundary.
  char message[480];
} zarrplan_error;

#define ZARRPLAN_OK 0

// NULL, an unknown constant, a bad grid or a short buffer.
#define ZARRPLAN_ERROR_INVALID_ARGUMENT 1

// An index, row or table that does not exist.
#define ZARRPLAN_ERROR_OUT_OF_BOUNDS 2

// Ranks, broadcast shapes or a mask's shape disagree.
#define ZARRPLAN_ERROR_SHAPE_MISMATCH 3

// The exact result does not fit its integer type.
#define ZARRPLAN_ERROR_OVERFLOW 4

// Past a documented limit.
#define ZARRPLAN_ERROR_LIMIT 5

#define ZARRPLAN_ERROR_OUT_OF_MEMORY 6

// Malformed metadata, JSON or selection text, or damaged stored bytes.
#define ZARRPLAN_ERROR_PARSE 7

// Well formed, but an extension that is not implemented.
#define ZARRPLAN_ERROR_UNSUPPORTED 8

// A caught panic or a failed self-check: always a bug in the library.
#define ZARRPLAN_ERROR_INTERNAL 9

// The store failed.
#define ZARRPLAN_ERROR_IO 10

// There is no such array, group, attribute or object.
#define ZARRPLAN_ERROR_NOT_FOUND 11

// An array, a group or an appender is already there.
#define ZARRPLAN_ERROR_EXISTS 12

// A monitor asked for the call to stop.
#define ZARRPLAN_ERROR_CANCELLED 13

// The library's version, as "major.minor.patch", in static storage. It serves any program whose
// header has the same major number and is no newer.
const char *zarrplan_version(void);

// The name of a status, such as "OUT_OF_BOUNDS", or "UNKNOWN", in static storage.
const char *zarrplan_status_name(zarrplan_status status);

// ==== Stores =====================================================================================

// The most threads that compute for one call, the caller's included. The default, 0, stands for the
// processors that the process may use.
#define ZARRPLAN_SETTING_THREADS 1

// The bytes of shard indexes and decoded chunks to keep, for all the store's arrays together. The default
// is 64 MiB, and 0 keeps nothing.
#define ZARRPLAN_SETTING_CACHE_SIZE 2

// With 0, a write to a folder does not wait for the disk.
#define ZARRPLAN_SETTING_SYNC 3

// With 1, only this handle and those made from it change the store, so cached data is not checked.
#define ZARRPLAN_SETTING_UNCHANGING 4

// The bytes of the largest chunk, index or decoded shard. The default is 4 GiB.
#define ZARRPLAN_SETTING_MAX_BUFFER 5

// Byte ranges of one object that are no further apart are fetched as one. By default the store chooses.
#define ZARRPLAN_SETTING_MAX_GAP 6

// The size up to which fetches are merged. By default the store chooses.
#define ZARRPLAN_SETTING_MAX_FETCH 7

// With 1, a chunk that holds only the fill value is stored rather than left out.
#define ZARRPLAN_SETTING_STORE_FILL 8

// Who is told of a call's progress.
typedef struct zarrplan_monitor {
  // Called on the calling thread as work gets done, and at least every 50 ms while that thread waits. Any
  // answer but 0 cancels. `done` never falls, and equals `total` at the end of a read, write or copy that
  // succeeds. It may be NULL.
  int32_t (*progress)(void *context, int64_t done, int64_t total);
  // The host's stores and codecs are given it too, as `call`.
  void *context;
} zarrplan_monitor;

// One of the ZARRPLAN_SETTING_ constants, and its value.
typedef struct zarrplan_setting {
  int32_t name;
  int64_t value;
} zarrplan_setting;

// Opens a folder, which the first write makes if need be; a zip file; or an http or https URL.
zarrplan_status zarrplan_store_open(const char *location,
                                    size_t count,
                                    const struct zarrplan_setting *settings,
                                    struct zarrplan_store **out,
                                    struct zarrplan_error *error);

// A new, empty store in memory.
zarrplan_status zarrplan_store_memory(struct zarrplan_store **out, struct zarrplan_error *error);

void zarrplan_store_free(struct zarrplan_store *store);

// What messages call the store. A URL is without its query string, which may hold a secret.
zarrplan_status zarrplan_store_location(const struct zarrplan_store *store,
                                        char *buffer,
                                        size_t capacity,
                                        size_t *length,
                                        struct zarrplan_error *error);

// The same store, with some of its settings changed.
zarrplan_status zarrplan_store_with_settings(const struct zarrplan_store *store,
                                             size_t count,
                                             const struct zarrplan_setting *settings,
                                             struct zarrplan_store **out,
                                             struct zarrplan_error *error);

// The same store, whose every call reports to the monitor; NULL means none. What is opened or made from it
// inherits that.
zarrplan_status zarrplan_store_with_monitor(const struct zarrplan_store *store,
                                            const struct zarrplan_monitor *monitor,
                                            struct zarrplan_store **out,
                                            struct zarrplan_error *error);

// Gets as much of a range as an object has, as a list of one string. An offset of 0 and a size of -1 mean
// the whole object, and an offset of `-size` means its last bytes. *object_size (optional) is the whole object's,
// or -1 if the store does not tell. An object that is not stored is NOT_FOUND.
zarrplan_status zarrplan_store_get(const struct zarrplan_store *store,
                                   const char *key,
                                   int64_t offset,
                                   int64_t size,
                                   struct zarrplan_strings **out,
                                   int64_t *object_size,
                                   struct zarrplan_error *error);

// Replaces an object, wholly or not at all.
zarrplan_status zarrplan_store_put(const struct zarrplan_store *store,
                                   const char *key,
                                   const void *bytes,
                                   size_t size,
                                   struct zarrplan_error *error);

// Removes an object. It is no error if there is none.
zarrplan_status zarrplan_store_delete(const struct zarrplan_store *store,
                                      const char *key,
                                      struct zarrplan_error *error);

// The keys of all objects under a path, at any depth, sorted by their bytes. A store that cannot list is
// UNSUPPORTED.
zarrplan_status zarrplan_store_keys(const struct zarrplan_store *store,
                                    const char *path,
                                    struct zarrplan_strings **out,
                                    struct zarrplan_error *error);

// ==== Arrays =====================================================================================

// Opens the array at a path inside a store, such as "0" or "obs/age". "" is the store's root. A missing array
// is NOT_FOUND, a group is INVALID_ARGUMENT, and an unknown codec is UNSUPPORTED.
zarrplan_status zarrplan_array_open(const struct zarrplan_store *store,
                                    const char *path,
                                    struct zarrplan_array **out,
                                    struct zarrplan_error *error);

// Opens an array from metadata in hand, and reads nothing. Options that are not NULL replace the layout's own
// and the store's limits on fetches, and can describe a data type that only the host knows.
zarrplan_status zarrplan_array_from_layout(const struct zarrplan_store *store,
                                           const char *path,
                                           const struct zarrplan_layout *layout,
                                           const struct zarrplan_options *options,
                                           struct zarrplan_array **out,
                                           struct zarrplan_error *error);

void zarrplan_array_free(struct zarrplan_array *array);

// The view's rank.
size_t zarrplan_array_rank(const struct zarrplan_array *array);

// The view's shape.
zarrplan_status zarrplan_array_shape(const struct zarrplan_array *array,
                                     size_t rank,
                                     int64_t *shape,
                                     struct zarrplan_error *error);

// A new handle to the stored array's layout, which gives its data type, chunks and codecs.
zarrplan_status zarrplan_array_layout(const struct zarrplan_array *array,
                                      struct zarrplan_layout **out,
                                      struct zarrplan_error *error);

// A new handle to the transform from the view's cells to the stored array's.
zarrplan_status zarrplan_array_transform(const struct zarrplan_array *array,
                                         struct zarrplan_transform **out,
                                         struct zarrplan_error *error);

// 1 if both are views of one stored array, and otherwise 0. For folders that is so by whatever path they were
// opened. For other stores it is known only if their handles were made from one another.
int32_t zarrplan_array_is_same(const struct zarrplan_array *array,
                               const struct zarrplan_array *other);

// Selects from this view, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None". `flags` is 0 for NumPy's
// rules, or as for zarrplan_transform_select.
zarrplan_status zarrplan_array_select_text(const struct zarrplan_array *array,
                                           const char *text,
                                           uint32_t flags,
                                           struct zarrplan_array **out,
                                           struct zarrplan_error *error);

// Selects from this view, as zarrplan_transform_select does.
zarrplan_status zarrplan_array_select(const struct zarrplan_array *array,
                                      size_t count,
                                      const struct zarrplan_selector *selectors,
                                      uint32_t flags,
                                      struct zarrplan_array **out,
                                      struct zarrplan_error *error);

// A hyperslab of this view, as zarrplan_transform_slice takes it.
zarrplan_status zarrplan_array_slice(const struct zarrplan_array *array,
                                     size_t rank,
                                     const int64_t *start,
                                     const int64_t *count,
                                     const int64_t *step,
                                     struct zarrplan_array **out,
                                     struct zarrplan_error *error);

// Any view of the stored array, in place of this one.
zarrplan_status zarrplan_array_with_transform(const struct zarrplan_array *array,
                                              const struct zarrplan_transform *transform,
                                              struct zarrplan_array **out,
                                              struct zarrplan_error *error);

// The same view, whose every call reports to the monitor; NULL means none. What is made from it inherits that.
zarrplan_status zarrplan_array_with_monitor(const struct zarrplan_array *array,
                                            const struct zarrplan_monitor *monitor,
                                            struct zarrplan_array **out,
                                            struct zarrplan_error *error);

// Reads all the view's cells, in C order, into exactly `size` bytes; any other size is SHAPE_MISMATCH.
//
// `data_type` names the buffer's items as Zarr v3 does, such as "float64". NULL means the array's own. Numbers
// are converted: a float type takes the nearest value, and any value that the new type cannot hold is OVERFLOW.
zarrplan_status zarrplan_array_read(const struct zarrplan_array *array,
                                    const char *data_type,
                                    void *cells,
                                    size_t size,
                                    struct zarrplan_error *error);

// The reverse of zarrplan_array_read. A write that fails for its arguments or its values has stored nothing. One
// that the store fails, or that is cancelled, has replaced some objects and not others.
zarrplan_status zarrplan_array_write(const struct zarrplan_array *array,
                                     const char *data_type,
                                     const void *cells,
                                     size_t size,
                                     struct zarrplan_error *error);

// Reads any number of transforms of the stored array, with any strides, into one buffer. Each object is visited
// once, and each chunk is decoded once. The targets must not overlap in the buffer.
zarrplan_status zarrplan_array_read_targets(const struct zarrplan_array *array,
                                            const char *data_type,
                                            size_t count,
                                            const struct zarrplan_target *targets,
                                            void *request,
                                            size_t request_size,
                                            struct zarrplan_error *error);

// The reverse of zarrplan_array_read_targets. Where targets name one cell, the later wins.
zarrplan_status zarrplan_array_write_targets(const struct zarrplan_array *array,
                                             const char *data_type,
                                             size_t count,
                                             const struct zarrplan_target *targets,
                                             const void *request,
                                             size_t request_size,
                                             struct zarrplan_error *error);

// Reads all the view's cells, in C order, from an array of strings or bytes of varying or of fixed length. Text
// comes as UTF-8, and strings of fixed length lose their trailing NULs.
zarrplan_status zarrplan_array_read_strings(const struct zarrplan_array *array,
                                            struct zarrplan_strings **out,
                                            struct zarrplan_error *error);

// Writes a string to each of the view's `count` cells, from `count + 1` offsets as zarrplan_strings has them. Text
// that is not UTF-8 is INVALID_ARGUMENT, and a string that is too long for a fixed length is OVERFLOW.
zarrplan_status zarrplan_array_write_strings(const struct zarrplan_array *array,
                                             size_t count,
                                             const int64_t *offsets,
                                             const char *data,
                                             size_t data_size,
                                             struct zarrplan_error *error);

void zarrplan_strings_free(struct zarrplan_strings *strings);

size_t zarrplan_strings_count(const struct zarrplan_strings *strings);

// There is one more than there are strings. They stay valid until the handle is freed.
const int64_t *zarrplan_strings_offsets(const struct zarrplan_strings *strings);

// It is NULL if there are no bytes, and otherwise stays valid until the handle is freed.
const char *zarrplan_strings_data(const struct zarrplan_strings *strings);

// Plans what zarrplan_array_read_targets does.
zarrplan_status zarrplan_array_read_jobs(const struct zarrplan_array *array,
                                         const char *data_type,
                                         size_t count,
                                         const struct zarrplan_target *targets,
                                         void *request,
                                         size_t request_size,
                                         struct zarrplan_jobs **out,
                                         struct zarrplan_error *error);

// Plans what zarrplan_array_write_targets does.
zarrplan_status zarrplan_array_write_jobs(const struct zarrplan_array *array,
                                          const char *data_type,
                                          size_t count,
                                          const struct zarrplan_target *targets,
                                          const void *request,
                                          size_t request_size,
                                          struct zarrplan_jobs **out,
                                          struct zarrplan_error *error);

void zarrplan_jobs_free(struct zarrplan_jobs *jobs);

int64_t zarrplan_jobs_count(const struct zarrplan_jobs *jobs);

// The key, relative to the array, of the object that a job of a write replaces. The jobs of a read are
// INVALID_ARGUMENT.
zarrplan_status zarrplan_jobs_key(const struct zarrplan_jobs *jobs,
                                  int64_t job,
                                  char *buffer,
                                  size_t capacity,
                                  size_t *length,
                                  struct zarrplan_error *error);

// Does one job, all on this thread. It reports to the array's monitor as a call of its own. A job may be run
// again, but not on two threads at once.
zarrplan_status zarrplan_jobs_run(const struct zarrplan_jobs *jobs,
                                  int64_t job,
                                  struct zarrplan_error *error);

// ==== Groups, attributes, and making arrays ======================================================

// The names of the arrays and of the groups directly inside a group, each sorted by their bytes. A store
// that cannot list its keys, as over HTTP, needs consolidated metadata, and is otherwise UNSUPPORTED.
zarrplan_status zarrplan_store_list(const struct zarrplan_store *store,
                                    const char *path,
                                    struct zarrplan_strings **arrays,
                                    struct zarrplan_strings **groups,
                                    struct zarrplan_error *error);

// The JSON text, as it is stored, at a JSON Pointer such as "/units" in an array's or a group's attributes.
// "" gives all of them, and a pointer that leads nowhere is NOT_FOUND.
zarrplan_status zarrplan_store_attributes(const struct zarrplan_store *store,
                                          const char *path,
                                          const char *pointer,
                                          char *buffer,
                                          size_t capacity,
                                          size_t *length,
                                          struct zarrplan_error *error);

// The nearest double to the number at a JSON Pointer in the attributes. NaN, Infinity and -Infinity count
// with or without quotes, and any other value is INVALID_ARGUMENT.
zarrplan_status zarrplan_store_attribute_number(const struct zarrplan_store *store,
                                                const char *path,
                                                const char *pointer,
                                                double *out,
                                                struct zarrplan_error *error);

// The string at a JSON Pointer in the attributes, as UTF-8 without its quotes and escapes. Any other value
// is INVALID_ARGUMENT.
zarrplan_status zarrplan_store_attribute_text(const struct zarrplan_store *store,
                                              const char *path,
                                              const char *pointer,
                                              char *buffer,
                                              size_t capacity,
                                              size_t *length,
                                              struct zarrplan_error *error);

// Sets each member of a JSON object as an attribute, and keeps the others as they are written. A bare NaN or
// Infinity is PARSE for a v3 array, which TensorStore could no longer open.
zarrplan_status zarrplan_store_update_attributes(const struct zarrplan_store *store,
                                                 const char *path,
                                                 const char *json,
                                                 struct zarrplan_error *error);

// Sets the attribute `name` to a string. Both are plain UTF-8, and need no escapes.
zarrplan_status zarrplan_store_set_attribute_text(const struct zarrplan_store *store,
                                                  const char *path,
                                                  const char *name,
                                                  const char *text,
                                                  struct zarrplan_error *error);

// Removes the attribute `name`. It is NOT_FOUND if there is none.
zarrplan_status zarrplan_store_delete_attribute(const struct zarrplan_store *store,
                                                const char *path,
                                                const char *name,
                                                struct zarrplan_error *error);

// The name of each axis of the stored array, which is empty where it has none.
zarrplan_status zarrplan_array_dimension_names(const struct zarrplan_array *array,
                                               struct zarrplan_strings **out,
                                               struct zarrplan_error *error);

// Makes a group, and any that are missing above it. `format` is 2 or 3; or 0 for that of the nearest group
// above, and otherwise 3. Nothing is overwritten: that is EXISTS. A path inside an array, or inside a group
// of the other format, is INVALID_ARGUMENT.
zarrplan_status zarrplan_store_create_group(const struct zarrplan_store *store,
                                            const char *path,
                                            int32_t format,
                                            struct zarrplan_error *error);

// Makes an array, as zarrplan_store_create_group makes a group with the format 0.
//
// `data_type` is a Zarr v3 name such as "float32", "string" or "bytes"; a NumPy type string such as `<U8` or
// `<M8[s]`; or the JSON of a v3 data type that has a configuration. A NULL chunk_shape is chosen, and a NULL
// shard_shape means no shards. `members` is NULL, or a JSON object with any of fill_value, codecs (those of
// an innermost chunk), dimension_names and attributes. Shards and codecs need v3. Whatever zarr-python or
// TensorStore would refuse is PARSE.
zarrplan_status zarrplan_array_create(const struct zarrplan_store *store,
                                      const char *path,
                                      const char *data_type,
                                      size_t rank,
                                      const int64_t *shape,
                                      const int64_t *chunk_shape,
                                      const int64_t *shard_shape,
                                      const char *members,
                                      struct zarrplan_array **out,
                                      struct zarrplan_error *error);

// zarrplan_array_create for an array to copy a view into. It has the view's shape, and the stored array's data
// type, fill value, attributes and dimension names. It has its format too, unless shards or a group above need
// another.
zarrplan_status zarrplan_array_create_like(const struct zarrplan_store *store,
                                           const char *path,
                                           const struct zarrplan_array *view,
                                           size_t rank,
                                           const int64_t *chunk_shape,
                                           const int64_t *shard_shape,
                                           struct zarrplan_array **out,
                                           struct zarrplan_error *error);

// zarrplan_array_create from the whole text of a zarr.json or a .zarray. Options that it leaves out are
// written with their defaults.
zarrplan_status zarrplan_array_create_from_json(const struct zarrplan_store *store,
                                                const char *path,
                                                const char *json,
                                                struct zarrplan_array **out,
                                                struct zarrplan_error *error);

// Changes the stored array's shape, and gives a new handle to all of it. The cells that are cut off are
// erased, so growing again shows the fill value. It is EXISTS while the array has an appender. A call that is
// cut short leaves the old shape, with some of those cells erased.
zarrplan_status zarrplan_array_resize(const struct zarrplan_array *array,
                                      size_t rank,
                                      const int64_t *shape,
                                      struct zarrplan_array **out,
                                      struct zarrplan_error *error);

// Deletes an array or a group, with everything inside it. A link is removed, and never followed. A path that
// is neither is NOT_FOUND, and is left as it is. It is EXISTS if an appender is at work inside. If the call
// is cut short, the node is whole or gone, and calling again finishes it.
zarrplan_status zarrplan_store_delete_node(const struct zarrplan_store *store,
                                           const char *path,
                                           struct zarrplan_error *error);

// ==== Copying and appending ======================================================================

// Copies a view into one of the same shape, of another stored array. It rechunks, recompresses and converts,
// decodes each chunk of the source once, and writes each object of the target once.
//
// It holds at most `memory` bytes and 32 MiB more; too few for the chunks are INVALID_ARGUMENT, with the least
// that would do. Where the two grids cross, the cells go through a temporary file. Of `parts` processes, each
// passes its own `part`, from 0, and they write different objects. It reports to the source's monitor. A copy
// that fails can be run again.
zarrplan_status zarrplan_array_copy(const struct zarrplan_array *source,
                                    const struct zarrplan_array *target,
                                    int64_t memory,
                                    int64_t part,
                                    int64_t parts,
                                    struct zarrplan_error *error);

// Starts from the shape that is stored now. While the appender lives, a second one and a resize are EXISTS. It
// reports to the array's monitor.
zarrplan_status zarrplan_appender_create(const struct zarrplan_array *array,
                                         size_t axis,
                                         struct zarrplan_appender **out,
                                         struct zarrplan_error *error);

// Appends a block in C order, of the array's shape but for the axis, on which it has `count` cells. If its size
// or its values are refused, nothing is appended. If the store fails or the call is cancelled, the array keeps the
// shape that was last stored, and all later calls fail.
zarrplan_status zarrplan_appender_write(struct zarrplan_appender *appender,
                                        int64_t count,
                                        const char *data_type,
                                        const void *cells,
                                        size_t size,
                                        struct zarrplan_error *error);

// Stores all that was appended, and then the new shape. Appending can go on.
zarrplan_status zarrplan_appender_flush(struct zarrplan_appender *appender,
                                        struct zarrplan_error *error);

// Flushes, and drops any error.
void zarrplan_appender_free(struct zarrplan_appender *appender);

// ==== The host's own stores and codecs ===========================================================

// Flag: the callbacks may run on any thread, and several at once. Otherwise a call that needs them stays on
// the calling thread.
#define ZARRPLAN_HOST_THREAD_SAFE 1

// Adds a copy of some bytes to what a get, a decode or an encode gives. If this or the next two calls fail,
// the callback should return their status. It is CANCELLED once another part of the call has failed, so a
// callback that waits for long can add no bytes now and then to find that out.
zarrplan_status zarrplan_reply_bytes(struct zarrplan_reply *reply,
                                     const void *bytes,
                                     size_t size);

// Tells what a get knows of the whole object: its size, or -1; and text that changes whenever the object
// does, such as an ETag, or NULL.
zarrplan_status zarrplan_reply_object(struct zarrplan_reply *reply,
                                      int64_t size,
                                      const char *version);

// Adds a key to what a list gives.
zarrplan_status zarrplan_reply_key(struct zarrplan_reply *reply, const char *key);

// Flag: every get gives a version. Without versions nothing is cached, and the reads and writes of each
// object take turns.
#define ZARRPLAN_HOST_VERSIONS 2

// A store of the host's. Only `get` is needed; without `put` and `remove` the store can only be read.
//
// Each callback is given the `context`, and as `call` the context of the monitor, or NULL. It returns OK or a
// status, such as IO or CANCELLED, and may then write a message to `error->message`. It must not throw or jump.
typedef struct zarrplan_host_store {
  // Replies with as much of a range as the object has, or returns NOT_FOUND. A size of -1 means the whole
  // object, and an offset of `-size` its last bytes. A store without ranges may reply with the whole object,
  // and says so by giving its size to zarrplan_reply_object.
  zarrplan_status (*get)(void *context,
                         void *call,
                         const char *key,
                         int64_t offset,
                         int64_t size,
                         struct zarrplan_reply *reply,
                         struct zarrplan_error *error);
  // Replaces an object, wholly or not at all.
  zarrplan_status (*put)(void *context,
                         void *call,
                         const char *key,
                         const void *bytes,
                         size_t size,
                         struct zarrplan_error *error);
  // Removes an object. It is no error if there is none.
  zarrplan_status (*remove)(void *context, void *call, const char *key, struct zarrplan_error *error);
  // Replies with each whole key that starts with `prefix`, which is empty or ends with "/". The keys of a
  // deeper folder may be given as that folder, ending with "/".
  zarrplan_status (*list)(void *context,
                          void *call,
                          const char *prefix,
                          struct zarrplan_reply *reply,
                          struct zarrplan_error *error);
  // Called once, by the thread that frees the last handle that needs the context.
  void (*release)(void *context);
  void *context;
  // Any of the ZARRPLAN_HOST_ flags.
  uint32_t flags;
  // With THREAD_SAFE, the requests to keep in flight, if that is more than THREADS.
  uint32_t requests;
} zarrplan_host_store;

// A store of the host's, which messages call `name`. The struct is copied. If this fails, the context is
// not released.
zarrplan_status zarrplan_store_from_host(const char *name,
                                         const struct zarrplan_host_store *host,
                                         struct zarrplan_store **out,
                                         struct zarrplan_error *error);

// The same store of the host's, with the locks of `other`, for two sets of callbacks that reach the same
// objects. No write through either is then lost, and their arrays at one path count as the same. `other` may
// be an empty store in memory that serves only for this. No callback may use a store with those locks.
zarrplan_status zarrplan_store_with_locks_of(const struct zarrplan_store *store,
                                             const struct zarrplan_store *other,
                                             struct zarrplan_store **out,
                                             struct zarrplan_error *error);

// Decodes or encodes one chunk, and replies with the result. `configuration` is the codec's JSON object in the
// metadata, and `decoded_size` is -1 if it is not known. Damaged bytes are PARSE. The other arguments are as
// for the callbacks of a zarrplan_host_store.
typedef zarrplan_status (*zarrplan_coder)(void *context,
                                          void *call,
                                          const char *configuration,
                                          const void *bytes,
                                          size_t size,
                                          int64_t decoded_size,
                                          struct zarrplan_reply *reply,
                                          struct zarrplan_error *error);

// A codec of the host's. Without `encode`, an array that has it can only be read.
typedef struct zarrplan_host_codec {
  zarrplan_coder decode;
  zarrplan_coder encode;
  // Called once, by the thread that frees the last handle that needs the context. It may be NULL.
  void (*release)(void *context);
  void *context;
  // 0, or ZARRPLAN_HOST_THREAD_SAFE.
  uint32_t flags;
} zarrplan_host_codec;

// The same store with a codec of the host's, for the `name` that the metadata gives it. It overrides ours of
// that name. The struct is copied. If this fails, the context is not released.
zarrplan_status zarrplan_store_with_codec(const struct zarrplan_store *store,
                                          const char *name,
                                          const struct zarrplan_host_codec *codec,
                                          struct zarrplan_store **out,
                                          struct zarrplan_error *error);

// ==== Array metadata =============================================================================

// A data type or a codec. The strings are NUL-terminated and stay valid until the layout handle is
// freed.
typedef struct zarrplan_extension {
  const char *name;
  // A JSON object; "{}" if there is none.
  const char *configuration;
} zarrplan_extension;

void zarrplan_layout_free(struct zarrplan_layout *layout);

// Reads the text of an array's zarr.json (v3) or .zarray (v2). An invalid or missing field is
// PARSE. An unknown grid, key encoding, v3 member or option, or a storage transformer, is
// UNSUPPORTED. A fault in the data type, fill value or compressors waits for a call that needs them.
zarrplan_status zarrplan_layout_from_json(const char *json,
                                          size_t length,
                                          struct zarrplan_layout **out,
                                          struct zarrplan_error *error);

// A new handle to the grid of stored objects: chunks, or outermost shards.
zarrplan_status zarrplan_layout_grid(const struct zarrplan_layout *layout,
                                     struct zarrplan_grid **out,
                                     struct zarrplan_error *error);

// The storage axes from slowest to fastest in an innermost decoded chunk: a copier's chunk_order.
// It stands for each transpose that is a codec of its own, and not for one inside another codec.
// UNSUPPORTED with a codec that reshapes chunks, or index codecs other than transpose, bytes and
// crc32c.
zarrplan_status zarrplan_layout_chunk_order(const struct zarrplan_layout *layout,
                                            size_t rank,
                                            int64_t *order,
                                            struct zarrplan_error *error);

// How deeply shards are nested: 0 for an array without them.
size_t zarrplan_layout_shard_levels(const struct zarrplan_layout *layout);

// The shape, by storage axis, of the chunks inside a shard of `level`, where 0 is outermost.
zarrplan_status zarrplan_layout_inner_chunk_shape(const struct zarrplan_layout *layout,
                                                  size_t level,
                                                  size_t rank,
                                                  int64_t *out,
                                                  struct zarrplan_error *error);

// The key of a stored object, relative to the array. OUT_OF_BOUNDS past the grid's last edge.
zarrplan_status zarrplan_layout_chunk_key(const struct zarrplan_layout *layout,
                                          size_t rank,
                                          const int64_t *chunk,
                                          char *buffer,
                                          size_t capacity,
                                          size_t *length,
                                          struct zarrplan_error *error);

// Where a cell is stored, without a handle or the heap: the chunk of its object (by axis), its
// slot at each of `levels` shard levels, and its place, counted in items, in the decoded innermost
// chunk. Each output may be NULL. With `slots`, `levels` must be zarrplan_layout_shard_levels.
zarrplan_status zarrplan_layout_locate(const struct zarrplan_layout *layout,
                                       size_t rank,
                                       const int64_t *cell,
                                       int64_t *chunk,
                                       size_t levels,
                                       int64_t *slots,
                                       int64_t *place,
                                       struct zarrplan_error *error);

// A new handle to the identity over the whole array.
zarrplan_status zarrplan_layout_transform(const struct zarrplan_layout *layout,
                                          struct zarrplan_transform **out,
                                          struct zarrplan_error *error);

// The data type, by its Zarr v3 name. A v2 dtype that v3 has no core name for keeps its own
// spelling. A missing or malformed one is PARSE.
zarrplan_status zarrplan_layout_data_type(const struct zarrplan_layout *layout,
                                          struct zarrplan_extension *out,
                                          struct zarrplan_error *error);

// The number of codecs that are left to the host at a level. Level 0 is a stored object, and level
// zarrplan_layout_shard_levels is an innermost chunk. It is 0 for a level that does not exist, and
// for codecs that transfers refuse.
size_t zarrplan_layout_codec_count(const struct zarrplan_layout *layout, size_t level);

// One of those codecs, numbered in the order in which they encode, or OUT_OF_BOUNDS.
zarrplan_status zarrplan_layout_codec(const struct zarrplan_layout *layout,
                                      size_t level,
                                      size_t codec,
                                      struct zarrplan_extension *out,
                                      struct zarrplan_error *error);

// ==== Selections =================================================================================

// One byte. Any value but 0 is true on input; output is 0 or 1.
#define ZARRPLAN_DTYPE_BOOL 1

#define ZARRPLAN_DTYPE_INT8 2

#define ZARRPLAN_DTYPE_INT16 3

#define ZARRPLAN_DTYPE_INT32 4

#define ZARRPLAN_DTYPE_INT64 5

#define ZARRPLAN_DTYPE_UINT8 6

#define ZARRPLAN_DTYPE_UINT16 7

#define ZARRPLAN_DTYPE_UINT32 8

#define ZARRPLAN_DTYPE_UINT64 9

// For an ARRAY selector: a mask of packed bits, least significant first. Its strides count bits,
// and its `start` is the number of the bit, counted from `data`, that is element (0, ..., 0).
// No byte is read that holds none of its bits.
#define ZARRPLAN_DTYPE_BIT 10

// One cell of an axis, `start`. The axis is dropped.
#define ZARRPLAN_SELECTOR_INDEX 1

// start:stop:step.
#define ZARRPLAN_SELECTOR_SLICE 2

// As many whole axes as the other selectors leave.
#define ZARRPLAN_SELECTOR_ELLIPSIS 3

// A new axis of extent 1.
#define ZARRPLAN_SELECTOR_NEWAXIS 4

// Integers index one axis. A BOOL or BIT mask indexes `rank` axes, and has their shape.
#define ZARRPLAN_SELECTOR_ARRAY 5

// Integers of shape (..., k): coordinates on k adjacent axes.
#define ZARRPLAN_SELECTOR_POINTS 6

// Integers of shape (n, 2): the cells of n slices start:stop of one axis, one after another. It
// stands for the 1-D index array of those cells, but is never expanded. Ranges may be empty,
// overlap and come in any order, and an INT64 bound may be ZARRPLAN_NONE.
#define ZARRPLAN_SELECTOR_RANGES 7

// An omitted start, stop or step.
#define ZARRPLAN_NONE INT64_MIN

// Flag: exactly as a[...] in NumPy.
#define ZARRPLAN_SELECT_NUMPY 0

// Flag: each selector on its own, as in oindex, Julia and R.
#define ZARRPLAN_SELECT_OUTER 1

// Flag: all arrays broadcast together and their axes come first, as in TensorStore's vindex.
#define ZARRPLAN_SELECT_VECTORIZED 2

// Add to one of those to take indices as TensorStore's coordinates rather than NumPy's positions:
// nothing wraps or is clamped, and a sliced axis starts at start / step rather than at zero.
#define ZARRPLAN_SELECT_LITERAL 16

// One item of a selection. Fields that the kind does not use are ignored. The caller owns all that
// it points to, which is read during the call only.
typedef struct zarrplan_selector {
  int32_t kind;
  int32_t dtype;
  int64_t start;
  int64_t stop;
  int64_t step;
  // Element (0, ..., 0), aligned for its dtype.
  const void *data;
  size_t rank;
  const int64_t *shape;
  // In bytes, of any sign; NULL means C order.
  const int64_t *strides;
} zarrplan_selector;

// Selects from any transform. Selectors consume its request axes from the left, and the rest are
// taken whole. flags is one of NUMPY, OUTER and VECTORIZED, optionally with LITERAL.
zarrplan_status zarrplan_transform_select(const struct zarrplan_transform *transform,
                                          size_t count,
                                          const struct zarrplan_selector *selectors,
                                          uint32_t flags,
                                          struct zarrplan_transform **out,
                                          struct zarrplan_error *error);

// The same, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None". A list of slices, such
// as "[0:10, 50:60]", is RANGES. Empty text selects all, and more than 16 MiB is LIMIT.
zarrplan_status zarrplan_transform_select_text(const struct zarrplan_transform *transform,
                                               const char *text,
                                               size_t length,
                                               uint32_t flags,
                                               struct zarrplan_transform **out,
                                               struct zarrplan_error *error);

// A hyperslab, as netCDF, HDF5 and GDAL spell it: cell i of axis a is the literal coordinate
// start[a] + i * step[a], for i < count[a]. A step may be negative or 0, and NULL means ones.
// Nothing wraps or is clamped, an axis of count 0 accepts any start, and the result's origin is 0.
zarrplan_status zarrplan_transform_slice(const struct zarrplan_transform *transform,
                                         size_t rank,
                                         const int64_t *start,
                                         const int64_t *count,
                                         const int64_t *step,
                                         struct zarrplan_transform **out,
                                         struct zarrplan_error *error);

// HDF5's hyperslab: cell i * block[a] + j of axis a is the literal coordinate
// start[a] + i * step[a] + j, for i < count[a] and j < block[a]. NULL for step or block means ones.
// Steps are as for zarrplan_transform_slice, so blocks may overlap. They are never expanded.
zarrplan_status zarrplan_transform_blocks(const struct zarrplan_transform *transform,
                                          size_t rank,
                                          const int64_t *start,
                                          const int64_t *count,
                                          const int64_t *step,
                                          const int64_t *block,
                                          struct zarrplan_transform **out,
                                          struct zarrplan_error *error);

// ==== Transfers ==================================================================================

// Flag: a rewritten shard keeps all its old bytes where they are, and grows.
#define ZARRPLAN_WRITE_APPEND 1

// The settings of a read or a write. Start from zarrplan_layout_options.
typedef struct zarrplan_options {
  size_t item_size;
  // The size of the groups of bytes to reverse between chunk and request, or 0.
  size_t swap_size;
  // One item, as a request holds it. NULL means zeros.
  const void *fill;
  // Byte ranges of one object that are no further apart are fetched as one.
  int64_t max_gap;
  // The size up to which fetches are merged.
  int64_t max_fetch;
  uint32_t flags;
} zarrplan_options;

// One selection of the array, and where its cells lie in the request buffer.
typedef struct zarrplan_target {
  const struct zarrplan_transform *transform;
  // Bytes from the buffer's lowest address to position (0, ..., 0).
  int64_t offset;
  // Bytes by request axis, of any sign. NULL means C order. Zeros broadcast a value in a write.
  const int64_t *strides;
} zarrplan_target;

// The options for the array's data type and fill value, which NULL options stand for. `fill` stays
// valid until the layout handle is freed. A fault in the type or value is PARSE, and a type without
// a fixed size in whole bytes, or an unknown one, is UNSUPPORTED.
zarrplan_status zarrplan_layout_options(const struct zarrplan_layout *layout,
                                        struct zarrplan_options *out,
                                        struct zarrplan_error *error);

// Get bytes of a stored object.
#define ZARRPLAN_STEP_FETCH 1

// The same, of a shard's index alone, which is worth caching.
#define ZARRPLAN_STEP_FETCH_INDEX 2

// Undo a level's codecs on a range of the bytes that led to this handle.
#define ZARRPLAN_STEP_DECODE 3

// What a step asks of the host.
typedef struct zarrplan_step {
  int32_t kind;
  // For DECODE, whose codecs.
  size_t level;
  // A fetch at a negative offset is of the object's last `size` bytes.
  int64_t offset;
  // A fetch of size -1 is of the whole object.
  int64_t size;
  // The bytes that the step must give, or -1 if that is not known.
  int64_t result_size;
  // Where in the request buffer those bytes, and no more, may be put; or -1.
  int64_t direct_offset;
} zarrplan_step;

void zarrplan_read_free(struct zarrplan_read *read);

// Plans a read of `count` targets into one buffer, in which they must not overlap. It has a step
// for each touched object, in ascending order of chunk. `options` may be NULL. A cell outside the
// array is OUT_OF_BOUNDS. A target that reaches below the buffer, or whose own cells overlap, is
// INVALID_ARGUMENT.
zarrplan_status zarrplan_read_create(const struct zarrplan_layout *layout,
                                     const struct zarrplan_options *options,
                                     size_t count,
                                     const struct zarrplan_target *targets,
                                     struct zarrplan_read **out,
                                     struct zarrplan_error *error);

// The bytes that the request buffer needs.
size_t zarrplan_read_request_size(const struct zarrplan_read *read);

int64_t zarrplan_read_step_count(const struct zarrplan_read *read);

zarrplan_status zarrplan_read_step(const struct zarrplan_read *read,
                                   int64_t step,
                                   struct zarrplan_step *out,
                                   struct zarrplan_error *error);

// The key of the stored object that a step is about.
zarrplan_status zarrplan_read_key(const struct zarrplan_read *read,
                                  int64_t step,
                                  char *buffer,
                                  size_t capacity,
                                  size_t *length,
                                  struct zarrplan_error *error);

// For a host that knows the size of a step's object: checks that the step's bytes lie within it,
// and not on its index. That finds damage which a partial read cannot see, and makes it safe to
// allocate the step's size. A size that the object cannot have is PARSE, with the key.
zarrplan_status zarrplan_read_check_size(const struct zarrplan_read *read,
                                         int64_t step,
                                         int64_t object_size,
                                         struct zarrplan_error *error);

// Takes what a step gave (size -1: the object is not stored), and copies or fills what it can into
// the request. *next is a new handle to the steps that follow from this one, or NULL if there are
// none; its DECODE steps refer to these bytes. They may overlap the request only by lying at the
// step's direct_offset. Bytes of the wrong size, a damaged index, and an object that is gone after
// its first step are PARSE, with the key.
zarrplan_status zarrplan_read_advance(const struct zarrplan_read *read,
                                      int64_t step,
                                      const void *bytes,
                                      int64_t size,
                                      void *request,
                                      size_t request_size,
                                      struct zarrplan_read **next,
                                      struct zarrplan_error *error);

// An innermost chunk, for zarrplan_write_chunk.
#define ZARRPLAN_PART_CHUNK 1

// A shard, for zarrplan_write_open.
#define ZARRPLAN_PART_SHARD 2

// Bytes [offset, offset + size) of the decoded old shard.
#define ZARRPLAN_SEGMENT_OLD -1

// The new index.
#define ZARRPLAN_SEGMENT_INDEX -2

// A chunk or shard that a write changes.
typedef struct zarrplan_part {
  int32_t kind;
  // 1 if its old bytes must be read. It is 0 if one target covers it, or if its shard has none.
  int32_t needs_old;
  // Whose codecs decode and encode it.
  size_t level;
  // Where its old bytes lie in the decoded old shard. At level 0, where they are the whole
  // object, and where there are none, the offset is 0 and the size -1.
  int64_t offset;
  int64_t size;
  // For CHUNK, its decoded bytes.
  int64_t chunk_size;
  // For SHARD: 0, or -index_size, from the decoded shard's end.
  int64_t index_offset;
  int64_t index_size;
} zarrplan_part;

// A piece of a new shard: bytes [offset, offset + size) of its source.
typedef struct zarrplan_segment {
  // OLD, INDEX, or the number of a part, for all its new bytes.
  int64_t source;
  int64_t offset;
  int64_t size;
} zarrplan_segment;

void zarrplan_write_free(struct zarrplan_write *write);

// Plans a write of `count` targets from one buffer. Where they name one cell, the later wins. It has
// a part for each touched object, in ascending order of chunk. `options` may be NULL. A cell outside
// the array is OUT_OF_BOUNDS, and a target that reaches below the buffer is INVALID_ARGUMENT.
zarrplan_status zarrplan_write_create(const struct zarrplan_layout *layout,
                                      const struct zarrplan_options *options,
                                      size_t count,
                                      const struct zarrplan_target *targets,
                                      struct zarrplan_write **out,
                                      struct zarrplan_error *error);

// The bytes that the request buffer needs.
size_t zarrplan_write_request_size(const struct zarrplan_write *write);

int64_t zarrplan_write_part_count(const struct zarrplan_write *write);

zarrplan_status zarrplan_write_part(const struct zarrplan_write *write,
                                    int64_t part,
                                    struct zarrplan_part *out,
                                    struct zarrplan_error *error);

// The key of the stored object that a part is or lies in.
zarrplan_status zarrplan_write_key(const struct zarrplan_write *write,
                                   int64_t part,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *length,
                                   struct zarrplan_error *error);

// Makes `chunk` the new decoded bytes of a CHUNK. If has_old, it is just the old decoded bytes,
// and a wrong size is PARSE, with the key. Otherwise it may be uninitialised and longer than
// needed. *is_fill, unless that is NULL, is 1 if every item is then the fill value, bit for bit,
// and otherwise 0.
zarrplan_status zarrplan_write_chunk(const struct zarrplan_write *write,
                                     int64_t part,
                                     int32_t has_old,
                                     void *chunk,
                                     size_t chunk_size,
                                     const void *request,
                                     size_t request_size,
                                     int32_t *is_fill,
                                     struct zarrplan_error *error);

// A new handle to the parts inside a SHARD, from its old index and its decoded size (-1, and no
// index: it is not stored). A damaged index is PARSE, with the key.
zarrplan_status zarrplan_write_open(const struct zarrplan_write *write,
                                    int64_t part,
                                    const void *index,
                                    size_t index_size,
                                    int64_t shard_size,
                                    struct zarrplan_write **out,
                                    struct zarrplan_error *error);

// For a handle from zarrplan_write_open, given the encoded size of each of its parts (-1: leave it
// out): writes the new index, and the segments that make up the new shard when joined. Room for
// index_size / 16 + 2 of them is enough. There are none if the shard is left empty.
zarrplan_status zarrplan_write_assemble(const struct zarrplan_write *write,
                                        size_t count,
                                        const int64_t *sizes,
                                        void *index,
                                        size_t index_size,
                                        struct zarrplan_segment *segments,
                                        size_t capacity,
                                        size_t *segment_count,
                                        struct zarrplan_error *error);

// A decoded chunk in memory. `bytes` is NULL for one that is not stored.
typedef struct zarrplan_chunk_buffer {
  void *bytes;
  size_t size;
} zarrplan_chunk_buffer;

// Reads `count` targets from decoded chunks that are all in memory. Points are not grouped by
// chunk first, which makes unsorted ones about twice as fast as a chunk at a time.
// `chunks` has every innermost chunk of the array, in C order. One that is touched and has the
// wrong size, or overlaps the request, is INVALID_ARGUMENT. Options and targets are as for
// zarrplan_read_create. After an error nothing has changed. Meanwhile no other thread may use the
// targets' cells in the request, or write them in the chunks. A gather may also load, and then drop,
// the bytes between those cells in a chunk: writing those cannot change its result, but a race
// detector may report it.
zarrplan_status zarrplan_layout_gather(const struct zarrplan_layout *layout,
                                       const struct zarrplan_options *options,
                                       size_t count,
                                       const struct zarrplan_target *targets,
                                       size_t chunk_count,
                                       const struct zarrplan_chunk_buffer *chunks,
                                       void *request,
                                       size_t request_size,
                                       struct zarrplan_error *error);

// The reverse of zarrplan_layout_gather, into chunks that are stored: to touch another is
// INVALID_ARGUMENT. Meanwhile no other thread may write the chunks that it touches. `emptied` has
// room for `chunk_count` places in `chunks`. It gets, in ascending order, those of the chunks that
// were written to and now hold nothing but the fill value, and *emptied_count their number.
zarrplan_status zarrplan_layout_scatter(const struct zarrplan_layout *layout,
                                        const struct zarrplan_options *options,
                                        size_t count,
                                        const struct zarrplan_target *targets,
                                        size_t chunk_count,
                                        const struct zarrplan_chunk_buffer *chunks,
                                        const void *request,
                                        size_t request_size,
                                        size_t *emptied,
                                        size_t *emptied_count,
                                        struct zarrplan_error *error);

// ==== Transforms =================================================================================

// storage = offset
#define ZARRPLAN_MAP_CONSTANT 1

// storage = offset + stride * (the coordinate on request_axis)
#define ZARRPLAN_MAP_AFFINE 2

// storage = offset + stride * array[position]
#define ZARRPLAN_MAP_ARRAY 3

// The map of one storage axis. Fields that the kind does not use are ignored, or 0 on output.
typedef struct zarrplan_map {
  int32_t kind;
  // The array's integer type.
  int32_t dtype;
  int64_t offset;
  int64_t stride;
  size_t request_axis;
  // Element (0, ..., 0) of the array, read during the call only.
  const void *data;
  // The array has the request's rank, and on each axis the request's extent or 1.
  const int64_t *shape;
  // In bytes, of any sign; NULL means C order.
  const int64_t *strides;
} zarrplan_map;

void zarrplan_transform_free(struct zarrplan_transform *transform);

// The identity over [origin, origin + shape); origin NULL means zeros.
zarrplan_status zarrplan_transform_create(size_t rank,
                                          const int64_t *origin,
                                          const int64_t *shape,
                                          struct zarrplan_transform **out,
                                          struct zarrplan_error *error);

// A transform over that domain with a map for each storage axis. An array that cannot vary
// becomes a constant. A map that does not fit the domain is SHAPE_MISMATCH.
zarrplan_status zarrplan_transform_create_from_maps(size_t request_rank,
                                                    const int64_t *origin,
                                                    const int64_t *shape,
                                                    size_t storage_rank,
                                                    const struct zarrplan_map *maps,
                                                    struct zarrplan_transform **out,
                                                    struct zarrplan_error *error);

size_t zarrplan_transform_request_rank(const struct zarrplan_transform *transform);

size_t zarrplan_transform_storage_rank(const struct zarrplan_transform *transform);

// The request's origin and shape; either may be NULL. rank is the request rank.
zarrplan_status zarrplan_transform_domain(const struct zarrplan_transform *transform,
                                          size_t rank,
                                          int64_t *origin,
                                          int64_t *shape,
                                          struct zarrplan_error *error);

// The map of a storage axis. An array's shape stays valid until the transform is freed, and its
// data is NULL: zarrplan_transform_index_array copies the values out.
zarrplan_status zarrplan_transform_map(const struct zarrplan_transform *transform,
                                       size_t axis,
                                       struct zarrplan_map *out,
                                       struct zarrplan_error *error);

// Copies the values of a storage axis's array map, in C order; capacity counts int64 values.
// Ranges of more than 2^32 - 1 cells are LIMIT.
zarrplan_status zarrplan_transform_index_array(const struct zarrplan_transform *transform,
                                               size_t axis,
                                               int64_t *out,
                                               size_t capacity,
                                               struct zarrplan_error *error);

// 1 if the transforms have one domain and map each cell to the same place, and otherwise 0.
int32_t zarrplan_transform_equal(const struct zarrplan_transform *transform,
                                 const struct zarrplan_transform *other);

// A description for people, such as "{[0, 40)} -> (10 + 1 * x0, 7)". Long arrays are cut short.
zarrplan_status zarrplan_transform_to_text(const struct zarrplan_transform *transform,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *length,
                                           struct zarrplan_error *error);

// Reads an ndsel 1.0-draft.2 message of any kind, or TensorStore's IndexTransform JSON (which has
// no "kind"). A malformed one is PARSE, with ndsel's reason code in the message, and an unbounded
// domain is UNSUPPORTED. Implicit bounds count as explicit, and labels are dropped.
zarrplan_status zarrplan_transform_from_json(const char *json,
                                             size_t length,
                                             struct zarrplan_transform **out,
                                             struct zarrplan_error *error);

// Writes ndsel's canonical body without "kind", which TensorStore reads too. Ranges are spelled
// out, and text that would be longer than 256 MiB is LIMIT.
zarrplan_status zarrplan_transform_to_json(const struct zarrplan_transform *transform,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *length,
                                           struct zarrplan_error *error);

// The transform that applies `inner` and then `transform`. `inner` must map into its domain.
zarrplan_status zarrplan_transform_compose(const struct zarrplan_transform *transform,
                                           const struct zarrplan_transform *inner,
                                           struct zarrplan_transform **out,
                                           struct zarrplan_error *error);

// Adds shift to every storage coordinate; rank is the storage rank.
zarrplan_status zarrplan_transform_translate(const struct zarrplan_transform *transform,
                                             size_t rank,
                                             const int64_t *shift,
                                             struct zarrplan_transform **out,
                                             struct zarrplan_error *error);

// Adds shift to every request coordinate. Each cell keeps its place in storage.
zarrplan_status zarrplan_transform_translate_domain_by(const struct zarrplan_transform *transform,
                                                       size_t rank,
                                                       const int64_t *shift,
                                                       struct zarrplan_transform **out,
                                                       struct zarrplan_error *error);

// Moves the request's origin. Each cell keeps its place in storage.
zarrplan_status zarrplan_transform_translate_domain_to(const struct zarrplan_transform *transform,
                                                       size_t rank,
                                                       const int64_t *origin,
                                                       struct zarrplan_transform **out,
                                                       struct zarrplan_error *error);

// Reorders the request axes: new axis i is old axis order[i], as in NumPy's transpose.
zarrplan_status zarrplan_transform_permute(const struct zarrplan_transform *transform,
                                           size_t rank,
                                           const int64_t *order,
                                           struct zarrplan_transform **out,
                                           struct zarrplan_error *error);

// The transform from storage back to the request. It exists when every map is a constant or has a
// stride of 1 or -1, and each request axis is read once or has extent 1; else INVALID_ARGUMENT.
zarrplan_status zarrplan_transform_invert(const struct zarrplan_transform *transform,
                                          struct zarrplan_transform **out,
                                          struct zarrplan_error *error);

// Maps count x request_rank coordinates to count x storage_rank. A point outside the domain is
// OUT_OF_BOUNDS.
zarrplan_status zarrplan_transform_apply(const struct zarrplan_transform *transform,
                                         size_t count,
                                         size_t request_rank,
                                         const int64_t *points,
                                         size_t storage_rank,
                                         int64_t *out,
                                         struct zarrplan_error *error);

// The smallest box of storage that holds every selected cell: all zeros for an empty request.
// rank is the storage rank, and either output may be NULL.
zarrplan_status zarrplan_transform_bounding_box(const struct zarrplan_transform *transform,
                                                size_t rank,
                                                int64_t *origin,
                                                int64_t *shape,
                                                struct zarrplan_error *error);

// The request cells that lie in the box [origin, origin + shape) of storage (origin NULL: zeros),
// as two new transforms over one domain: to storage, and to request positions. That domain has
// origin zero and the request's axes, except that axes which index arrays tie together become one.
// If no cell survives, the call succeeds and both are NULL.
zarrplan_status zarrplan_transform_intersect(const struct zarrplan_transform *transform,
                                             size_t rank,
                                             const int64_t *origin,
                                             const int64_t *shape,
                                             struct zarrplan_transform **restricted,
                                             struct zarrplan_transform **positions,
                                             struct zarrplan_error *error);

// ==== Grids ======================================================================================

void zarrplan_grid_free(struct zarrplan_grid *grid);

// A regular grid. A chunk size must be positive unless its extent is 0.
zarrplan_status zarrplan_grid_create(size_t rank,
                                     const int64_t *shape,
                                     const int64_t *chunk_shape,
                                     struct zarrplan_grid **out,
                                     struct zarrplan_error *error);

// Axis a owns the next run_counts[a] entries of edges and repeats (NULL: each edge once). Its
// edges are positive and sum to at least its extent. Equal edges, no more than the extent needs,
// give a fixed axis.
zarrplan_status zarrplan_grid_create_rectilinear(size_t rank,
                                                 const int64_t *shape,
                                                 const size_t *run_counts,
                                                 const int64_t *edges,
                                                 const int64_t *repeats,
                                                 struct zarrplan_grid **out,
                                                 struct zarrplan_error *error);

// From Dask's `chunks`: axis a owns the next counts[a] sizes, which sum to its extent exactly.
// Every axis is varying, and the single size 0 stands for an empty one.
zarrplan_status zarrplan_grid_create_dask(size_t rank,
                                          const int64_t *shape,
                                          const size_t *counts,
                                          const int64_t *sizes,
                                          struct zarrplan_grid **out,
                                          struct zarrplan_error *error);

// Axis a owns the next counts[a] edges. It is varying, and its extent is their sum.
zarrplan_status zarrplan_grid_create_from_edges(size_t rank,
                                                const size_t *counts,
                                                const int64_t *edges,
                                                struct zarrplan_grid **out,
                                                struct zarrplan_error *error);

// The grid of a resized array. A varying axis that is too short gains one edge for the rest.
zarrplan_status zarrplan_grid_resize(const struct zarrplan_grid *grid,
                                     size_t rank,
                                     const int64_t *shape,
                                     struct zarrplan_grid **out,
                                     struct zarrplan_error *error);

// The same edges over a new shape. One that they cannot cover is INVALID_ARGUMENT.
zarrplan_status zarrplan_grid_with_shape(const struct zarrplan_grid *grid,
                                         size_t rank,
                                         const int64_t *shape,
                                         struct zarrplan_grid **out,
                                         struct zarrplan_error *error);

// The same chunks, where each axis starts at the coordinate origin[a] with the chunk number
// first_chunk[a]. Either may be negative, and NULL means zeros.
zarrplan_status zarrplan_grid_with_origin(const struct zarrplan_grid *grid,
                                          size_t rank,
                                          const int64_t *origin,
                                          const int64_t *first_chunk,
                                          struct zarrplan_grid **out,
                                          struct zarrplan_error *error);

// 1 if the grids have the same axes, and otherwise 0. A fixed axis never equals a varying one.
int32_t zarrplan_grid_equal(const struct zarrplan_grid *grid, const struct zarrplan_grid *other);

// Equal grids have equal hashes. The value may change between releases, so do not store it.
uint64_t zarrplan_grid_hash(const struct zarrplan_grid *grid);

// A description for people, such as "[90 in [31, 28, 31], 25 in 10]".
zarrplan_status zarrplan_grid_to_text(const struct zarrplan_grid *grid,
                                      char *buffer,
                                      size_t capacity,
                                      size_t *length,
                                      struct zarrplan_error *error);

size_t zarrplan_grid_rank(const struct zarrplan_grid *grid);

// The array's shape, and the chunks that hold data along each axis. Either may be NULL.
zarrplan_status zarrplan_grid_shape(const struct zarrplan_grid *grid,
                                    size_t rank,
                                    int64_t *shape,
                                    int64_t *chunk_counts,
                                    struct zarrplan_error *error);

// The first coordinate and the first chunk number of each axis. Either may be NULL.
zarrplan_status zarrplan_grid_origin(const struct zarrplan_grid *grid,
                                     size_t rank,
                                     int64_t *origin,
                                     int64_t *first_chunk,
                                     struct zarrplan_error *error);

// The number of edges on each axis: one for each chunk, and any that lie wholly past its extent.
zarrplan_status zarrplan_grid_cell_counts(const struct zarrplan_grid *grid,
                                          size_t rank,
                                          int64_t *out,
                                          struct zarrplan_error *error);

// The number of chunks that hold data: 1 at rank 0, and OVERFLOW past INT64_MAX.
zarrplan_status zarrplan_grid_chunk_count(const struct zarrplan_grid *grid,
                                          int64_t *out,
                                          struct zarrplan_error *error);

// 1 if every axis is fixed, and otherwise 0.
int32_t zarrplan_grid_is_regular(const struct zarrplan_grid *grid);

// The chunk size of each fixed axis, and -1 for each varying one.
zarrplan_status zarrplan_grid_chunk_shape(const struct zarrplan_grid *grid,
                                          size_t rank,
                                          int64_t *out,
                                          struct zarrplan_error *error);

// The chunk that holds a point.
zarrplan_status zarrplan_grid_find_chunk(const struct zarrplan_grid *grid,
                                         size_t rank,
                                         const int64_t *point,
                                         int64_t *chunk,
                                         struct zarrplan_error *error);

// Where a chunk lies; each output may be NULL. It is clipped if the two shapes differ. A chunk
// that holds no data is OUT_OF_BOUNDS.
zarrplan_status zarrplan_grid_chunk_spec(const struct zarrplan_grid *grid,
                                         size_t rank,
                                         const int64_t *chunk,
                                         int64_t *start,
                                         int64_t *data_shape,
                                         int64_t *codec_shape,
                                         struct zarrplan_error *error);

// The chunk that holds each of `count` coordinates of one axis.
zarrplan_status zarrplan_grid_axis_find_chunks(const struct zarrplan_grid *grid,
                                               size_t axis,
                                               size_t count,
                                               const int64_t *coordinates,
                                               int64_t *chunks,
                                               struct zarrplan_error *error);

// CHUNK, CHUNK_START, CHUNK_EXTENT (the data sizes) or CODEC_EXTENT for the edges of one axis that
// are numbered [first, first + count).
zarrplan_status zarrplan_grid_axis_chunks(const struct zarrplan_grid *grid,
                                          size_t axis,
                                          int32_t column,
                                          int64_t first,
                                          size_t count,
                                          int64_t *out,
                                          struct zarrplan_error *error);

// The edges of one axis as runs of equal ones, the form that rectilinear metadata takes. *count
// is their number, and the first `capacity` are written, so ask with 0 first.
zarrplan_status zarrplan_grid_axis_runs(const struct zarrplan_grid *grid,
                                        size_t axis,
                                        int64_t *edges,
                                        int64_t *repeats,
                                        size_t capacity,
                                        size_t *count,
                                        struct zarrplan_error *error);

// The number of chunks that hold data in a box of the grid: on each axis, those numbered
// [corner[a], corner[a] + counts[a]). The box is clipped to the grid.
zarrplan_status zarrplan_grid_box_count(const struct zarrplan_grid *grid,
                                        size_t rank,
                                        const int64_t *corner,
                                        const int64_t *counts,
                                        int64_t *out,
                                        struct zarrplan_error *error);

// CHUNK, CHUNK_START, CHUNK_EXTENT or CODEC_EXTENT for the chunks [first, first + count) of that
// box in C order, as count x rank values; capacity counts int64 values.
zarrplan_status zarrplan_grid_box_chunks(const struct zarrplan_grid *grid,
                                         size_t rank,
                                         const int64_t *corner,
                                         const int64_t *counts,
                                         int32_t column,
                                         int64_t first,
                                         size_t count,
                                         int64_t *out,
                                         size_t capacity,
                                         struct zarrplan_error *error);

// ==== Partitions, their tables and their rows ====================================================

// One constant or affine map. A row's cells are at the request positions [ORIGIN, ORIGIN + EXTENT),
// and the i-th is at LOCAL_START + i * stride in the chunk.
#define ZARRPLAN_TABLE_STRIDED 1

// One array map over one request axis. Row r owns the entries [POINTER[r], POINTER[r + 1]).
#define ZARRPLAN_TABLE_INDEXED 2

// Any other group of axes, such as points or a diagonal. Its rows own entries in the same way.
#define ZARRPLAN_TABLE_JOINT 3

// Every table, rows x k: the chunk's number. Rows ascend by it.
#define ZARRPLAN_COLUMN_CHUNK 1

// Every table, rows x k: the chunk's first coordinate.
#define ZARRPLAN_COLUMN_CHUNK_START 2

// Every table, rows x k: the chunk's extent, clipped to the array.
#define ZARRPLAN_COLUMN_CHUNK_EXTENT 3

// Every table, rows x k: the chunk's extent as stored.
#define ZARRPLAN_COLUMN_CODEC_EXTENT 4

// Every table, rows x 1, BOOL: whether the row selects each data cell on these axes exactly once.
#define ZARRPLAN_COLUMN_FULL 5

// Strided, rows x 1: the first cell's coordinate in the chunk.
#define ZARRPLAN_COLUMN_LOCAL_START 6

// Strided, rows x 1: the number of cells.
#define ZARRPLAN_COLUMN_EXTENT 7

// Strided, rows x 1: the first cell's request position.
#define ZARRPLAN_COLUMN_ORIGIN 8

// Indexed and joint, (rows + 1) x 1: where each row's entries start.
#define ZARRPLAN_COLUMN_POINTER 9

// Indexed and joint, entries x k: the index arrays' values, with negatives resolved.
#define ZARRPLAN_COLUMN_INDEX 10

// Indexed and joint, entries x k: the coordinates in the chunk.
#define ZARRPLAN_COLUMN_LOCAL 11

// Indexed and joint, entries x 1: request positions, flat in C order, ascending within a row.
#define ZARRPLAN_COLUMN_POSITIONS 12

// Indexed and joint, entries x m: those positions on each request axis.
#define ZARRPLAN_COLUMN_BLOCK_COORDINATES 13

// Some data cell of the chunk is not selected.
#define ZARRPLAN_COVERAGE_PARTIAL 0

// Every data cell, exactly once. A writer need not read the chunk, though it must still pad it.
#define ZARRPLAN_COVERAGE_FULL 1

// Every data cell, some more than once. A writer need not read this one either.
#define ZARRPLAN_COVERAGE_REPEATED 2

// A table of k storage axes and m request axes. The pointers stay valid until the partition handle
// is freed, and are NULL where they would point at nothing.
typedef struct zarrplan_table {
  int32_t kind;
  int64_t rows;
  // k: 1 unless the table is joint.
  size_t storage_rank;
  // k entries, ascending.
  const int64_t *storage_axes;
  // k entries each: storage = offset + stride * index, where a strided table's index is the
  // position on its request axis, and any other's is its INDEX. After subdividing, an offset that
  // would not fit int64 has wrapped around.
  const int64_t *offsets;
  const int64_t *strides;
  // m: 0 for a constant, and 1 for any other table that is not joint.
  size_t request_rank;
  // m entries, ascending.
  const int64_t *request_axes;
  // m entries: the request's extents on those axes.
  const int64_t *request_shape;
} zarrplan_table;

// length x width values in C order. They are read-only, and stay valid until the partition handle
// is freed.
typedef struct zarrplan_column {
  const void *data;
  size_t length;
  size_t width;
  // INT64, or BOOL for FULL.
  int32_t dtype;
} zarrplan_column;

void zarrplan_partition_free(struct zarrplan_partition *partition);

// Resolves a request against a grid of its storage rank: zarrplan_plan_create and
// zarrplan_plan_partition in one call. A coordinate outside the grid is OUT_OF_BOUNDS.
zarrplan_status zarrplan_partition_create(const struct zarrplan_transform *transform,
                                          const struct zarrplan_grid *grid,
                                          struct zarrplan_partition **out,
                                          struct zarrplan_error *error);

// The commonest request in one call: zarrplan_transform_slice of the whole grid, partitioned.
zarrplan_status zarrplan_partition_from_slice(const struct zarrplan_grid *grid,
                                              size_t rank,
                                              const int64_t *start,
                                              const int64_t *count,
                                              const int64_t *step,
                                              struct zarrplan_partition **out,
                                              struct zarrplan_error *error);

size_t zarrplan_partition_storage_rank(const struct zarrplan_partition *partition);

size_t zarrplan_partition_request_rank(const struct zarrplan_partition *partition);

// The request's origin and shape; either may be NULL. rank is the request rank.
zarrplan_status zarrplan_partition_domain(const struct zarrplan_partition *partition,
                                          size_t rank,
                                          int64_t *origin,
                                          int64_t *shape,
                                          struct zarrplan_error *error);

// The number of touched chunks. OVERFLOW past INT64_MAX, though the tables and the rows below that
// number still work.
zarrplan_status zarrplan_partition_row_count(const struct zarrplan_partition *partition,
                                             int64_t *out,
                                             struct zarrplan_error *error);

// Strided and indexed tables come first, by storage axis, then joint ones. An empty request has none.
size_t zarrplan_partition_table_count(const struct zarrplan_partition *partition);

zarrplan_status zarrplan_partition_table(const struct zarrplan_partition *partition,
                                         size_t table,
                                         struct zarrplan_table *out,
                                         struct zarrplan_error *error);

// Borrows a column, which is built on the first call and has the same address on every call.
// INVALID_ARGUMENT if the table has none such.
zarrplan_status zarrplan_partition_column(const struct zarrplan_partition *partition,
                                          size_t table,
                                          int32_t column,
                                          struct zarrplan_column *out,
                                          struct zarrplan_error *error);

// Writes `column` for the rows [first, first + count) as count x storage rank values, by storage
// axis; capacity counts int64 values. For CHUNK, CHUNK_START, CHUNK_EXTENT and CODEC_EXTENT, and,
// where every table is strided, LOCAL_START, EXTENT and ORIGIN. It allocates nothing.
zarrplan_status zarrplan_partition_rows(const struct zarrplan_partition *partition,
                                        int32_t column,
                                        int64_t first,
                                        size_t count,
                                        int64_t *out,
                                        size_t capacity,
                                        struct zarrplan_error *error);

// Writes a ZARRPLAN_COVERAGE_ constant for each of the rows [first, first + count).
zarrplan_status zarrplan_partition_coverage(const struct zarrplan_partition *partition,
                                            int64_t first,
                                            size_t count,
                                            uint8_t *out,
                                            struct zarrplan_error *error);

// One row's cells, partitioned again by a regular grid. Storage coordinates and chunk numbers
// count from that row's chunk, and request positions stay the parent's. A shape that does not
// divide the row's codec shape is INVALID_ARGUMENT.
zarrplan_status zarrplan_partition_subdivide(const struct zarrplan_partition *partition,
                                             int64_t row,
                                             size_t rank,
                                             const int64_t *chunk_shape,
                                             struct zarrplan_partition **out,
                                             struct zarrplan_error *error);

void zarrplan_plan_free(struct zarrplan_plan *plan);

// Checks that the ranks agree and keeps both; resolves nothing yet. Unless you need that delay, use
// zarrplan_partition_create.
zarrplan_status zarrplan_plan_create(const struct zarrplan_transform *transform,
                                     const struct zarrplan_grid *grid,
                                     struct zarrplan_plan **out,
                                     struct zarrplan_error *error);

// Resolves the plan on the first call; later calls return new handles to the same tables. A
// coordinate outside the grid is OUT_OF_BOUNDS.
zarrplan_status zarrplan_plan_partition(const struct zarrplan_plan *plan,
                                        struct zarrplan_partition **out,
                                        struct zarrplan_error *error);

void zarrplan_projection_free(struct zarrplan_projection *projection);

// The projection of a row. To walk them all, count the rows from 0.
zarrplan_status zarrplan_partition_projection(const struct zarrplan_partition *partition,
                                              int64_t row,
                                              struct zarrplan_projection **out,
                                              struct zarrplan_error *error);

// The chunk's number and its box in storage; each output may be NULL. rank is the storage rank.
zarrplan_status zarrplan_projection_chunk(const struct zarrplan_projection *projection,
                                          size_t rank,
                                          int64_t *chunk,
                                          int64_t *start,
                                          int64_t *data_shape,
                                          int64_t *codec_shape,
                                          struct zarrplan_error *error);

// Writes a ZARRPLAN_COVERAGE_ constant.
zarrplan_status zarrplan_projection_coverage(const struct zarrplan_projection *projection,
                                             uint8_t *out,
                                             struct zarrplan_error *error);

// Two new transforms from the row's cells: to coordinates in the chunk, and to request
// coordinates. Their domain is the one that zarrplan_transform_intersect gives for the chunk.
zarrplan_status zarrplan_projection_transforms(const struct zarrplan_projection *projection,
                                               struct zarrplan_transform **local,
                                               struct zarrplan_transform **request,
                                               struct zarrplan_error *error);

// ==== Copying a row ==============================================================================

// Flag: chunk buffers have the data shape, as in N5, rather than the codec shape.
#define ZARRPLAN_COPY_CLIPPED_CHUNKS 1

// `count` items. Offsets are bytes from each buffer's lowest address, and strides are bytes.
typedef struct zarrplan_run {
  int64_t count;
  int64_t chunk_offset;
  int64_t chunk_stride;
  int64_t request_offset;
  int64_t request_stride;
} zarrplan_run;

void zarrplan_copier_free(struct zarrplan_copier *copier);

// chunk_order lists the storage axes from slowest to fastest in a chunk buffer (NULL: C order).
// request_strides are in bytes, of any sign (NULL: C order); zeros broadcast a value in a scatter.
zarrplan_status zarrplan_copier_create(const struct zarrplan_partition *partition,
                                       size_t item_size,
                                       size_t storage_rank,
                                       const int64_t *chunk_order,
                                       size_t request_rank,
                                       const int64_t *request_strides,
                                       uint32_t flags,
                                       struct zarrplan_copier **out,
                                       struct zarrplan_error *error);

// The bytes that the request buffer needs.
size_t zarrplan_copier_request_size(const struct zarrplan_copier *copier);

// The bytes of a row's chunk buffer.
zarrplan_status zarrplan_copier_chunk_size(const struct zarrplan_copier *copier,
                                           int64_t row,
                                           size_t *out,
                                           struct zarrplan_error *error);

// Copies a row's cells from its chunk into the request.
//
// Here and below, each buffer is given by its lowest address and its size in bytes, and needs no
// alignment. One too short for its whole shape is INVALID_ARGUMENT before any byte moves, and so
// are two that overlap. So is a gather or fill whose request strides do not nest: leaving out axes
// of extent 1, each |stride| must be at least item_size + the sum of (extent - 1) * |stride| over
// the smaller ones.
zarrplan_status zarrplan_copier_gather(const struct zarrplan_copier *copier,
                                       int64_t row,
                                       const void *chunk,
                                       size_t chunk_size,
                                       void *request,
                                       size_t request_size,
                                       struct zarrplan_error *error);

// Copies a row's cells from the request into its chunk. Where a cell is named twice, the later
// request cell in C order wins.
zarrplan_status zarrplan_copier_scatter(const struct zarrplan_copier *copier,
                                        int64_t row,
                                        void *chunk,
                                        size_t chunk_size,
                                        const void *request,
                                        size_t request_size,
                                        struct zarrplan_error *error);

// For a chunk that is not stored: writes the item at `value` to the row's request cells.
zarrplan_status zarrplan_copier_fill(const struct zarrplan_copier *copier,
                                     int64_t row,
                                     const void *value,
                                     void *request,
                                     size_t request_size,
                                     struct zarrplan_error *error);

// Writes the item at `value` to the chunk's cells past the array's edge, which scatter leaves alone.
zarrplan_status zarrplan_copier_pad(const struct zarrplan_copier *copier,
                                    int64_t row,
                                    const void *value,
                                    void *chunk,
                                    size_t chunk_size,
                                    struct zarrplan_error *error);

// The row's next runs, for a host that copies by itself. *cursor is 0 at first and otherwise
// opaque; *count is 0 once all are given. Copying them in order has the effect of gather, or of
// scatter. A capacity of 0 is INVALID_ARGUMENT.
zarrplan_status zarrplan_copier_runs(const struct zarrplan_copier *copier,
                                     int64_t row,
                                     int64_t *cursor,
                                     struct zarrplan_run *out,
                                     size_t capacity,
                                     size_t *count,
                                     struct zarrplan_error *error);

// Where the row's whole chunk buffer can be decoded straight into the request buffer: its byte
// offset there, or -1. Exact where every table is strided; otherwise it may answer -1.
zarrplan_status zarrplan_copier_direct_offset(const struct zarrplan_copier *copier,
                                              int64_t row,
                                              int64_t *out,
                                              struct zarrplan_error *error);

// ==== Shards and byte ranges =====================================================================

void zarrplan_shard_free(struct zarrplan_shard *shard);

// At level 0 the partition is over the layout's grid; at level n + 1 it is the partition of a
// shard of level n. A level that the layout lacks is OUT_OF_BOUNDS, and a row whose codec shape is
// not that level's is INVALID_ARGUMENT.
zarrplan_status zarrplan_shard_create(const struct zarrplan_layout *layout,
                                      size_t level,
                                      const struct zarrplan_partition *partition,
                                      int64_t row,
                                      struct zarrplan_shard **out,
                                      struct zarrplan_error *error);

// A new handle to the row, subdivided into the shard's inner chunks.
zarrplan_status zarrplan_shard_partition(const struct zarrplan_shard *shard,
                                         struct zarrplan_partition **out,
                                         struct zarrplan_error *error);

// The index slots of that partition's rows [first, first + count).
zarrplan_status zarrplan_shard_slots(const struct zarrplan_shard *shard,
                                     int64_t first,
                                     size_t count,
                                     int64_t *out,
                                     struct zarrplan_error *error);

// The index has *slot_count slots and *size bytes, at *offset: 0, or -*size, from the shard's end.
// Each output may be NULL.
zarrplan_status zarrplan_shard_index_range(const struct zarrplan_shard *shard,
                                           int64_t *slot_count,
                                           int64_t *offset,
                                           int64_t *size,
                                           struct zarrplan_error *error);

// Byte ranges by slot, both -1 for an absent chunk; one of size 0 is present. A wrong length or
// checksum, a half-absent slot, or a range past int64 or shard_size (-1: unknown), is PARSE. A
// wrong slot_count is INVALID_ARGUMENT.
zarrplan_status zarrplan_shard_decode_index(const struct zarrplan_shard *shard,
                                            const void *index,
                                            size_t index_size,
                                            int64_t shard_size,
                                            size_t slot_count,
                                            int64_t *offsets,
                                            int64_t *sizes,
                                            struct zarrplan_error *error);

// zarrplan_shard_decode_index for one slot, or OUT_OF_BOUNDS. It checks the index's length and
// checksum, but no other slot. Each output may be NULL.
zarrplan_status zarrplan_shard_decode_slot(const struct zarrplan_shard *shard,
                                           const void *index,
                                           size_t index_size,
                                           int64_t shard_size,
                                           int64_t slot,
                                           int64_t *offset,
                                           int64_t *size,
                                           struct zarrplan_error *error);

// Writes the index for those byte ranges. index_size is at least the index's size.
zarrplan_status zarrplan_shard_encode_index(const struct zarrplan_shard *shard,
                                            size_t slot_count,
                                            const int64_t *offsets,
                                            const int64_t *sizes,
                                            void *index,
                                            size_t index_size,
                                            struct zarrplan_error *error);

// Merges byte ranges, given in any order, into few reads. In order of offset, a range joins the
// current read if the gap is at most max_gap and the read stays within max_size. read_of[i] is
// range i's read, or -1 for an absent range (offset -1). Each output array has room for `count`.
zarrplan_status zarrplan_ranges_coalesce(size_t count,
                                         const int64_t *offsets,
                                         const int64_t *sizes,
                                         int64_t max_gap,
                                         int64_t max_size,
                                         int64_t *read_of,
                                         int64_t *read_offsets,
                                         int64_t *read_sizes,
                                         size_t *read_count,
                                         struct zarrplan_error *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ZARRPLAN_H */
