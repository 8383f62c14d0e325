/* A reader sees each file whole, old or new, after a crash too. Nothing is locked, so two writers
 * must not share an object, and a crash may leave some files new and the others old. */
#include "zarr_io.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* A directory, or a temporary file whose name is that of its target and SUFFIX. */
typedef struct created {
  struct created *older;
  bool is_file;
  char name[];
} created;

static const char SUFFIX[] = ".partial-XXXXXX";
static created *newest;
static mode_t creation_mask;
static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number) { interrupted = signal_number; }

void staging_begin(void) {
  const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  signal(SIGXFSZ, SIG_IGN); /* a file size limit becomes an ordinary write error */
  umask(creation_mask = umask(0));
}

/* Makes a file, or a directory if `file` is NULL, after any parents that are missing. */
static bool create(const char *name, int *file) {
  char parent[PATH_SIZE], *slash = strrchr(strcpy(parent, name), '/');
  if (slash) *slash = '\0';
  if (slash && *parent && access(parent, F_OK) != 0 && !create(parent, NULL)) return false;

  created *entry = allocate(1, sizeof *entry + strlen(name) + sizeof SUFFIX);
  if (!entry) return false;
  *entry = (created){newest, file != NULL};
  strcat(strcpy(entry->name, name), file ? SUFFIX : "");
  const bool made = file ? (*file = mkstemp(entry->name)) >= 0 : mkdir(name, 0777) == 0;
  const bool ok = made || (!file && errno == EEXIST) || fail_errno(); /* another writer made it */
  if (made) newest = entry;
  else free(entry);
  return ok;
}

bool staging_put(const char *path, bytes data) {
  if (interrupted) return fail("interrupted");
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return fail("not a regular file"); /* rename would fail */
  int file;
  if (!create(path, &file)) return false;
  bool ok = fchmod(file, exists ? old.st_mode & 0777 : 0666 & ~creation_mask) == 0;
  for (size_t at = 0; ok && at < data.size;) {
    const ssize_t written = write(file, data.data + at, data.size - at);
    ok = written > 0;
    at += (size_t)written;
  }
  ok = (ok && fsync(file) == 0) || fail_errno();
  return (close(file) == 0 || fail_errno()) && ok;
}

static bool rename_to_target(const char *name) {
  char target[PATH_SIZE] = "";
  memcpy(target, name, strlen(name) - strlen(SUFFIX));
  if (rename(name, target) == 0) return true;
  fail("cannot rename, so the write may be incomplete: %s", strerror(errno));
  return fail_in(target);
}

bool staging_end(bool commit) {
  for (created *entry; (entry = newest); free(entry)) {
    newest = entry->older;
    if (commit && entry->is_file) commit = rename_to_target(entry->name);
    if (!commit) remove(entry->name);
  }
  return commit;
}
