/* Let g(m, k) = (m - 1)! k! / (m + k)! be the gain of gb_background.h, and let g(0, k) be minus the
 * kth harmonic number. Then the loss is g(m, k - 1) - g(m, k). For a set Y of k features, add up
 * over the background rows that miss none of Y, each with its own m:
 *
 *     total(Y) = the sum of g(m, k)            rest(Y) = the sum of g(m, k - 1)
 *
 * A row that misses Y gives feature i the leaf times total(Y) - rest(Y with i). For i in Y that is
 * minus the losses. For any other i, the background rows that do not miss it cancel, which leaves
 * the gains. The sums come from a subset-sum transform of the counts, kept apart by m. */
#include "explain/tabulate.h"

#include "base/memory.h"
#include "gb_backends.h"

enum {
    BLOCK_ROWS = 512,
    SIZES = GB_MOST_TABLE_FEATURES + 2, /* Room for every m, in whole vectors. */
};

typedef uint16_t patterns[BLOCK_ROWS];

typedef struct entry_sums {
    double total, rest;
} entry_sums;

/* One worker's memory. */
typedef struct desk {
    patterns *edges;  /* The features that each row of a block misses, as in a pattern. */
    int32_t *subsets; /* [set of features][m] */
    entry_sums *sums; /* [pattern] */
} desk;

typedef struct tabulator {
    const gb_tabulation *job;
    entry_sums weights[SIZES][SIZES]; /* [k][m] */
    desk all;                         /* Each worker's part follows that of the one before. */
    size_t edge_count, set_count;
} tabulator;

static void describe_table(const gb_tabulation *job, uint32_t split, const gb_table *table) {
    const gb_shap_split *const splits = job->plans->shap_plan->splits;
    gb_question *question = job->questions + table->first_question;
    uint32_t *const slots = job->slots + table->first_slot;
    *question++ = (gb_question){splits[split].test, .if_right = 1};
    slots[job->lineages[split].position] = splits[split].slot;
    for (uint32_t below = split; job->lineages[below].depth > 0;) {
        const uint32_t above = job->lineages[below].parent,
                       position = job->lineages[above].position;
        const bool right = gb_side_is_right(&splits[above], splits[below].source % 2);
        *question++ =
            (gb_question){splits[above].test, right << (1 + position), !right << (1 + position)};
        slots[position] = splits[above].slot;
        below = above;
    }
}

/* ---- Counting ------------------------------------------------------------------------------- */

/* A table's rests hold its counts until they are known. */
typedef int32_t __attribute__((may_alias)) pattern_count;

static pattern_count *counts_of(const gb_tabulation *job, const gb_table *table) {
    return (pattern_count *)(job->entries + table->rests);
}

/* Writes all ones for each row that goes right. The usual splits get loops that vectorise. */
static void route(const gb_forest *forest, const gb_node *node, const double *restrict values,
                  uint32_t rows, uint16_t *restrict rights) {
    const double threshold = node->threshold;
    if (node->flags == 0)
        for (uint32_t row = 0; row < rows; row++)
            rights[row] = (uint16_t)(int32_t)(values[row] <= threshold ? 0.0 : -1.0);
    else if (node->flags == GB_NODE_MISSING_LEFT)
        for (uint32_t row = 0; row < rows; row++)
            rights[row] = (uint16_t)(int32_t)(values[row] > threshold ? -1.0 : 0.0);
    else
        for (uint32_t row = 0; row < rows; row++)
            rights[row] = gb_node_goes_left(node, forest->sets, values[row]) ? 0 : UINT16_MAX;
}

