#include "infer/walk.h"

#include "gb_link.h"
#include "vector/bitmap.h"

enum {
    PATHS = 10, /* About as many as fit in registers. */
    /* The keys of a whole row are worked out in advance if they are few, and will be used. */
    MOST_KEYED_FEATURES = 2048,
    KEYED_FEATURES_PER_TREE = 32,
    FETCHED_NODES_PER_ROW = 32, /* The rows would miss most of a larger tree. */
};

/* Paths that advance together. */
typedef struct path_group {
    uint32_t *places;    /* PATHS hops. */
    const int64_t *rows; /* Each path's row of the matrix. */
    const void *keys;    /* By question, if they are all on one row; or NULL. */
    uint32_t depth;
} path_group;

/* What the inner loop is specialised for. */
typedef struct walk_kind {
    gb_type type;
    bool keyed;
    bool plain; /* No escapes and, unless it is keyed, no marker and no gaps between columns. */
} walk_kind;

GB_INLINE uint64_t key_at(const void *row, gb_type type, int64_t index, uint32_t negate,
                          double marker) {
    if (type == GB_FLOAT32) {
        const float value = ((const float *)row)[index];
        return gb_key_32(gb_float_bits(value) ^ negate << 31) | -(uint32_t)(value == marker);
    }
    const double value = ((const double *)row)[index];
    return gb_key_64(gb_double_bits(value) ^ (uint64_t)negate << 63) | -(uint64_t)(value == marker);
}

GB_INLINE const void *row_at(const gb_matrix *matrix, gb_type type, int64_t row) {
    const int64_t bytes = type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
    return (const char *)matrix->values + row * matrix->row_stride * bytes;
}

static bool is_dense(const walker *self) {
    return isnan(self->rows.marker) && self->rows.matrix->column_stride == 1;
}

static __attribute__((noinline)) uint32_t escape(const walker *self, gb_hop hop, int64_t row) {
    const gb_node *const node = &self->forest->nodes[hop.node];
    return gb_hop_escape(hop, node, self->forest->sets,
                         gb_matrix_at(self->rows.matrix, row, node->feature, self->rows.marker));
}

GB_INLINE void advance(const walker *self, const path_group *paths, walk_kind kind) {
    const gb_hop *const hops = self->plan->hops;
    const uint64_t *const limits = self->plan->limits;
    const void *const keys = paths->keys;
    const int64_t stride = kind.plain ? 1 : self->rows.matrix->column_stride;
    const double marker = kind.plain ? NAN : self->rows.marker;
    const void *rows[PATHS];
    size_t places[PATHS];
#pragma GCC unroll 16
    for (int path = 0; path < PATHS; path++) {
        places[path] = paths->places[path];
        rows[path] = row_at(self->rows.matrix, kind.type, paths->rows[path]);
    }
    for (size_t levels = paths->depth, moved = 1; levels > 0 && moved; levels--) {
        moved = 0;
#pragma GCC unroll 16
        for (int path = 0; path < PATHS; path++) {
            const size_t place = places[path];
            const size_t question = hops[place].question, jump = hops[place].jump;
            if (!kind.plain && question & GB_HOP_ESCAPE) {
                places[path] += escape(self, hops[place], paths->rows[path]);
                moved = 1;
                continue;
            }
            const uint64_t key = !kind.keyed
                                     ? key_at(rows[path], kind.type,
                                              (int64_t)(question / 2) * stride, question, marker)
                                 : kind.type == GB_FLOAT32 ? ((const uint32_t *)keys)[question]
                                                           : ((const uint64_t *)keys)[question];
            places[path] += jump + (kind.type == GB_FLOAT32 ? (uint32_t)key < hops[place].limit
                                                            : key < limits[place]);
            moved |= jump;
        }
    }
#pragma GCC unroll 16
    for (int path = 0; path < PATHS; path++)
        paths->places[path] = (uint32_t)places[path];
}

GB_INLINE void advance_typed(const walker *self, const path_group *paths, gb_type type) {
    if (paths->keys && self->plan->escapes)
        advance(self, paths, (walk_kind){.type = type, .keyed = true});
    else if (paths->keys)
        advance(self, paths, (walk_kind){.type = type, .keyed = true, .plain = true});
    else if (is_dense(self) && !self->plan->escapes)
        advance(self, paths, (walk_kind){.type = type, .plain = true});
    else
        advance(self, paths, (walk_kind){.type = type});
}

static void advance_any(const walker *self, const path_group *paths) {
    if (self->rows.matrix->type == GB_FLOAT32)
        advance_typed(self, paths, GB_FLOAT32);
    else
        advance_typed(self, paths, GB_FLOAT64);
}

/* ---- One row, many trees -------------------------------------------------------------------- */

typedef union row_keys {
    uint32_t narrow[2 * MOST_KEYED_FEATURES];
    uint64_t wide[2 * MOST_KEYED_FEATURES];
} row_keys;

