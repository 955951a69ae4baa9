/* The prediction group: divides the rows into blocks, and picks the fastest method for each. */
#include "explain/method.h"
#include "gb_link.h"
#include "infer/crown.h"
#include "infer/scratch.h"
#include "route/router.h"
#include "team.h"

enum {
    CYCLES_PER_THREAD = 20000, /* Less work than this does not repay waking a thread. */
    CACHE_BYTES = 1 << 19,
    TASKS_A_THREAD = 16,
    MOST_TASK_BLOCKS = 16,
};

struct gb_predictor {
    router routes;
    crowns tops;
    scratch_pool bitmaps;
};

typedef struct prediction {
    gb_predictor *predictor;
    const gb_rows_job *job;
    gb_link link;
    double *results;
    uint32_t block_rows, task_blocks;
    atomic_bool failed;
} prediction;

/* ---- The choice of method. Costs are in cycles, roughly. ------------------------------------ */

static double share_of_trees(const prediction *call) {
    const uint32_t trees = call->predictor->routes.forest->tree_count;
    return (double)(call->job->end_tree - call->job->first_tree) / GB_MAX(trees, 1);
}

static double cost_of_walks(const prediction *call, double rows) {
    const gb_predictor *const self = call->predictor;
    const double hop = self->routes.plan->escapes ? 8 : 3;
    return share_of_trees(call) * rows * hop * (self->tops.hops + self->routes.forest->tree_count);
}

static double cost_of_crowns(const prediction *call, double rows) {
    const gb_predictor *const self = call->predictor;
    const double tests =
        self->routes.search_count * (100 + 4 * rows) + 2.5 * self->routes.plan->test_count;
    const double trees = 2.5 * self->tops.node_count + 3 * rows * self->tops.hops_beyond +
                         self->routes.forest->tree_count * (50 + rows);
    return tests + share_of_trees(call) * trees;
}

/* Walks go row by row unless the trees are what would fall out of the cache. */
static bool walks_by_tree(const walker *walk) {
    const size_t trees = walk->forest->node_count * sizeof(gb_hop);
    const size_t rows = (size_t)walk->rows.count * walk->forest->features * sizeof(float);
    return walk->rows.count >= 16 && trees > CACHE_BYTES && rows < CACHE_BYTES;
}

/* ---- A block of rows ------------------------------------------------------------------------ */

static void add_by_walks(const walker *walk, gb_ranks ranks, float *sums) {
    uint32_t roots[BLOCK_ROWS];
    for (uint32_t rank = ranks.first; rank < ranks.end; rank++) {
        const gb_tree *const tree = &walk->forest->trees[walk->plan->order[rank]];
        for (uint32_t row = 0; row < walk->rows.count; row++)
            roots[row] = tree->first;
        walk_rows(walk, roots, rank, sums);
    }
}

static gb_ranks ranks_of(const prediction *call, uint32_t output) {
    return gb_plan_ranks(call->predictor->routes.plan, output, call->job->first_tree,
                         call->job->end_tree);
}

/* Uses the crowns if `lefts` is given. */
static void margins_by_tree(const prediction *call, const walker *walk, const bitmap *lefts,
                            double *margins) {
    const gb_forest *const forest = walk->forest;
    const int64_t next = walk->rows.first + walk->rows.count;
    lookahead ahead = rows_ahead(walk->rows.matrix, next, next + walk->rows.count,
                                 call->job->end_tree - call->job->first_tree);
    for (uint32_t output = 0; output < forest->outputs; output++) {
        _Alignas(floats) float sums[BLOCK_ROWS] = {0};
        if (lefts)
            crowns_add(&call->predictor->tops, walk, lefts, ranks_of(call, output), &ahead, sums);
        else
            add_by_walks(walk, ranks_of(call, output), sums);
        const double intercept = forest->intercepts[output];
        for (size_t row = 0; row < walk->rows.count; row++)
            margins[row * forest->outputs + output] = gb_margin(intercept, sums[row]);
    }
}