static void count_block(const gb_tabulation *job, uint32_t rank, int64_t first_row,
                        patterns *edges) {
    const gb_shap_plan *const shap = job->plans->shap_plan;
    const gb_matrix *const matrix = job->background->rows;
    const uint32_t rows = (uint32_t)GB_MIN(matrix->rows - first_row, BLOCK_ROWS);
    const gb_table *table = job->background->tables + job->background->table_starts[rank];
    for (uint32_t at = shap->trees[rank].first_split; at < shap->trees[rank + 1].first_split;
         at++) {
        const gb_shap_split *const split = &shap->splits[at];
        const gb_lineage *const line = &job->lineages[at];
        if (line->features > job->limit) continue;
        const gb_node *const node = &job->plans->forest->nodes[line->node];
        const double *const column = (const double *)matrix->values + node->feature * matrix->rows;
        patterns rights;
        route(job->plans->forest, node, column + first_row, rows, rights);

        uint16_t *restrict const above = edges[split->source];
        if (line->depth == 0) memset(above, 0, sizeof *edges);
        for (uint32_t side = GB_LIGHT; side <= GB_HEAVY; side++) {
            if (split->flags & 1 << side) continue;
            uint16_t *restrict const below = edges[2 * split->rung + side];
            const uint16_t flip = gb_side_is_right(split, side) ? UINT16_MAX : 0;
            const uint16_t bit = 2 << line->position;
            for (uint32_t row = 0; row < rows; row++)
                below[row] = above[row] | ((rights[row] ^ flip) & bit);
        }
        if (!gb_has_table(split, line, job->limit)) continue;
        pattern_count *const counts = counts_of(job, table++);
        for (uint32_t row = 0; row < rows; row++)
            rights[row] = above[row] | (rights[row] & 1);
        for (uint32_t row = 0; row < rows; row++)
            counts[rights[row]]++;
    }
}

/* ---- Transforming --------------------------------------------------------------------------- */

typedef struct leaf {
    double value; /* For one background row. */
    bool right;
    const gb_lineage *line; /* Of its parent. */
} leaf;

static uint32_t missed_at(const leaf *self, uint32_t pattern) {
    return pattern >> 1 | ((pattern ^ self->right) & 1) << self->line->position;
}

/* Leaves in subsets[C][m] the number of rows that miss m features, all of them in C. */
static void sum_subsets(const leaf *self, const pattern_count *counts, uint32_t width,
                        int32_t *subsets) {
    const uint32_t sets = 1U << self->line->features;
    memset(subsets, 0, (size_t)sets * width * sizeof *subsets);
    for (uint32_t pattern = 0; pattern < 2 * sets; pattern++) {
        if (counts[pattern] == 0) continue;
        const uint32_t missed = missed_at(self, pattern);
        subsets[missed * width + __builtin_popcount(missed)] += counts[pattern];
    }
    for (uint32_t half = width; half < sets * width; half *= 2) {
        for (uint32_t first = 0; first < sets * width; first += 2 * half) {
            const int32_t *restrict const without = subsets + first;
            int32_t *restrict const with = subsets + first + half;
            for (uint32_t index = 0; index < half; index += 4)
                for (int lane = 0; lane < 4; lane++)
                    with[index + (size_t)lane] += without[index + (size_t)lane];
        }
    }
}

static void add_leaf(const tabulator *self, const desk *own, const leaf *added,
                     const pattern_count *counts) {
    const uint32_t features = added->line->features, width = GB_ROUND_UP(features + 1, 4);
    const uint32_t all = (1U << features) - 1, own_bit = 1U << added->line->position;
    sum_subsets(added, counts, width, own->subsets);
    for (uint32_t missed = 0; missed <= all; missed++) {
        const uint32_t k = (uint32_t)__builtin_popcount(missed);
        const int32_t *const rows = own->subsets + (size_t)(all ^ missed) * width;
        entry_sums sums = {0};
        for (uint32_t m = 0; m + k <= features; m++) {
            sums.total += rows[m] * self->weights[k][m].total;
            sums.rest += rows[m] * self->weights[k][m].rest;
        }
        /* The patterns that come to this set: towards the leaf, and either way of turning off. */
        const uint32_t towards = 2 * missed + added->right;
        const uint32_t targets[] = {towards, towards ^ 1, towards ^ 1 ^ 2 * own_bit};
        for (uint32_t index = 0; index < (missed & own_bit ? 3 : 1); index++) {
            own->sums[targets[index]].total += added->value * sums.total;
            own->sums[targets[index]].rest += added->value * sums.rest;
        }
    }
}

