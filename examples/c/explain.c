/* explain: shows which stored objects of a Zarr array a selection touches, which cells of each, and
 * the fetches that a read of them starts with.
 *
 *     explain examples/data/regular/zarr.json '5:25, [3, 47, 12]'
 *
 * It reads only the metadata. Every listing is cut short, and nothing here costs time or memory in
 * proportion to the grid, so it answers at once for an array of any size.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zarrplan.h>

enum {
  SHOWN_TABLE_ROWS = 6,
  SHOWN_CELLS = 4,
  SHOWN_KEYS = 24,
  SHOWN_FETCHES = 8,
  KEY_SIZE = ZARRPLAN_MAX_RANK * sizeof "/9223372036854775807",
  PICTURE_HEIGHT = 16,
  PICTURE_WIDTH = 36,
  MAX_METADATA_SIZE = 256 << 20, /* the library refuses longer text */
};

static const char USAGE[] =
    "usage: explain [--outer] METADATA SELECTION\n"
    "  METADATA   an array's zarr.json or .zarray\n"
    "  SELECTION  as in NumPy, such as '10:50, ::-3, [4, 1, 7]'; empty selects everything\n"
    "  --outer    each list selects along its own axis, as with oindex\n";

/* By ZARRPLAN_COVERAGE_ and ZARRPLAN_TABLE_ value. */
static const char *const COVERAGE_NAMES[] = {"partial", "full", "repeated"};
static const char COVERAGE_MARKS[] = "+#@";
static const char *const TABLE_NAMES[] = {"", "strided", "indexed", "joint"};

/* A function that returns false has left the cause in `error`. */
static zarrplan_error error;
#define OK(call) ((call) == ZARRPLAN_OK)

typedef struct query {
  zarrplan_layout *layout;
  zarrplan_grid *grid;
  zarrplan_transform *selected;
  zarrplan_partition *partition;
  size_t rank;
  int64_t shape[ZARRPLAN_MAX_RANK];
  int64_t chunk_counts[ZARRPLAN_MAX_RANK];
} query;

/* ---- Planning ---- */

static bool read_text(FILE *file, char **text, size_t *length) {
  for (size_t capacity = 1 << 16; !feof(file) && *length <= MAX_METADATA_SIZE; capacity *= 2) {
    char *grown = realloc(*text, capacity + 1);
    if (!grown) return false;
    *text = grown;
    *length += fread(grown + *length, 1, capacity + 1 - *length, file);
    if (ferror(file)) return false;
  }
  return true;
}

static bool load_layout(const char *path, zarrplan_layout **out) {
  FILE *file = fopen(path, "rb");
  char *text = NULL;
  size_t length = 0;
  const bool loaded = file && read_text(file, &text, &length);
  if (!loaded) snprintf(error.message, sizeof error.message, "%s", strerror(errno));
  const bool ok = loaded && OK(zarrplan_layout_from_json(text, length, out, &error));
  free(text);
  if (file) fclose(file);
  return ok;
}

static bool resolve(const zarrplan_transform *transform, const zarrplan_grid *grid,
                    zarrplan_partition **out) {
  zarrplan_plan *plan = NULL;
  const bool ok = OK(zarrplan_plan_create(transform, grid, &plan, &error)) &&
                  OK(zarrplan_plan_partition(plan, out, &error));
  zarrplan_plan_free(plan);
  return ok;
}

static bool plan_selection(query *q, const char *text, uint32_t mode) {
  if (!OK(zarrplan_layout_grid(q->layout, &q->grid, &error))) return false;
  q->rank = zarrplan_grid_rank(q->grid);
  zarrplan_transform *whole = NULL;
  const bool ok =
      OK(zarrplan_grid_shape(q->grid, q->rank, q->shape, q->chunk_counts, &error)) &&
      OK(zarrplan_layout_transform(q->layout, &whole, &error)) &&
      OK(zarrplan_transform_select_text(whole, text, strlen(text), mode, &q->selected, &error)) &&
      resolve(q->selected, q->grid, &q->partition);
  zarrplan_transform_free(whole);
  return ok;
}