static void predict_block(prediction *call, int64_t block, int32_t worker) {
    gb_predictor *const self = call->predictor;
    const gb_forest *const forest = self->routes.forest;
    const gb_matrix *const matrix = call->job->matrix;
    const int64_t first = block * call->block_rows;
    const uint32_t rows = (uint32_t)GB_MIN(matrix->rows - first, call->block_rows);
    const walker walk = {forest,
                         self->routes.plan,
                         {matrix, gb_missing_marker(forest->missing, matrix->type), first, rows}};
    double *const margins = call->results + first * forest->outputs;

    if (rows > 1 && cost_of_crowns(call, rows) < cost_of_walks(call, rows)) {
        bitmap *const lefts = scratch_take(&self->bitmaps, worker);
        if (!lefts) {
            call->failed = true;
            return;
        }
        router_run(&self->routes, &walk.rows, lefts);
        margins_by_tree(call, &walk, lefts, margins);
        scratch_give(&self->bitmaps, worker, lefts);
    } else if (walks_by_tree(&walk)) {
        margins_by_tree(call, &walk, NULL, margins);
    } else {
        for (uint32_t row = 0; row < rows; row++)
            walk_row(&walk, row, call->job->first_tree, call->job->end_tree,
                     margins + (size_t)row * forest->outputs);
    }
    gb_link_rows(call->link, margins, rows, forest->outputs);
}

/* A thread takes several blocks in a row, so that it can fetch each during the one before. */
static void predict_blocks(void *context, int64_t index, int32_t worker) {
    prediction *const call = context;
    const int64_t blocks = GB_DIVIDE_UP(call->job->matrix->rows, call->block_rows);
    for (int64_t block = index * call->task_blocks;
         block < GB_MIN((index + 1) * call->task_blocks, blocks); block++)
        predict_block(call, block, worker);
}

/* ---- Slots ---------------------------------------------------------------------------------- */

static gb_status run(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                     double *predictions, gb_error *error) {
    prediction call = {predictor, job, link, predictions, BLOCK_ROWS, 1, false};
    const int64_t rows = job->matrix->rows;
    if (rows == 1) {
        predict_block(&call, 0, 0);
        return GB_OK;
    }
    const int64_t each = GB_DIVIDE_UP(rows, job->threads);
    if (each < BLOCK_ROWS && cost_of_walks(&call, (double)each) > CYCLES_PER_THREAD)
        call.block_rows = (uint32_t)each;
    call.task_blocks = (uint32_t)GB_MIN(each / BLOCK_ROWS / TASKS_A_THREAD + 1, MOST_TASK_BLOCKS);
    team_for(job->threads, GB_DIVIDE_UP(rows, (int64_t)call.block_rows * call.task_blocks),
             predict_blocks, &call);
    return call.failed ? GB_OUT_OF_MEMORY(error) : GB_OK;
}

static gb_status leaves(gb_predictor *predictor, const gb_rows_job *job, uint32_t *indices,
                        gb_error *error) {
    return leaves_run(&predictor->routes, job, indices, error);
}

static void destroy(gb_predictor *predictor) {
    scratch_empty(&predictor->bitmaps);
    crowns_destroy(&predictor->tops);
    router_destroy(&predictor->routes);
    gb_plugin_host->release(predictor);
}

static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        gb_predictor **predictor, gb_error *error) {
    (void)device;
    gb_predictor *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    /* A tip that is a leaf reads the first test, even if there is none. */
    self->bitmaps.bytes = GB_MAX(plan->test_count, 1) * sizeof(bitmap);
    if (!router_create(&self->routes, forest, plan) || !crowns_create(&self->tops, forest, plan)) {
        destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    *predictor = self;
    return GB_OK;
}

const gb_predict_slots PER_ISA(predict_slots) = {sizeof(gb_predict_slots), create, destroy, run,
                                                 leaves};
