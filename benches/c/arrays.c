/* Times the library on stored arrays, as a C host calls it, by the protocol for arrays in README.md. */

#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zarrplan.h>

enum { RANK = 3, MOST_NUMBERS = 4096 };

typedef struct {
  const char *data_type, *file;
  zarrplan_array *array;
  int64_t memory;
  /* For boxes: their shape, and then the start of each. */
  const int64_t *numbers;
  size_t count;
  /* What is to be written. */
  char *cells;
  size_t size;
  /* Where results go, if they are to be checked. */
  FILE *results;
} request;

static zarrplan_error error;

static void check(zarrplan_status status) {
  if (status == ZARRPLAN_OK) return;
  fprintf(stderr, "%s\n", error.message);
  exit(1);
}

static void *need(void *pointer) {
  if (pointer) return pointer;
  perror("the C worker");
  exit(1);
}

static zarrplan_array *open_array(const char *location, int64_t cache) {
  zarrplan_setting settings[] = {
      {ZARRPLAN_SETTING_THREADS, 2}, {ZARRPLAN_SETTING_CACHE_SIZE, cache}, {ZARRPLAN_SETTING_SYNC, 0}};
  zarrplan_store *store;
  zarrplan_array *array;
  check(zarrplan_store_open(location, 3, settings, &store, &error));
  check(zarrplan_array_open(store, "", &array, &error));
  zarrplan_store_free(store);
  return array;
}

static size_t box_count(const request *r) { return r->count / RANK - 1; }

static size_t box_size(const request *r) {
  size_t item_size = strcmp(r->data_type, "uint16") ? 4 : 2;
  return item_size * (size_t)(r->numbers[0] * r->numbers[1] * r->numbers[2]);
}

static zarrplan_array *box(const request *r, size_t number) {
  zarrplan_array *view;
  const int64_t *start = r->numbers + RANK * (number + 1);
  check(zarrplan_array_slice(r->array, RANK, start, r->numbers, NULL, &view, &error));
  return view;
}

static void read_each(const request *r) {
  size_t size = box_size(r);
  for (size_t i = 0; i < box_count(r); i++) {
    zarrplan_array *view = box(r, i);
    void *cells = need(malloc(size));
    check(zarrplan_array_read(view, r->data_type, cells, size, &error));
    if (r->results) fwrite(cells, 1, size, r->results);
    free(cells);
    zarrplan_array_free(view);
  }
}

static void read_batch(const request *r) {
  size_t count = box_count(r), size = box_size(r);
  zarrplan_target targets[count];
  zarrplan_transform *whole, *boxes[count];
  check(zarrplan_array_transform(r->array, &whole, &error));
  for (size_t i = 0; i < count; i++) {
    const int64_t *start = r->numbers + RANK * (i + 1);
    check(zarrplan_transform_slice(whole, RANK, start, r->numbers, NULL, &boxes[i], &error));
    targets[i] = (zarrplan_target){boxes[i], (int64_t)(i * size), NULL};
  }
  void *cells = need(malloc(count * size));
  check(zarrplan_array_read_targets(r->array, r->data_type, count, targets, cells, count * size, &error));
  if (r->results) fwrite(cells, count, size, r->results);
  free(cells);
  for (size_t i = 0; i < count; i++) zarrplan_transform_free(boxes[i]);
  zarrplan_transform_free(whole);
}

static void read_strings(const request *r) {
  int64_t count = (int64_t)r->count;
  zarrplan_selector list = {
      .kind = ZARRPLAN_SELECTOR_ARRAY, .dtype = ZARRPLAN_DTYPE_INT64, .data = r->numbers, .rank = 1, .shape = &count};
  zarrplan_array *view;
  zarrplan_strings *strings;
  check(zarrplan_array_select(r->array, count > 0, &list, 0, &view, &error));
  check(zarrplan_array_read_strings(view, &strings, &error));
  const int64_t *offsets = zarrplan_strings_offsets(strings);
  for (size_t i = 0; r->results && i < zarrplan_strings_count(strings); i++) {
    int length = (int)(offsets[i + 1] - offsets[i]);
    fprintf(r->results, "%.*s\n", length, zarrplan_strings_data(strings) + offsets[i]);
  }
  zarrplan_strings_free(strings);
  zarrplan_array_free(view);
}

static void write_box(const request *r) {
  zarrplan_array *view = box(r, 0);
  check(zarrplan_array_write(view, r->data_type, r->cells, r->size, &error));
  zarrplan_array_free(view);
}

static void copy(const request *r) {
  zarrplan_array *target = open_array(r->file, 0);
  check(zarrplan_array_copy(r->array, target, r->memory, 0, 1, &error));
  zarrplan_array_free(target);
}

static void append(const request *r) {
  size_t size = box_size(r);
  zarrplan_appender *appender;
  check(zarrplan_appender_create(r->array, 0, &appender, &error));
  for (size_t i = 0; i < (size_t)r->numbers[RANK]; i++)
    check(zarrplan_appender_write(appender, 1, r->data_type, r->cells + i * size % r->size, size, &error));
  check(zarrplan_appender_flush(appender, &error));
  zarrplan_appender_free(appender);
}

static const struct {
  const char *name;
  void (*run)(const request *);
  int takes_cells;
} OPERATIONS[] = {
    {"read", read_each, 0}, {"batch", read_batch, 0}, {"strings", read_strings, 0},
    {"write", write_box, 1}, {"append", append, 1}, {"copy", copy, 0},
};

static void load_cells(request *r) {
  FILE *file = need(fopen(r->file, "rb"));
  fseek(file, 0, SEEK_END);
  r->size = (size_t)ftell(file);
  rewind(file);
  r->cells = need(malloc(r->size));
  r->size = fread(r->cells, 1, r->size, file);
  fclose(file);
}

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long answer(char *line) {
  static int64_t numbers[MOST_NUMBERS];
  const char *name = strtok(line, "\t"), *data_type = strtok(NULL, "\t");
  const char *location = strtok(NULL, "\t"), *file = strtok(NULL, "\t");
  size_t count = 0, operation = 0;
  for (char *word; count < MOST_NUMBERS && (word = strtok(NULL, " \n"));) numbers[count++] = atoll(word);
  while (strcmp(OPERATIONS[operation].name, name)) operation++;

  int64_t repeats = numbers[0], memory = numbers[1];
  request r = {.data_type = data_type, .file = file, .memory = memory, .numbers = numbers + 2, .count = count - 2};
  r.array = open_array(location, strcmp(name, "copy") ? memory : 0);
  if (OPERATIONS[operation].takes_cells) load_cells(&r);
  if (repeats == 0) {
    r.results = need(fopen(file, "wb"));
    OPERATIONS[operation].run(&r);
    fclose(r.results);
  }
  long long shortest = 0;
  for (int64_t i = 0; i < repeats; i++) {
    long long start = now();
    OPERATIONS[operation].run(&r);
    long long time = now() - start;
    if (i == 0 || time < shortest) shortest = time;
  }
  free(r.cells);
  zarrplan_array_free(r.array);
  return shortest;
}

int main(void) {
  static char line[1 << 16];
  while (fgets(line, sizeof line, stdin)) {
    printf("%lld\n", answer(line));
    fflush(stdout);
  }
  return 0;
}