/* One value per storage axis. */
static bool get_row(const zarrplan_partition *partition, int32_t column, int64_t row,
                    int64_t out[ZARRPLAN_MAX_RANK]) {
  return OK(zarrplan_partition_rows(partition, column, row, 1, out, ZARRPLAN_MAX_RANK, &error));
}

/* ---- Shapes ---- */

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void print_tuple(size_t count, const int64_t *values) {
  putchar('(');
  for (size_t i = 0; i < count; i++) printf("%s%" PRId64, i ? ", " : "", values[i]);
  putchar(')');
}

static bool print_shapes(const query *q) {
  int64_t shape[ZARRPLAN_MAX_RANK];
  const size_t rank = zarrplan_transform_request_rank(q->selected);
  if (!OK(zarrplan_transform_domain(q->selected, rank, NULL, shape, &error))) return false;
  printf("array shape ");
  print_tuple(q->rank, q->shape);
  printf(", in a grid of ");
  print_tuple(q->rank, q->chunk_counts);
  printf(" %s\nresult shape ", zarrplan_layout_shard_levels(q->layout) ? "shards" : "chunks");
  print_tuple(rank, shape);
  putchar('\n');
  return true;
}

/* ---- Tables ---- */

static void print_point(size_t width, const int64_t *values) {
  if (width == 1) printf("%" PRId64, *values);
  else print_tuple(width, values);
}

static void print_progression(int64_t first, int64_t count, int64_t step) {
  putchar('[');
  for (int64_t i = 0; i < count; i++) {
    if (i == 2 && count > SHOWN_CELLS) {
      printf(", ...");
      i = count - 1;
    }
    printf("%s%" PRId64, i ? ", " : "", first + i * step);
  }
  putchar(']');
}

static void print_entries(const zarrplan_column *column, int64_t first, int64_t end) {
  putchar('[');
  for (int64_t i = first; i < smaller(end, first + SHOWN_CELLS); i++) {
    if (i > first) printf(", ");
    print_point(column->width, (const int64_t *)column->data + (size_t)i * column->width);
  }
  if (end - first > SHOWN_CELLS) printf(", and %" PRId64 " more", end - first - SHOWN_CELLS);
  putchar(']');
}

/* Borrowing a strided column would build all its rows, of which there may be 2^63. The same slice
 * on its own has the same rows, and the library computes just those that are asked for. */
static bool print_strided_rows(const query *q, const zarrplan_table *table) {
  const int64_t axis = table->storage_axes[0];
  int64_t start[ZARRPLAN_MAX_RANK] = {0}, count[ZARRPLAN_MAX_RANK], step[ZARRPLAN_MAX_RANK] = {0};
  for (size_t a = 0; a < q->rank; a++) count[a] = 1;
  start[axis] = table->offsets[0];
  step[axis] = table->strides[0];
  if (table->request_rank) count[axis] = table->request_shape[0];

  zarrplan_partition *slice = NULL;
  bool ok = OK(zarrplan_partition_from_slice(q->grid, q->rank, start, count, step, &slice, &error));
  for (int64_t row = 0; ok && row < smaller(table->rows, SHOWN_TABLE_ROWS); row++) {
    int64_t chunk[ZARRPLAN_MAX_RANK], local[ZARRPLAN_MAX_RANK];
    int64_t extent[ZARRPLAN_MAX_RANK], origin[ZARRPLAN_MAX_RANK];
    ok = get_row(slice, ZARRPLAN_COLUMN_CHUNK, row, chunk) &&
         get_row(slice, ZARRPLAN_COLUMN_LOCAL_START, row, local) &&
         get_row(slice, ZARRPLAN_COLUMN_EXTENT, row, extent) &&
         get_row(slice, ZARRPLAN_COLUMN_ORIGIN, row, origin);
    if (!ok) break;
    printf("  chunk %" PRId64 ": cells ", chunk[axis]);
    print_progression(local[axis], extent[axis], step[axis]);
    if (table->request_rank) {
      printf(" -> result ");
      print_progression(origin[axis], extent[axis], 1);
    }
    putchar('\n');
  }
  zarrplan_partition_free(slice);
  return ok;
}

