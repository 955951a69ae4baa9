/* Interventional values: adds up a block's tables and pairs, scaling the latter for a quantity that
 * is not the margin. */
#include "explain/interventional.h"

/* A block's scratch. */
typedef struct workspace {
    bitmap *lefts;
    double *totals;       /* [result][slot][stride]; zeros between blocks, as are the next. */
    double *pair_credits; /* [slot][stride] */
    double *scores;       /* [stride][output] */
    void *pairs;
} workspace;

/* Where each part of it begins. */
typedef struct layout {
    size_t totals, pair_credits, scores, pairs;
} layout;

static layout lay_out(const gb_method_plan *plans, size_t stride) {
    const size_t credit_bytes = plans->shap_plan->slot_count * stride * sizeof(double);
    layout places = {.totals = plans->plan->test_count * sizeof(bitmap)};
    places.pair_credits = places.totals + plans->background->results * credit_bytes;
    places.scores = places.pair_credits + credit_bytes;
    places.pairs = places.scores + stride * plans->forest->outputs * sizeof(double);
    return places;
}

static workspace carve(char *start, layout places) {
    return (workspace){(bitmap *)start, (double *)(start + places.totals),
                       (double *)(start + places.pair_credits), (double *)(start + places.scores),
                       start + places.pairs};
}

static size_t stride_of(const gb_rows_job *job) {
    return method_block_rows(job, GB_VECTOR_BYTES, BLOCK_ROWS);
}

static double *totals_of(const workspace *work, const credit_job *job, uint32_t result) {
    return work->totals + (size_t)result * job->plans->shap_plan->slot_count * job->stride;
}

static void add_margins(const method_block *block, const workspace *work, credit_job job) {
    const gb_background_plan *const plan = job.plans->background;
    for (uint32_t output = 0; output < job.plans->forest->outputs; output++) {
        job.ranks = method_ranks(block, output);
        job.credits = totals_of(work, &job, output);
        for (int64_t row = 0; plan->pairs && row < plan->rows->rows; row++)
            pairs_add(&job, row, 1.0 / (double)plan->rows->rows, work->pairs);
        tables_add(&job);
    }
}

static void add_scaled(const credit_job *job, const double *restrict slopes,
                       double *restrict totals) {
    const double *restrict credits = job->credits;
    for (uint32_t slot = 0; slot < job->plans->shap_plan->slot_count; slot++) {
        for (uint32_t row = 0; row < job->rows; row++)
            totals[row] += slopes[row] * credits[row];
        totals += job->stride;
        credits += job->stride;
    }
}

static gb_pair pair_of(const method_block *block, const workspace *work, size_t row,
                       int64_t other) {
    const gb_forest *const forest = block->method->plans.forest;
    const gb_background_plan *const plan = block->method->plans.background;
    return (gb_pair){plan->quantity,
                     forest->link,
                     forest->outputs,
                     work->scores + row * forest->outputs,
                     plan->scores + other * forest->outputs,
                     block->labels ? block->labels[block->rows.first + row] : 0};
}

/* Moves one output's credits against the background's row `other` into the totals. */
static void scale_credits(const method_block *block, const workspace *work, const credit_job *job,
                          int64_t other, uint32_t output) {
    gb_pair pair = pair_of(block, work, 0, other);
    const gb_ranks results = gb_pair_results(&pair, output);
    gb_softmax_parts parts[BLOCK_ROWS];
    for (uint32_t result = results.first; result < results.end; result++) {
        double slopes[BLOCK_ROWS];
        for (uint32_t row = 0; row < job->rows; row++) {
            pair = pair_of(block, work, row, other);
            if (result == results.first) parts[row] = gb_pair_parts(&pair, output);
            slopes[row] = gb_pair_slope(&pair, output, parts[row], result);
        }
        add_scaled(job, slopes, totals_of(work, job, result));
    }
    memset(job->credits, 0, job->plans->shap_plan->slot_count * job->stride * sizeof(double));
}

static void add_quantities(const method_block *block, const workspace *work, credit_job job) {
    const gb_forest *const forest = job.plans->forest;
    const gb_background_plan *const plan = job.plans->background;
    const row_run run = block->rows;
    for (uint32_t row = 0; row < run.count; row++)
        gb_row_scores(forest, plan->first_tree, plan->end_tree, run.matrix, run.first + row,
                      run.marker, work->scores + (size_t)row * forest->outputs);
    job.credits = work->pair_credits;
    for (int64_t other = 0; other < plan->rows->rows; other++) {
        for (uint32_t output = 0; output < forest->outputs; output++) {
            job.ranks = method_ranks(block, output);
            pairs_add(&job, other, 1.0 / (double)plan->rows->rows, work->pairs);
            scale_credits(block, work, &job, other, output);
        }
    }
}

static void collect(const method_block *block, const workspace *work, const credit_job *job) {
    const gb_shap_plan *const shap = job->plans->shap_plan;
    const size_t results = job->plans->background->results;
    const size_t row_size = job->plans->forest->features * results;
    float *const values = block->results;
    memset(values, 0, job->rows * row_size * sizeof *values);
    for (uint32_t result = 0; result < results; result++) {
        const double *totals = totals_of(work, job, result);
        for (uint32_t slot = 0; slot < shap->slot_count; slot++, totals += job->stride)
            for (uint32_t row = 0; row < job->rows; row++)
                values[row * row_size + shap->features[slot] * results + result] =
                    (float)totals[row];
    }
    memset(work->totals, 0, results * shap->slot_count * job->stride * sizeof(double));
}

static void explain_block(const method_block *block) {
    const gb_method_plan *const plans = &block->method->plans;
    const size_t stride = stride_of(block->job);
    const workspace work = carve(block->scratch, lay_out(plans, stride));
    const credit_job job = {plans, work.lefts, block->rows.count, stride};
    router_run(&block->method->routes, &block->rows, work.lefts);
    if (plans->background->quantity == GB_QUANTITY_MARGIN)
        add_margins(block, &work, job);
    else if (plans->background->pairs)
        add_quantities(block, &work, job);
    collect(block, &work, &job);
}

gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error) {
    const gb_method_plan *const plans = &method->plans;
    const size_t row_size = (size_t)plans->forest->features * plans->background->results;
    const method_kernel kernel = {explain_block, (uint32_t)stride_of(job),
                                  row_size * sizeof *values,
                                  lay_out(plans, stride_of(job)).pairs + pairs_bytes(plans)};
    return method_for_blocks(&kernel, &(method_block){method, job, labels, .results = values},
                             error);
}
