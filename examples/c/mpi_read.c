/* mpi_read: sums a selection of a Zarr array on any number of MPI ranks.
 *
 *     mpiexec -n 3 mpi_read [--outer] ARRAY_DIR SELECTION
 *
 * Every rank plans the same read and so numbers the same steps. It can therefore pick its own range
 * of them without a word to the others, and each object is fetched and decoded by one rank alone.
 * A rank's request starts as zeros and stays so outside its share. It takes address space for the
 * whole result, but memory only for the pages that its steps write. Integer sums are exact as far
 * as a long double is, and the last digits of a float sum depend on the number of ranks.
 */
#include "zarr_io/zarr_io.h"

#include <inttypes.h>
#include <mpi.h>

typedef long double summer(bytes cells);

#define DEFINE_SUM(type)                                                                   \
  static long double sum_##type(bytes cells) {                                             \
    long double sum = 0;                                                                   \
    for (size_t i = 0; i < cells.size / sizeof(type); i++) sum += ((type *)cells.data)[i]; \
    return sum;                                                                            \
  }
DEFINE_SUM(int8_t) DEFINE_SUM(int16_t) DEFINE_SUM(int32_t) DEFINE_SUM(int64_t)
DEFINE_SUM(uint8_t) DEFINE_SUM(uint16_t) DEFINE_SUM(uint32_t) DEFINE_SUM(uint64_t)
DEFINE_SUM(float) DEFINE_SUM(double)

static long double count_true(bytes cells) {
  size_t count = 0;
  for (size_t i = 0; i < cells.size; i++) count += cells.data[i] != 0;
  return count;
}

static const struct {
  const char *type;
  summer *sum;
} SUMMERS[] = {
    {"int8", sum_int8_t},     {"int16", sum_int16_t},   {"int32", sum_int32_t},
    {"int64", sum_int64_t},   {"uint8", sum_uint8_t},   {"uint16", sum_uint16_t},
    {"uint32", sum_uint32_t}, {"uint64", sum_uint64_t}, {"float32", sum_float},
    {"float64", sum_double},  {"bool", count_true},
};

static summer *find_summer(const zarrplan_layout *layout) {
  zarrplan_extension type;
  if (!OK(zarrplan_layout_data_type(layout, &type, &failure))) return NULL;
  for (size_t i = 0; i < sizeof SUMMERS / sizeof *SUMMERS; i++) {
    if (strcmp(type.name, SUMMERS[i].type) == 0) return SUMMERS[i].sum;
  }
  fail("unsupported data type \"%s\"", type.name);
  return NULL;
}

/* Shares differ by one step at most. */
static int64_t first_step(int64_t steps, int rank, int ranks) {
  const int64_t spare = steps % ranks;
  return steps / ranks * rank + (rank < spare ? rank : spare);
}

static bool sum_share(job *self, int rank, int ranks, long double *out) {
  const int64_t steps = zarrplan_read_step_count(self->read);
  const int64_t first = first_step(steps, rank, ranks), end = first_step(steps, rank + 1, ranks);
  summer *sum = find_summer(self->layout);
  if (!sum) return false;
  self->request.data = allocate(self->request.size, 1);
  if (!self->request.data || !read_steps(self, first, end)) return false;
  *out = sum(self->request);
  printf("rank %d of %d: steps [%" PRId64 ", %" PRId64 ") add %.21Lg\n", rank, ranks, first, end,
         *out);
  fflush(stdout);
  return true;
}

static int sum_selection(const char *directory, const char *selection, bool outer, int rank,
                         int ranks) {
  job self;
  long double share = 0, sum = 0;
  const int ok =
      job_open(directory, selection, outer, false, &self) && sum_share(&self, rank, ranks, &share);
  if (!ok) fprintf(stderr, "mpi_read: rank %d: %s\n", rank, failure.message);
  job_close(&self);

  /* A rank that failed still takes part, or the others would wait for it forever. */
  int all_ok;
  MPI_Allreduce(&ok, &all_ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  MPI_Reduce(&share, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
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
    status = sum_selection(argv[1 + outer], argv[2 + outer], outer, rank, ranks);
  } else if (rank == 0) {
    fputs("usage: mpiexec -n RANKS mpi_read [--outer] ARRAY_DIR SELECTION\n", stderr);
  }
  MPI_Finalize();
  return status;
}
