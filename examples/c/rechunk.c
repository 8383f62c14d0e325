/* rechunk: copies a Zarr array into a new one with other chunks, under a bound on memory.
 *
 *     rechunk maps.zarr/rain series.zarr --chunks 365,30,30 --memory 100M
 *
 * Built with WITH_MPI and started by mpirun, each rank copies its own part. If any fails or is
 * interrupted, the unfinished array is deleted.
 */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zarrplan.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static const char USAGE[] =
    "usage: rechunk SOURCE TARGET --chunks A,B,... [--shards A,B,...] [--memory BYTES]\n"
    "  SOURCE    the path or the URL of an array\n"
    "  TARGET    the path of a new one, which gets its attributes and dimension names\n"
    "  --chunks  the shape of an innermost chunk\n"
    "  --shards  the shape of a shard, a multiple of that\n"
    "  --memory  for each process, such as 500M or 2G; the default is 256M\n";

typedef struct shape {
  size_t rank;
  int64_t extents[ZARRPLAN_MAX_RANK];
} shape;

typedef struct arguments {
  const char *source, *target;
  shape chunks, shards;
  int64_t memory;
} arguments;

static zarrplan_error error;
#define OK(call, ...) (zarrplan_##call(__VA_ARGS__, &error) == ZARRPLAN_OK)

static int rank = 0, ranks = 1, shown = -1; /* That is the percentage on the screen. */
static volatile sig_atomic_t interrupted;

/* Reads a positive number, and moves `text` past it. */
static bool parse_number(const char **text, int64_t *out) {
  char *end;
  errno = 0;
  *out = strtoll(*text, &end, 10);
  *text = end;
  return errno == 0 && *out > 0;
}

static bool parse_shape(const char *text, shape *out) {
  for (out->rank = 0; out->rank < ZARRPLAN_MAX_RANK; text++) {
    if (!parse_number(&text, &out->extents[out->rank++])) return false;
    if (*text != ',' && *text != 'x') return *text == '\0';
  }
  return false;
}

/* K, M, G and T are powers of 1024, with or without a "B" or an "iB". */
static bool parse_size(const char *text, int64_t *out) {
  const char *units = "KkMmGgTt", *unit = NULL;
  if (!parse_number(&text, out)) return false;
  if (*text && (unit = strchr(units, *text))) text++;
  const int bits = unit ? 10 * (1 + (int)(unit - units) / 2) : 0;
  if (*out > INT64_MAX >> bits) return false;
  *out <<= bits;
  return !*text || strcmp(text, "B") == 0 || (unit && strcmp(text, "iB") == 0);
}

static bool parse(char **words, arguments *out) {
  for (; *words; words++) {
    const char *word = *words, *value = word[0] == '-' && words[1] ? *++words : "";
    if (strcmp(word, "--chunks") == 0 && parse_shape(value, &out->chunks)) continue;
    if (strcmp(word, "--shards") == 0 && parse_shape(value, &out->shards)) continue;
    if (strcmp(word, "--memory") == 0 && parse_size(value, &out->memory)) continue;
    if (word[0] == '-' || out->target) {
      if (rank == 0) fprintf(stderr, "rechunk: cannot understand \"%s %s\"\n", word, value);
      return false;
    }
    *(out->source ? &out->target : &out->source) = word;
  }
  return out->target && out->chunks.rank > 0;
}

static void note_interrupt(int signal_number) { interrupted = signal_number; }

static int32_t show_progress(void *context, int64_t done, int64_t total) {
  static const char BAR[] = "########################################";
  const int percent = total > 0 ? (int)(100.0 * done / total) : 0, width = sizeof BAR - 1;
  if (*(const bool *)context && percent != shown) {
    fprintf(stderr, "\r[%-*.*s] %3d%%", width, width * percent / 100, BAR, shown = percent);
  }
  return interrupted;
}

/* Reports this rank's failure, and waits to hear whether any has failed. */
static bool all_succeeded(int ok) {
  if (shown >= 0) fputc('\n', stderr), shown = -1;
  if (!ok) fprintf(stderr, "rechunk: %s\n", interrupted ? "interrupted" : error.message);
#ifdef WITH_MPI
  MPI_Allreduce(MPI_IN_PLACE, &ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
#endif
  return ok;
}

static bool create(const arguments *given, const zarrplan_store *to, const zarrplan_array *source,
                   zarrplan_array **out) {
  const shape *chunks = &given->chunks, *shards = &given->shards;
  if (shards->rank > 0 && shards->rank != chunks->rank) {
    return strcpy(error.message, "--shards and --chunks differ in their number of axes"), false;
  }
  return OK(array_create_like, to, "", source, chunks->rank, chunks->extents,
            shards->rank ? shards->extents : NULL, out);
}

static bool rechunk(const arguments *given) {
  bool has_bar = rank == 0 && isatty(STDERR_FILENO);
  const zarrplan_monitor monitor = {show_progress, &has_bar};
  zarrplan_store *from = NULL, *to = NULL;
  zarrplan_array *source = NULL, *watched = NULL, *target = NULL;
  bool ok = all_succeeded(OK(store_open, given->source, 0, NULL, &from) &&
                          OK(array_open, from, "", &source) &&
                          OK(array_with_monitor, source, &monitor, &watched) &&
                          OK(store_open, given->target, 0, NULL, &to) &&
                          (rank > 0 || create(given, to, source, &target)));
  const bool has_created = target;
  ok = ok && all_succeeded((target || OK(array_open, to, "", &target)) &&
                           OK(array_copy, watched, target, given->memory, rank, ranks));
  if (!ok && has_created && !OK(store_delete_node, to, "")) {
    fprintf(stderr, "rechunk: the unfinished array is still there: %s\n", error.message);
  }
  zarrplan_array_free(target), zarrplan_array_free(watched), zarrplan_array_free(source);
  zarrplan_store_free(to), zarrplan_store_free(from);
  return ok;
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided); /* The library has threads. */
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  arguments given = {.memory = 256 << 20};
  const bool is_understood = argc > 0 && parse(argv + 1, &given);
  if (!is_understood && rank == 0) fputs(USAGE, stderr);
  const int status = !is_understood ? 2 : rechunk(&given) ? 0 : interrupted ? 128 + interrupted : 1;
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return status;
}
