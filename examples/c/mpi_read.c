/* mpi_read: sums a selection of a Zarr array on any number of MPI ranks.
 *
 *     mpiexec -n 3 mpi_read [--outer] ARRAY_DIR SELECTION
 *
 * Every rank plans the same selection and so numbers the same rows. It can therefore pick its own
 * range of them without a word to the others. No rank holds the result: each adds up the cells
 * where they lie in its decoded chunks. Integer sums are exact as far as a long double is, and the
 * last digits of a float sum depend on the number of ranks.
 */
#include <inttypes.h>
#include <mpi.h>
#include <string.h>

#include "zarr_io/read.h"

enum { RUNS_PER_CALL = 256 };

typedef struct tally {
  const metadata *meta;
  int64_t cells;
  long double sum;
} tally;

static void add_run(tally *total, const zarrplan_run *run, const bytes *chunk) {
  const dtype *type = &total->meta->type;
  total->cells += run->count;
  if (!chunk) {
    total->sum += dtype_item_value(type, total->meta->fill) * (long double)run->count;
    return;
  }
  for (int64_t i = 0; i < run->count; i++) {
    total->sum += dtype_item_value(type, chunk->data + run->chunk_offset + i * run->chunk_stride);
  }
}

static bool add_chunk(void *total, const zarrplan_copier *copier, int64_t row, const bytes *chunk,
                      zarrplan_error *error) {
  zarrplan_run runs[RUNS_PER_CALL];
  int64_t cursor = 0;
  size_t count;
  do {
    if (!OK(zarrplan_copier_runs(copier, row, &cursor, runs, RUNS_PER_CALL, &count, error))) {
      return false;
    }
    for (size_t i = 0; i < count; i++) add_run(total, &runs[i], chunk);
  } while (count > 0);
  return true;
}

/* Shares differ by one row at most. */
static int64_t first_row(int64_t rows, int rank, int ranks) {
  const int64_t spare = rows % ranks;
  return rows / ranks * rank + (rank < spare ? rank : spare);
}

static bool add_share(const zarr_array *array, const chunk_set *objects, int rank, int ranks,
                      tally *total, zarrplan_error *error) {
  const int64_t first = first_row(objects->rows, rank, ranks);
  const int64_t end = first_row(objects->rows, rank + 1, ranks);
  for (int64_t row = first; row < end; row++) {
    if (!read_object(array, objects, row, (chunk_consumer){add_chunk, total}, error)) return false;
  }
  printf("rank %d of %d: rows [%" PRId64 ", %" PRId64 "), %" PRId64 " cells\n", rank, ranks, first,
         end, total->cells);
  fflush(stdout);
  return true;
}

static int sum_selection(const char *directory, const char *selection, uint32_t mode, int rank,
                         int ranks) {
  zarrplan_error error = {0};
  zarr_array array;
  chunk_set objects = {0};
  tally share = {.meta = &array.meta};
  const int ok = array_open(directory, &array, &error) &&
                 array_select(&array, selection, mode, &objects, &error) &&
                 add_share(&array, &objects, rank, ranks, &share, &error);
  if (!ok) fprintf(stderr, "mpi_read: rank %d: %s\n", rank, error.message);
  chunk_set_free(&objects);
  array_close(&array);

  /* A rank that failed still takes part, or the others would wait for it forever. */
  int all_ok;
  long double sum = 0;
  MPI_Allreduce(&ok, &all_ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  MPI_Reduce(&share.sum, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (all_ok && rank == 0) printf("sum %.21Lg\n", sum);
  return all_ok ? 0 : 1;
}

int main(int argc, char **argv) {
  int rank, ranks, status = 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool outer = argc > 1 && strcmp(argv[1], "--outer") == 0;
  if (argc == 3 + outer) {
    const uint32_t mode = outer ? ZARRPLAN_SELECT_OUTER : ZARRPLAN_SELECT_NUMPY;
    status = sum_selection(argv[1 + outer], argv[2 + outer], mode, rank, ranks);
  } else if (rank == 0) {
    fputs("usage: mpiexec -n RANKS mpi_read [--outer] ARRAY_DIR SELECTION\n", stderr);
  }
  MPI_Finalize();
  return status;
}
