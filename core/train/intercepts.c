#include "train/intercepts.h"

#include "base/exact_sum.h"
#include "base/memory.h"

enum { ROWS_A_TASK = 1 << 16 };

/* Keeps the margin of a class that never occurs finite. */
static const double least_chance = 1e-12;

/* Each worker sums every output's weighted label, which for a class is its weight, and then the
 * weights. */
typedef struct totals {
    const gb_problem *problem;
    gb_exact_sum *sums; /* [worker][outputs + 1] */
} totals;

static void total_rows(void *context, int64_t index, int32_t worker) {
    const totals *const self = context;
    const gb_problem problem = *self->problem;
    gb_exact_sum *const sums = self->sums + (size_t)worker * (problem.outputs + 1);
    const int64_t first = index * ROWS_A_TASK, end = GB_MIN(first + ROWS_A_TASK, problem.rows);
    const bool classes = problem.objective->labels == GB_LABELS_CLASSES;

    if (!problem.weights) gb_exact_add(&sums[problem.outputs], (double)(end - first));
    for (int64_t row = first; row < end; row++) {
        const double label = problem.labels[row];
        const double weight = problem.weights ? problem.weights[row] : 1;
        gb_exact_add(&sums[classes ? (uint32_t)label : 0], classes ? weight : weight * label);
        if (problem.weights) gb_exact_add(&sums[problem.outputs], weight);
    }
}

static gb_status mean_labels(double *means, const gb_problem *problem, int32_t threads,
                             gb_error *error) {
    const uint32_t tasks = GB_DIVIDE_UP(problem->rows, ROWS_A_TASK), width = problem->outputs + 1;
    const int32_t workers = GB_MIN(threads, (int32_t)tasks);
    totals self = {problem, gb_allocate((size_t)workers * width, sizeof *self.sums)};
    if (!self.sums) return GB_OUT_OF_MEMORY(error);

    gb_parallel_for(workers, tasks, total_rows, &self);
    for (size_t i = width; i < (size_t)workers * width; i++)
        gb_exact_merge(&self.sums[i % width], &self.sums[i]);
    const double weight = gb_exact_value(&self.sums[problem->outputs]);
    for (uint32_t output = 0; output < problem->outputs; output++)
        means[output] = gb_exact_value(&self.sums[output]) / weight;
    gb_release(self.sums);
    return GB_OK;
}

static double log_chance(double chance) {
    return gb_log(GB_MAX(chance, least_chance));
}

/* The inverse of gb_link_apply. Softmax leaves a common shift open; the margins sum to zero. */
static void invert_link(gb_link link, double *values, uint32_t outputs) {
    if (link == GB_LINK_LOGISTIC) {
        for (uint32_t output = 0; output < outputs; output++)
            values[output] = log_chance(values[output]) - log_chance(1 - values[output]);
    } else if (link == GB_LINK_SOFTMAX) {
        double total = 0;
        for (uint32_t output = 0; output < outputs; output++)
            total += values[output] = log_chance(values[output]);
        for (uint32_t output = 0; output < outputs; output++)
            values[output] -= total / outputs;
    }
}

gb_status gb_intercepts_fit(double *intercepts, const gb_problem *problem, const gb_params *params,
                            gb_error *error) {
    const gb_link link = problem->objective->link;
    const double given = params->base_score;
    if (isnan(given)) {
        const int32_t threads = gb_threads_resolve((int32_t)params->threads);
        GB_TRY(mean_labels(intercepts, problem, threads, error));
    } else if (link == GB_LINK_LOGISTIC && (given <= 0 || given >= 1)) {
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "base_score is %g, but %s needs it between 0 and 1", given,
                       problem->objective->name);
    } else {
        for (uint32_t output = 0; output < problem->outputs; output++)
            intercepts[output] = given;
    }
    invert_link(link, intercepts, problem->outputs);
    return GB_OK;
}