static void fill_table(const tabulator *self, const desk *own, uint32_t at, const gb_table *table) {
    const gb_tabulation *const job = self->job;
    const gb_shap_split *const split = &job->plans->shap_plan->splits[at];
    const uint32_t rests = table->totals - table->rests, totals = table[1].rests - table->totals;
    memset(own->sums, 0, rests * sizeof *own->sums);
    for (uint32_t side = GB_LIGHT; side <= GB_HEAVY; side++) {
        const leaf added = {job->background->pairs[at].leaves[side] /
                                (double)job->background->rows->rows,
                            gb_side_is_right(split, side), &job->lineages[at]};
        if (split->flags & 1 << side) add_leaf(self, own, &added, counts_of(job, table));
    }
    for (uint32_t pattern = 0; pattern < rests; pattern++)
        job->entries[table->rests + pattern] = (float)own->sums[pattern].rest;
    for (uint32_t pattern = 0; pattern < totals; pattern++)
        job->entries[table->totals + pattern] = (float)own->sums[pattern].total;
}

/* ---- Trees ---------------------------------------------------------------------------------- */

static void tabulate_tree(void *context, int64_t rank, int32_t worker) {
    const tabulator *const self = context;
    const gb_tabulation *const job = self->job;
    const uint32_t *const starts = job->background->table_starts + rank;
    if (starts[0] == starts[1]) return;
    const desk own = {self->all.edges + worker * self->edge_count,
                      self->all.subsets + worker * self->set_count * SIZES,
                      self->all.sums + worker * self->set_count * 2};
    for (int64_t row = 0; row < job->background->rows->rows; row += BLOCK_ROWS)
        count_block(job, (uint32_t)rank, row, own.edges);

    const gb_shap_plan *const shap = job->plans->shap_plan;
    const gb_table *table = job->background->tables + starts[0];
    for (uint32_t at = shap->trees[rank].first_split; at < shap->trees[rank + 1].first_split;
         at++) {
        if (!gb_has_table(&shap->splits[at], &job->lineages[at], job->limit)) continue;
        describe_table(job, at, table);
        fill_table(self, &own, at, table++);
    }
}

static void list_weights(tabulator *self) {
    const gb_background_plan *const background = self->job->background;
    double harmonic = 0;
    for (uint32_t k = 0; k <= self->job->limit; harmonic += 1.0 / ++k) {
        for (uint32_t m = 0; m + k <= self->job->limit; m++) {
            const double gain = background->stakes[m * background->stakes_width + k].gain;
            self->weights[k][m].total = self->weights[k + 1][m].rest = m > 0 ? gain : -harmonic;
        }
    }
}

bool gb_tabulate(const gb_tabulation *job) {
    const uint32_t trees = job->plans->forest->tree_count;
    const size_t workers = GB_MIN((uint32_t)job->threads, trees);
    tabulator self = {.job = job,
                      .edge_count = 2 * (size_t)job->plans->shap_plan->rungs,
                      .set_count = (size_t)1 << job->limit};
    self.all = (desk){gb_allocate(workers * self.edge_count, sizeof *self.all.edges),
                      gb_allocate(workers * self.set_count * SIZES, sizeof *self.all.subsets),
                      gb_allocate(workers * self.set_count * 2, sizeof *self.all.sums)};
    const bool room = self.all.edges && self.all.subsets && self.all.sums;
    list_weights(&self);
    if (room) gb_parallel_for((int32_t)workers, trees, tabulate_tree, &self);
    gb_release(self.all.edges);
    gb_release(self.all.subsets);
    gb_release(self.all.sums);
    return room;
}