static bool print_indexed_rows(const query *q, size_t t, const zarrplan_table *table) {
  zarrplan_column chunk, pointer, local, result;
  const zarrplan_partition *p = q->partition;
  if (!OK(zarrplan_partition_column(p, t, ZARRPLAN_COLUMN_CHUNK, &chunk, &error)) ||
      !OK(zarrplan_partition_column(p, t, ZARRPLAN_COLUMN_POINTER, &pointer, &error)) ||
      !OK(zarrplan_partition_column(p, t, ZARRPLAN_COLUMN_LOCAL, &local, &error)) ||
      !OK(zarrplan_partition_column(p, t, ZARRPLAN_COLUMN_BLOCK_COORDINATES, &result, &error))) {
    return false;
  }
  const int64_t *bounds = pointer.data;
  for (int64_t row = 0; row < smaller(table->rows, SHOWN_TABLE_ROWS); row++) {
    printf("  chunk ");
    print_point(chunk.width, (const int64_t *)chunk.data + (size_t)row * chunk.width);
    printf(": cells ");
    print_entries(&local, bounds[row], bounds[row + 1]);
    printf(" -> result ");
    print_entries(&result, bounds[row], bounds[row + 1]);
    putchar('\n');
  }
  return true;
}

static void print_axes(const char *of, size_t count, const int64_t *axes) {
  printf("%s %s ", of, count == 1 ? "axis" : "axes");
  print_point(count, axes);
}

static bool print_table(const query *q, size_t t) {
  zarrplan_table table;
  if (!OK(zarrplan_partition_table(q->partition, t, &table, &error))) return false;
  printf("\ntable %zu: %s, %" PRId64 " row%s, ", t, TABLE_NAMES[table.kind], table.rows,
         plural(table.rows));
  print_axes("array", table.storage_rank, table.storage_axes);
  if (table.request_rank) print_axes(" -> result", table.request_rank, table.request_axes);
  putchar('\n');
  const bool ok = table.kind == ZARRPLAN_TABLE_STRIDED ? print_strided_rows(q, &table)
                                                       : print_indexed_rows(q, t, &table);
  if (ok && table.rows > SHOWN_TABLE_ROWS) {
    printf("  ... and %" PRId64 " more\n", table.rows - SHOWN_TABLE_ROWS);
  }
  return ok;
}

/* ---- Keys ---- */

/* Prints nothing where the library has no such figures: the array is not sharded, or a codec hides
 * the shard's layout. The key is right either way. */
static void print_inner_chunks(const query *q, int64_t row) {
  zarrplan_shard *shard = NULL;
  zarrplan_partition *inner = NULL;
  int64_t touched, slots, index_offset, index_size;
  if (OK(zarrplan_shard_create(q->layout, 0, q->partition, row, &shard, NULL)) &&
      OK(zarrplan_shard_partition(shard, &inner, NULL)) &&
      OK(zarrplan_partition_row_count(inner, &touched, NULL)) &&
      OK(zarrplan_shard_index_range(shard, &slots, &index_offset, &index_size, NULL))) {
    printf(", %" PRId64 " of %" PRId64 " inner chunk%s", touched, slots, plural(slots));
  }
  zarrplan_partition_free(inner);
  zarrplan_shard_free(shard);
}

static bool print_key(const query *q, int64_t row) {
  int64_t chunk[ZARRPLAN_MAX_RANK];
  char key[KEY_SIZE];
  size_t length;
  uint8_t coverage;
  if (!get_row(q->partition, ZARRPLAN_COLUMN_CHUNK, row, chunk) ||
      !OK(zarrplan_layout_chunk_key(q->layout, q->rank, chunk, key, sizeof key, &length, &error)) ||
      !OK(zarrplan_partition_coverage(q->partition, row, 1, &coverage, &error))) {
    return false;
  }
  printf("  %s  %s", key, COVERAGE_NAMES[coverage]);
  print_inner_chunks(q, row);
  putchar('\n');
  return true;
}

