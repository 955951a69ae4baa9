#include "infer/walk.h"

#include "vector/bitmap.h"

enum { PATHS = 16 };

/* Paths that advance together. Their rows are offsets into the matrix, in elements. */
typedef struct path_group {
    uint32_t *places;
    const int64_t *rows;
    uint32_t count, depth;
} path_group;

/* What the inner loop is specialised for. */
typedef struct walk_kind {
    gb_type type;
    bool plain;   /* No escapes, no marker, and no gaps between columns. */
    bool one_row; /* Every path is on rows[0]. */
} walk_kind;

GB_INLINE bool is_split(gb_hop hop) {
    return hop.jump | hop.question;
}

static __attribute__((noinline)) uint32_t escape(const walker *self, gb_hop hop, int64_t row) {
    const gb_node *const node = &self->forest->nodes[hop.node];
    const gb_matrix *const matrix = self->rows.matrix;
    const int64_t index = row + node->feature * matrix->column_stride;
    const double value = matrix->type == GB_FLOAT32 ? ((const float *)matrix->values)[index]
                                                    : ((const double *)matrix->values)[index];
    return gb_hop_escape(hop, node, self->forest->sets, value == self->rows.marker ? NAN : value);
}

GB_INLINE void advance(const walker *self, path_group paths, walk_kind kind) {
    const gb_hop *const hops = self->plan->hops;
    const double *const bounds = self->plan->bounds;
    const void *const values = self->rows.matrix->values;
    const int64_t stride = kind.plain ? 1 : self->rows.matrix->column_stride;
    const double marker = self->rows.marker;
    static const float narrow_signs[2] = {1, -1};
    static const double wide_signs[2] = {1, -1};

    for (uint32_t level = 0, moved = 1; level < paths.depth && moved; level++) {
        moved = 0;
#pragma GCC unroll 4
        for (uint32_t path = 0; path < paths.count; path++) {
            const uint32_t place = paths.places[path];
            const uint32_t question = hops[place].question, jump = hops[place].jump;
            const int64_t row = paths.rows[kind.one_row ? 0 : path];
            if (!kind.plain && question & GB_HOP_ESCAPE) {
                paths.places[path] += escape(self, hops[place], row);
                moved = 1;
                continue;
            }
            const int64_t column = (question & GB_HOP_FEATURE) * stride;
            bool further;
            if (kind.type == GB_FLOAT32) {
                const float value = ((const float *)values + row)[column];
                further = (value * narrow_signs[question / GB_HOP_NEGATE] <= hops[place].bound) &
                          (kind.plain || value != marker);
            } else {
                const double value = ((const double *)values + row)[column];
                further = (value * wide_signs[question / GB_HOP_NEGATE] <= bounds[place]) &
                          (kind.plain || value != marker);
            }
            paths.places[path] = place + jump + further;
            moved |= jump;
        }
    }
}

GB_INLINE void advance_any(const walker *self, path_group paths, bool one_row) {
    const gb_matrix *const matrix = self->rows.matrix;
    const bool plain =
        !self->plan->escapes && isnan(self->rows.marker) && matrix->column_stride == 1;
    if (matrix->type == GB_FLOAT32 && plain)
        advance(self, paths, (walk_kind){GB_FLOAT32, true, one_row});
    else if (matrix->type == GB_FLOAT32)
        advance(self, paths, (walk_kind){GB_FLOAT32, false, one_row});
    else if (plain)
        advance(self, paths, (walk_kind){GB_FLOAT64, true, one_row});
    else
        advance(self, paths, (walk_kind){GB_FLOAT64, false, one_row});
}

float walk_trees(const walker *self, uint32_t row, gb_ranks ranks) {
    const int64_t offset = (self->rows.first + row) * self->rows.matrix->row_stride;
    uint32_t places[2 * PATHS];
    float sum = 0;
    for (uint32_t rank = ranks.first; rank < ranks.end;) {
        const uint32_t rest = ranks.end - rank;
        path_group paths = {places, &offset, rest < 2 * PATHS ? rest : PATHS, 0};
        for (uint32_t path = 0; path < paths.count; path++, rank++) {
            const gb_tree *const tree = &self->forest->trees[self->plan->order[rank]];
            places[path] = tree->first;
            paths.depth = GB_MAX(paths.depth, tree->depth);
        }
        advance_any(self, paths, true);
        for (uint32_t path = 0; path < paths.count; path++)
            sum += self->plan->leaves[places[path]];
    }
    return sum;
}

void walk_rows(const walker *self, const uint32_t *places, uint32_t depth, float *sums) {
    const gb_plan *const plan = self->plan;
    const uint32_t rows = self->rows.count;
    uint32_t ends[BLOCK_ROWS], travellers[BLOCK_ROWS], reached[BLOCK_ROWS];
    int64_t offsets[BLOCK_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        ends[row] = reached[count] = places[row];
        travellers[count] = row;
        offsets[count] = (self->rows.first + row) * self->rows.matrix->row_stride;
        count += is_split(plan->hops[places[row]]);
    }
    for (uint32_t done = 0; done < count; done += PATHS)
        advance_any(
            self, (path_group){reached + done, offsets + done, GB_MIN(count - done, PATHS), depth},
            false);
    for (uint32_t path = 0; path < count; path++)
        ends[travellers[path]] = reached[path];
    for (uint32_t row = 0; row < rows; row++)
        sums[row] += plan->leaves[ends[row]];
}
