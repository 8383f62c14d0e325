/* mpi_read: sums a selection of a Zarr array on any number of MPI ranks.
 *
 *     mpiexec -n 3 mpi_read [--outer] ARRAY SELECTION
 *
 * Every rank plans the same selection and so numbers the same stored objects. It can therefore pick
 * its own range of them without a word to the others, and each object is read by one rank alone. A
 * rank holds the selected cells of one object at a time. Integer sums are exact as far as a long
 * double is, and the last digits of a float sum depend on the number of ranks.
 */
#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zarrplan.h>

/* A function that returns false has left the cause in `error`. */
static zarrplan_error error;
#define OK(call, ...) (zarrplan_##call(__VA_ARGS__, &error) == ZARRPLAN_OK)

typedef union number {
  int64_t integer;
  uint64_t natural;
  double real;
} number;

/* Each type is read as the widest of its kind. */
static bool add_cells(const zarrplan_array *view, const char *own_type, long double *sum) {
  const bool is_signed = strncmp(own_type, "int", 3) == 0, is_unsigned = own_type[0] == 'u';
  int64_t shape[ZARRPLAN_MAX_RANK];
  size_t rank = zarrplan_array_rank(view), count = 1;
  if (!OK(array_shape, view, rank, shape)) return false;
  for (size_t axis = 0; axis < rank; axis++) count *= shape[axis];
  number *cells = calloc(count, sizeof *cells);
  if (!cells) return strcpy(error.message, "out of memory"), false;
  const char *type = is_signed ? "int64" : is_unsigned ? "uint64" : "float64";
  const bool ok = OK(array_read, view, type, cells, count * sizeof *cells);
  for (size_t i = 0; ok && i < count; i++) {
    if (is_signed) *sum += cells[i].integer;
    else if (is_unsigned) *sum += cells[i].natural;
    else *sum += cells[i].real;
  }
  free(cells);
  return ok;
}

/* A row of the partition is one object. Its projection says which cells of the selection lie there. */
static bool add_object(const zarrplan_array *view, const char *type, const zarrplan_transform *selected,
                       const zarrplan_partition *objects, int64_t row, long double *sum) {
  zarrplan_projection *projection = NULL;
  zarrplan_transform *local = NULL, *positions = NULL, *cells = NULL;
  zarrplan_array *share = NULL;
  const bool ok = OK(partition_projection, objects, row, &projection) &&
                  OK(projection_transforms, projection, &local, &positions) &&
                  OK(transform_compose, selected, positions, &cells) &&
                  OK(array_with_transform, view, cells, &share) && add_cells(share, type, sum);
  zarrplan_array_free(share), zarrplan_projection_free(projection);
  zarrplan_transform_free(local), zarrplan_transform_free(positions), zarrplan_transform_free(cells);
  return ok;
}

/* Shares differ by one object at most. */
static int64_t first_object(int64_t count, int rank, int ranks) {
  const int64_t spare = count % ranks;
  return count / ranks * rank + (rank < spare ? rank : spare);
}

static bool sum_share(char **arguments, uint32_t mode, int rank, int ranks, long double *sum) {
  zarrplan_store *store = NULL;
  zarrplan_array *array = NULL, *view = NULL;
  zarrplan_layout *layout = NULL;
  zarrplan_grid *grid = NULL;
  zarrplan_transform *selected = NULL;
  zarrplan_partition *objects = NULL;
  zarrplan_extension type;
  int64_t count = 0;
  bool ok = OK(store_open, arguments[0], 0, NULL, &store) && OK(array_open, store, "", &array) &&
            OK(array_select_text, array, arguments[1], mode, &view) &&
            OK(array_layout, view, &layout) && OK(layout_data_type, layout, &type) &&
            OK(layout_grid, layout, &grid) && OK(array_transform, view, &selected) &&
            OK(partition_create, selected, grid, &objects) && OK(partition_row_count, objects, &count);
  const int64_t first = first_object(count, rank, ranks), end = first_object(count, rank + 1, ranks);
  for (int64_t row = first; ok && row < end; row++) {
    ok = add_object(view, type.name, selected, objects, row, sum);
  }
  if (ok) {
    printf("rank %d of %d: steps [%" PRId64 ", %" PRId64 ") add %.21Lg\n", rank, ranks, first, end, *sum);
    fflush(stdout);
  }
  zarrplan_partition_free(objects), zarrplan_transform_free(selected), zarrplan_grid_free(grid);
  zarrplan_layout_free(layout), zarrplan_array_free(view), zarrplan_array_free(array);
  zarrplan_store_free(store);
  return ok;
}

int main(int argc, char **argv) {
  int rank, ranks, all_ok, provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided); /* The library has threads. */
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool outer = argc > 1 && strcmp(argv[1], "--outer") == 0;
  if (argc != 3 + outer) {
    if (rank == 0) fputs("usage: mpiexec -n RANKS mpi_read [--outer] ARRAY SELECTION\n", stderr);
    return MPI_Finalize(), 2;
  }
  long double share = 0, sum = 0;
  const int ok = sum_share(argv + 1 + outer, outer ? ZARRPLAN_SELECT_OUTER : 0, rank, ranks, &share);
  if (!ok) fprintf(stderr, "mpi_read: rank %d: %s\n", rank, error.message);

  /* A rank that failed still takes part, or the others would wait for it forever. */
  MPI_Allreduce(&ok, &all_ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  MPI_Reduce(&share, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (all_ok && rank == 0) printf("sum %.21Lg\n", sum);
  return MPI_Finalize(), !all_ok;
}
