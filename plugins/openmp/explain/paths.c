/* The methods that follow a row's own paths: leaf indices, and approximate values. */
#include "explain/method.h"
#include "infer/walk.h"

enum { MOST_SUM_BYTES = 1 << 18 }; /* A block's sums should stay in the cache. */

/* Writes the hop at which each row of the block leaves a tree. */
static void find_ends(const method_block *block, const gb_tree *tree, uint32_t *ends) {
    const walker walk = {block->method->plans.forest, block->method->plans.plan, block->rows};
    for (uint32_t row = 0; row < block->rows.count; row++)
        ends[row] = tree->first;
    walk_to_leaves(&walk, ends, tree->depth, ends);
}

static void index_leaves(const method_block *block) {
    const gb_forest *const forest = block->method->plans.forest;
    const uint32_t *const origins = block->method->plans.plan->origins;
    const size_t trees = block->job->end_tree - block->job->first_tree;
    uint32_t *const leaves = block->results;
    for (size_t tree = 0; tree < trees; tree++) {
        uint32_t ends[BLOCK_ROWS];
        find_ends(block, &forest->trees[block->job->first_tree + tree], ends);
        for (uint32_t row = 0; row < block->rows.count; row++)
            leaves[row * trees + tree] = forest->nodes[origins[ends[row]]].set;
    }
}

gb_status leaves_run(const router *routes, const gb_rows_job *job, uint32_t *leaves,
                     gb_error *error) {
    const gb_method method = {.plans = {.forest = routes->forest, .plan = routes->plan}};
    const method_kernel kernel = {index_leaves, BLOCK_ROWS,
                                  (job->end_tree - job->first_tree) * sizeof *leaves, 0};
    return method_for_blocks(&kernel, &(method_block){&method, job, .results = leaves}, error);
}

/* The rows climb a level at a time, so that their loads overlap. */
static void credit_paths(const method_block *block, const gb_tree *tree, double *sums) {
    const gb_trail *const trails = block->method->plans.trails;
    const size_t features = block->method->plans.forest->features;
    uint32_t places[BLOCK_ROWS], rows[BLOCK_ROWS];
    find_ends(block, tree, places);
    for (uint32_t row = 0; row < block->rows.count; row++)
        rows[row] = row;
    for (uint32_t count = tree->depth > 0 ? block->rows.count : 0, left; count > 0; count = left) {
        left = 0;
        for (uint32_t index = 0; index < count; index++) {
            const gb_trail trail = trails[places[index]];
            const uint32_t row = rows[index];
            sums[row * features + trail.feature] += trail.change;
            places[left] = trail.parent;
            rows[left] = row;
            left += trail.parent != tree->first;
        }
    }
}

static void approximate_block(const method_block *block) {
    const gb_method_plan *const plans = &block->method->plans;
    const size_t count = (size_t)block->rows.count * plans->forest->features;
    const size_t outputs = plans->forest->outputs;
    double *const sums = block->scratch;
    float *const values = block->results;
    for (uint32_t output = 0; output < outputs; output++) {
        const gb_ranks ranks = method_ranks(block, output);
        for (uint32_t rank = ranks.first; rank < ranks.end; rank++)
            credit_paths(block, &plans->forest->trees[plans->plan->order[rank]], sums);
        for (size_t index = 0; index < count; index++)
            values[index * outputs + output] = (float)sums[index];
        memset(sums, 0, count * sizeof *sums);
    }
}

gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error) {
    const gb_forest *const forest = method->plans.forest;
    const size_t sum_bytes = forest->features * sizeof(double);
    const size_t fitting = GB_MIN(GB_DIVIDE_UP(MOST_SUM_BYTES, sum_bytes), BLOCK_ROWS);
    const uint32_t rows = (uint32_t)GB_MIN(fitting, (size_t)job->matrix->rows);
    const method_kernel kernel = {approximate_block, rows,
                                  (size_t)forest->features * forest->outputs * sizeof *values,
                                  rows * sum_bytes};
    return method_for_blocks(&kernel, &(method_block){method, job, .results = values}, error);
}