static bool print_keys(const query *q) {
  int64_t rows = INT64_MAX;
  const zarrplan_status status = zarrplan_partition_row_count(q->partition, &rows, &error);
  const bool countless = status == ZARRPLAN_ERROR_OVERFLOW;
  if (!OK(status) && !countless) return false;
  printf("\n%s%" PRId64 " key%s touched\n", countless ? "more than " : "", rows, plural(rows));
  for (int64_t row = 0; row < smaller(rows, SHOWN_KEYS); row++) {
    if (!print_key(q, row)) return false;
  }
  if (countless) puts("  ...");
  else if (rows > SHOWN_KEYS) printf("  ... and %" PRId64 " more\n", rows - SHOWN_KEYS);
  return true;
}

/* ---- Fetches ---- */

static bool print_fetch(const zarrplan_read *read, int64_t number) {
  zarrplan_step step;
  char key[KEY_SIZE];
  if (!OK(zarrplan_read_step(read, number, &step, &error)) ||
      !OK(zarrplan_read_key(read, number, key, sizeof key, NULL, &error))) {
    return false;
  }
  printf("  %s  %s", key, step.kind == ZARRPLAN_STEP_FETCH_INDEX ? "its index, " : "");
  if (step.size < 0) puts("the whole object");
  else if (step.offset < 0) printf("the last %" PRId64 " bytes\n", step.size);
  else printf("bytes %" PRId64 ":%" PRId64 "\n", step.offset, step.offset + step.size);
  return true;
}

/* Later fetches depend on what these give. Only a read needs a data type, and a result that fits
 * in memory, so its refusal is a line of the report and not the end of it. */
static bool print_fetches(const query *q) {
  const zarrplan_target target = {.transform = q->selected};
  zarrplan_read *read;
  if (!OK(zarrplan_read_create(q->layout, NULL, 1, &target, &read, &error))) {
    printf("\nno read is possible: %s\n", error.message);
    return true;
  }
  const int64_t steps = zarrplan_read_step_count(read);
  if (steps) printf("\na read starts with %" PRId64 " fetch%s\n", steps, steps == 1 ? "" : "es");
  bool ok = true;
  for (int64_t i = 0; ok && i < smaller(steps, SHOWN_FETCHES); i++) ok = print_fetch(read, i);
  if (ok && steps > SHOWN_FETCHES) printf("  ... and %" PRId64 " more\n", steps - SHOWN_FETCHES);
  zarrplan_read_free(read);
  return ok;
}

/* ---- The picture ---- */

/* The chunks [first, first + count) of a grid of rank 1 or 2. */
typedef struct window {
  int64_t first[2], count[2];
  char marks[PICTURE_HEIGHT][PICTURE_WIDTH];
} window;

/* The whole grid if it fits, and otherwise as much as fits from the first touched chunk on. */
static bool place_window(const query *q, window *w) {
  int64_t chunk[ZARRPLAN_MAX_RANK] = {0};
  const bool touched = zarrplan_partition_table_count(q->partition) > 0;
  if (touched && !get_row(q->partition, ZARRPLAN_COLUMN_CHUNK, 0, chunk)) return false;
  for (size_t a = 0; a < q->rank; a++) {
    w->count[a] = smaller(q->chunk_counts[a], a + 1 == q->rank ? PICTURE_WIDTH : PICTURE_HEIGHT);
    w->first[a] = smaller(chunk[a], q->chunk_counts[a] - w->count[a]);
  }
  memset(w->marks, '.', sizeof w->marks);
  return true;
}

