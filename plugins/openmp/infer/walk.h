/* Prediction by following hops, many paths at a time so that their loads overlap. It needs no
 * preparation and no memory, which suits few rows, wide tables and the depths of huge trees. */
#ifndef GB_OPENMP_INFER_WALK_H
#define GB_OPENMP_INFER_WALK_H

#include "gb_plan.h"
#include "infer/lookahead.h"
#include "route/search.h"

#define walk_row PER_ISA(walk_row)
#define walk_to_leaves PER_ISA(walk_to_leaves)
#define walk_rows PER_ISA(walk_rows)

typedef struct walker {
    const gb_forest *forest;
    const gb_plan *plan;
    row_run rows;
} walker;

/* Some rows of the matrix, or nothing unless they lie together. */
static inline lookahead rows_ahead(const gb_matrix *matrix, int64_t first, int64_t end,
                                   size_t steps) {
    if (end > matrix->rows || matrix->column_stride != 1 || matrix->row_stride != matrix->columns)
        return (lookahead){0};
    const size_t bytes =
        (size_t)matrix->columns * (matrix->type == GB_FLOAT32 ? sizeof(float) : sizeof(double));
    return lookahead_over((const char *)matrix->values + first * bytes, (end - first) * bytes,
                          steps);
}

/* Writes the margins that one row of the run gets from the trees from `first_tree` to `end_tree`.
 */
void walk_row(const walker *self, uint32_t row, uint32_t first_tree, uint32_t end_tree,
              double *margins);

/* Takes each row of the run, of at most BLOCK_ROWS, from hop places[row] to a leaf that is at most
 * `depth` splits further, and writes that leaf's hop to ends[row]. The two arrays may be one. */
void walk_to_leaves(const walker *self, const uint32_t *places, uint32_t depth, uint32_t *ends);

/* The same in the tree of `rank`, but adds the leaf to sums[row]. */
void walk_rows(const walker *self, const uint32_t *places, uint32_t rank, float *sums);

#endif