GB_INLINE void fill_keys(const void *values, gb_type type, int64_t features, int64_t stride,
                         double marker, row_keys *restrict keys) {
    for (int64_t feature = 0; feature < features; feature++) {
        for (uint32_t negate = 0; negate < 2; negate++) {
            const uint64_t key = key_at(values, type, feature * stride, negate, marker);
            if (type == GB_FLOAT32)
                keys->narrow[2 * feature + negate] = (uint32_t)key;
            else
                keys->wide[2 * feature + negate] = key;
        }
    }
}

static void make_keys(const walker *self, int64_t row, row_keys *keys) {
    const gb_matrix *const matrix = self->rows.matrix;
    const void *const values = row_at(matrix, matrix->type, row);
    if (!is_dense(self))
        fill_keys(values, matrix->type, matrix->columns, matrix->column_stride, self->rows.marker,
                  keys);
    else if (matrix->type == GB_FLOAT32)
        fill_keys(values, GB_FLOAT32, matrix->columns, 1, NAN, keys);
    else
        fill_keys(values, GB_FLOAT64, matrix->columns, 1, NAN, keys);
}

/* The last tree also takes any paths that are spare. */
static float sum_trees(const walker *self, path_group paths, gb_ranks ranks, lookahead *ahead) {
    float sum = 0;
    for (uint32_t first = ranks.first; first < ranks.end; first += PATHS) {
        paths.depth = 0;
        for (uint32_t path = 0; path < PATHS; path++) {
            const uint32_t rank = GB_MIN(first + path, ranks.end - 1);
            const gb_tree *const tree = &self->forest->trees[self->plan->order[rank]];
            paths.places[path] = tree->first;
            paths.depth = GB_MAX(paths.depth, tree->depth);
        }
        lookahead_step(ahead);
        advance_any(self, &paths);
        for (uint32_t path = 0; path < GB_MIN(ranks.end - first, PATHS); path++)
            sum += self->plan->leaves[paths.places[path]];
    }
    return sum;
}

void walk_row(const walker *self, uint32_t row, uint32_t first_tree, uint32_t end_tree,
              double *margins) {
    const gb_forest *const forest = self->forest;
    uint32_t places[PATHS];
    int64_t rows[PATHS];
    for (int path = 0; path < PATHS; path++)
        rows[path] = self->rows.first + row;
    path_group paths = {.places = places, .rows = rows};

    lookahead ahead = {0};
    if (row + 1 < self->rows.count)
        ahead = rows_ahead(self->rows.matrix, rows[0] + 1, rows[0] + 2,
                           (end_tree - first_tree) / PATHS);
    row_keys keys;
    if (forest->features <= MOST_KEYED_FEATURES &&
        forest->features / KEYED_FEATURES_PER_TREE < end_tree - first_tree) {
        make_keys(self, rows[0], &keys);
        paths.keys = &keys;
    }
    for (uint32_t output = 0; output < forest->outputs; output++) {
        const gb_ranks ranks = gb_plan_ranks(self->plan, output, first_tree, end_tree);
        margins[output] =
            gb_margin(forest->intercepts[output], sum_trees(self, paths, ranks, &ahead));
    }
}

/* ---- One tree, many rows -------------------------------------------------------------------- */

/* `next` is a tree to bring into the cache meanwhile, or NULL. */
static void descend(const walker *self, const uint32_t *places, uint32_t depth, const gb_tree *next,
                    uint32_t *ends) {
    const gb_plan *const plan = self->plan;
    const row_run run = self->rows;
    uint32_t reached[BLOCK_ROWS + PATHS] = {0};
    int64_t travellers[BLOCK_ROWS + PATHS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < run.count; row++) {
        const gb_hop hop = plan->hops[places[row]];
        ends[row] = reached[count] = places[row];
        travellers[count] = run.first + row;
        count += (hop.question | hop.jump) != 0;
    }
    for (uint32_t spare = count; spare % PATHS != 0; spare++) {
        reached[spare] = reached[spare - 1];
        travellers[spare] = travellers[spare - 1];
    }
    lookahead hops = {0}, leaves = {0};
    if (next && next->count <= FETCHED_NODES_PER_ROW * count) {
        hops =
            lookahead_over(plan->hops + next->first, next->count * sizeof(gb_hop), count / PATHS);
        leaves =
            lookahead_over(plan->leaves + next->first, next->count * sizeof(float), count / PATHS);
    }
    for (uint32_t done = 0; done < count; done += PATHS) {
        lookahead_step(&hops);
        lookahead_step(&leaves);
        advance_any(self, &(path_group){reached + done, travellers + done, NULL, depth});
    }
    for (uint32_t path = 0; path < count; path++)
        ends[travellers[path] - run.first] = reached[path];
}

void walk_to_leaves(const walker *self, const uint32_t *places, uint32_t depth, uint32_t *ends) {
    descend(self, places, depth, NULL, ends);
}

void walk_rows(const walker *self, const uint32_t *places, uint32_t rank, float *sums) {
    const gb_tree *const trees = self->forest->trees;
    const uint32_t *const order = self->plan->order;
    uint32_t ends[BLOCK_ROWS];
    descend(self, places, trees[order[rank]].depth,
            rank + 1 < self->forest->tree_count ? &trees[order[rank + 1]] : NULL, ends);
    for (uint32_t row = 0; row < self->rows.count; row++)
        sums[row] += self->plan->leaves[ends[row]];
}