/* The partition of what the selection has inside the window, which is small whatever the grid. */
static bool resolve_window(const query *q, const window *w, zarrplan_partition **out) {
  int64_t last[2], start[2], last_start[2], shape[2];
  for (size_t a = 0; a < q->rank; a++) last[a] = w->first[a] + w->count[a] - 1;
  if (!OK(zarrplan_grid_chunk_spec(q->grid, q->rank, w->first, start, NULL, NULL, &error)) ||
      !OK(zarrplan_grid_chunk_spec(q->grid, q->rank, last, last_start, shape, NULL, &error))) {
    return false;
  }
  for (size_t a = 0; a < q->rank; a++) shape[a] += last_start[a] - start[a];

  zarrplan_transform *inside = NULL, *positions = NULL;
  const bool ok = OK(zarrplan_transform_intersect(q->selected, q->rank, start, shape, &inside,
                                                  &positions, &error)) &&
                  resolve(inside, q->grid, out);
  zarrplan_transform_free(positions);
  zarrplan_transform_free(inside);
  return ok;
}

static bool mark_window(const query *q, window *w) {
  if (zarrplan_partition_table_count(q->partition) == 0) return true;
  zarrplan_partition *visible = NULL;
  int64_t rows = 0;
  bool ok = resolve_window(q, w, &visible) &&
            OK(zarrplan_partition_row_count(visible, &rows, &error));
  const size_t across = q->rank - 1;
  for (int64_t row = 0; ok && row < rows; row++) {
    int64_t chunk[ZARRPLAN_MAX_RANK];
    uint8_t coverage;
    ok = get_row(visible, ZARRPLAN_COLUMN_CHUNK, row, chunk) &&
         OK(zarrplan_partition_coverage(visible, row, 1, &coverage, &error));
    if (!ok) break;
    const int64_t y = across ? chunk[0] - w->first[0] : 0;
    w->marks[y][chunk[across] - w->first[across]] = COVERAGE_MARKS[coverage];
  }
  zarrplan_partition_free(visible);
  return ok;
}

static bool print_picture(const query *q) {
  if (q->rank != 1 && q->rank != 2) return true;
  const size_t across = q->rank - 1;
  if (q->chunk_counts[0] == 0 || q->chunk_counts[across] == 0) return true;
  window w;
  if (!place_window(q, &w) || !mark_window(q, &w)) return false;

  printf("\ngrid");
  if (w.count[0] < q->chunk_counts[0] || w.count[across] < q->chunk_counts[across]) {
    for (size_t a = 0; a < q->rank; a++) {
      printf("%s%" PRId64 ":%" PRId64, a ? ", " : ", only the part [", w.first[a],
             w.first[a] + w.count[a]);
    }
    putchar(']');
  }
  puts(" (# every cell, @ every cell with repeats, + some cells, . none)");
  for (int64_t y = 0; y < (across ? w.count[0] : 1); y++) {
    putchar(' ');
    for (int64_t x = 0; x < w.count[across]; x++) printf(" %c", w.marks[y][x]);
    putchar('\n');
  }
  return true;
}

static bool print_report(const query *q) {
  bool ok = print_shapes(q);
  for (size_t t = 0; ok && t < zarrplan_partition_table_count(q->partition); t++) {
    ok = print_table(q, t);
  }
  return ok && print_keys(q) && print_fetches(q) && print_picture(q);
}

int main(int argc, char **argv) {
  /* Not getopt, which would take the selection "-1" for an option. */
  const bool outer = argc > 1 && strcmp(argv[1], "--outer") == 0;
  if (argc != 3 + outer) {
    fputs(USAGE, stderr);
    return 2;
  }
  const char *path = argv[1 + outer], *selection = argv[2 + outer];
  const uint32_t mode = outer ? ZARRPLAN_SELECT_OUTER : ZARRPLAN_SELECT_NUMPY;

  query q = {0};
  const bool ok = load_layout(path, &q.layout) && plan_selection(&q, selection, mode) &&
                  print_report(&q);
  if (!ok) fprintf(stderr, "explain: %s: %s\n", q.layout ? "selection" : path, error.message);
  zarrplan_partition_free(q.partition);
  zarrplan_transform_free(q.selected);
  zarrplan_grid_free(q.grid);
  zarrplan_layout_free(q.layout);
  return ok ? 0 : 1;
}
