#define _POSIX_C_SOURCE 200809L
#include "staging.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char TEMPLATE[] = ".partial-XXXXXX";

typedef struct created {
  struct created *older;
  bool is_directory;
  char name[];
} created;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number) { interrupted = signal_number; }

staging staging_begin(void) {
  const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  signal(SIGXFSZ, SIG_IGN); /* a file size limit becomes an ordinary write error */
  const mode_t mask = umask(0);
  umask(mask);
  return (staging){.file_mode = 0666 & ~mask};
}

/* The record comes first, so that nothing is ever created without one. */
static created *remember(staging *self, const char *name, bool is_directory,
                         zarrplan_error *error) {
  created *entry = allocate(1, sizeof *entry + strlen(name) + sizeof TEMPLATE, error);
  if (!entry) return NULL;
  entry->older = self->newest;
  entry->is_directory = is_directory;
  strcat(strcpy(entry->name, name), is_directory ? "" : TEMPLATE);
  return self->newest = entry;
}

static void forget_newest(staging *self) {
  created *entry = self->newest;
  self->newest = entry->older;
  free(entry);
}

static bool make_parents(staging *self, path target, zarrplan_error *error) {
  char *slash = strrchr(target.text, '/');
  if (!slash || slash == target.text) return true;
  *slash = '\0';
  if (access(target.text, F_OK) == 0) return true;
  if (!make_parents(self, target, error) || !remember(self, target.text, true, error)) return false;
  if (mkdir(target.text, 0777) == 0) return true;
  const bool made_by_another = errno == EEXIST || fail_errno(error);
  forget_newest(self);
  return made_by_another;
}

bool staging_put(staging *self, const path *target, const bytes *data, zarrplan_error *error) {
  if (interrupted) return fail(error, "interrupted");
  mode_t mode = self->file_mode;
  struct stat old;
  if (stat(target->text, &old) == 0) {
    if (!S_ISREG(old.st_mode)) return fail(error, "not a regular file"); /* rename would fail */
    mode = old.st_mode & 0777;
  } else if (!make_parents(self, *target, error)) {
    return false;
  }

  created *temporary = remember(self, target->text, false, error);
  if (!temporary) return false;
  const int file = mkstemp(temporary->name);
  if (file < 0) {
    fail_errno(error);
    forget_newest(self);
    return false;
  }
  return file_write(fdopen(file, "wb"), data, error) &&
         (chmod(temporary->name, mode) == 0 || fail_errno(error));
}

bool staging_commit(staging *self, zarrplan_error *error) {
  for (; self->newest; forget_newest(self)) {
    if (self->newest->is_directory) continue;
    const char *temporary = self->newest->name;
    path target = {{0}};
    memcpy(target.text, temporary, strlen(temporary) - strlen(TEMPLATE));
    if (rename(temporary, target.text) != 0) {
      fail(error, "cannot rename, so the write may be incomplete: %s", strerror(errno));
      return fail_in(error, target.text);
    }
  }
  return true;
}

void staging_end(staging *self) {
  for (; self->newest; forget_newest(self)) remove(self->newest->name);
}
