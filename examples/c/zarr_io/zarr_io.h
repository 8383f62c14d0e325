/* What the files of zarr_io share. Start reading at read.c and write.c. */
#ifndef ZARR_IO_H
#define ZARR_IO_H

#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zarrplan.h>

/* error.c. A function that returns false has left the cause in `failure`. These set it: as printf
 * would, from errno, or by putting before it the name of what is at fault. */
extern zarrplan_error failure;
#define OK(call) ((call) == ZARRPLAN_OK)
bool fail(const char *format, ...);
bool fail_errno(void);
bool fail_in(const char *name);

/* bytes.c. Where `data` is NULL, nothing is stored. Whoever passes a `bytes *` frees its data. */
typedef struct bytes {
  uint8_t *data;
  size_t size;
} bytes;
bool bytes_resize(bytes *self, uint64_t size);
bytes bytes_slice(bytes whole, int64_t offset, int64_t size);
void *allocate(size_t count, size_t size); /* zeroed */

/* file.c. A store on HTTP or S3 would make a range request where object_get calls pread. */
enum { PATH_SIZE = 4096 };
typedef struct object {
  int file; /* -1 if the object is not stored */
  int64_t size;
} object;
bool path_join(const char *directory, const char *name, char path[PATH_SIZE]);
bool object_open(const char *path, object *out);
void object_close(object stored);
bool object_get(object stored, int64_t offset, int64_t size, bytes *out);
bool file_read(const char *path, size_t limit, bytes *out);

/* staging.c. Files are put beside their targets, and then all are renamed or all are removed. */
void staging_begin(void);
bool staging_put(const char *path, bytes data);
bool staging_end(bool commit);

/* job.c. A selection of an array, and the buffer for its cells. Close it after a failure too. */
typedef struct job {
  const char *directory;
  zarrplan_layout *layout;
  zarrplan_options options;
  zarrplan_read *read; /* one of these two is NULL */
  zarrplan_write *write;
  bytes request; /* job_open gives it a size but no data */
} job;
bool job_open(const char *directory, const char *selection, bool outer, bool writing, job *out);
void job_close(job *self);

/* codecs.c. All the codecs of a level. Decoding must give `size` bytes, unless that is -1. */
bool check_codecs(const job *self);
bool decode(const job *self, size_t level, bytes in, int64_t size, bytes *out);
bool encode(const job *self, size_t level, bytes *data);

/* read.c and write.c */
bool read_steps(const job *self, int64_t first, int64_t end);
bool write_parts(const job *self);

#endif
