// The operations that make one transform from others, each judged by where it maps every cell.

#include "check.h"

static zarrplan_transform *out;

// Checks the domain of a transform from rank 2 to rank 2, and its cells in C order. Frees it.
static void maps_cells(zarrplan_transform *transform, const int64_t *origin, const int64_t *shape,
                       const int64_t *cells) {
  int64_t a[2], b[2];
  OK(zarrplan_transform_domain(transform, 2, a, b, &error));
  VALUES(a, origin[0], origin[1]);
  VALUES(b, shape[0], shape[1]);
  for (int64_t i = 0; i < shape[0] * shape[1]; i++) {
    const int64_t point[] = {origin[0] + i / shape[1], origin[1] + i % shape[1]};
    OK(zarrplan_transform_apply(transform, 1, 2, point, 2, a, &error));
    VALUES(a, cells[2 * i], cells[2 * i + 1]);
  }
  zarrplan_transform_free(transform);
}

static void translate_and_permute(const zarrplan_transform *view) {
  const int64_t cells[] = {9, 4, 9, 6, 2, 4, 2, 6, 5, 4, 5, 6};
  OK(zarrplan_transform_translate(view, 2, I64(-2, 10), &out, &error));
  maps_cells(out, I64(0, 0), I64(3, 2), I64(7, 14, 7, 16, 0, 14, 0, 16, 3, 14, 3, 16));

  zarrplan_transform *moved;
  OK(zarrplan_transform_translate_domain_to(view, 2, I64(-7, 3), &moved, &error));
  OK(zarrplan_transform_translate_domain_by(moved, 2, I64(1, 1), &out, &error));
  maps_cells(moved, I64(-7, 3), I64(3, 2), cells);
  maps_cells(out, I64(-6, 4), I64(3, 2), cells);
  FAILS(OVERFLOW, zarrplan_transform_translate_domain_by(view, 2, I64(INT64_MAX, 0), &out, &error));
  FAILS(OVERFLOW, zarrplan_transform_translate_domain_to(view, 2, I64(INT64_MAX, 0), &out, &error));

  OK(zarrplan_transform_permute(view, 2, I64(1, 0), &out, &error));
  maps_cells(out, I64(0, 0), I64(2, 3), I64(9, 4, 2, 4, 5, 4, 9, 6, 2, 6, 5, 6));
  FAILS(INVALID_ARGUMENT, zarrplan_transform_permute(view, 2, I64(1, 1), &out, &error));
}

static void compose(const zarrplan_transform *view) {
  zarrplan_transform *inner = selected(2, I64(3, 2), "[2, 0], ::-1");
  OK(zarrplan_transform_compose(view, inner, &out, &error));
  maps_cells(out, I64(0, 0), I64(2, 2), I64(5, 6, 5, 4, 9, 6, 9, 4));
  FAILS(OUT_OF_BOUNDS, zarrplan_transform_compose(inner, view, &out, &error));
  zarrplan_transform_free(inner);

  zarrplan_transform *line = identity(1, I64(2));
  FAILS(SHAPE_MISMATCH, zarrplan_transform_compose(view, line, &out, &error));
  zarrplan_transform_free(line);
}

static void invert(const zarrplan_transform *view) {
  zarrplan_transform *box = selected(2, I64(10, 10), "3:5, 8:6:-1");
  OK(zarrplan_transform_invert(box, &out, &error));
  maps_cells(out, I64(3, 7), I64(2, 2), I64(0, 1, 0, 0, 1, 1, 1, 0));
  zarrplan_transform_free(box);
  FAILS(INVALID_ARGUMENT, zarrplan_transform_invert(view, &out, &error));
}

static void intersect(const zarrplan_transform *view) {
  zarrplan_transform *positions;
  OK(zarrplan_transform_intersect(view, 2, I64(5, 5), I64(5, 5), &out, &positions, &error));
  maps_cells(out, I64(0, 0), I64(2, 1), I64(9, 6, 5, 6));
  maps_cells(positions, I64(0, 0), I64(2, 1), I64(0, 1, 2, 1));
  OK(zarrplan_transform_intersect(view, 2, NULL, I64(2, 10), &out, &positions, &error));
  CHECK(!out && !positions);
}

int main(void) {
  zarrplan_transform *view = selected(2, I64(10, 10), "[9, 2, 5], 4:8:2");
  translate_and_permute(view);
  compose(view);
  invert(view);
  intersect(view);
  zarrplan_transform_free(view);
}
