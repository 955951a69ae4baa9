/* The SHAP group: divides the rows between threads, and picks a kernel by their number alone, so
 * that the values do not depend on the threads. */
#include "explain/method.h"
#include "infer/scratch.h"
#include "infer/shap_block.h"
#include "infer/shap_row.h"
#include "team.h"

enum { MOST_SINGLE_ROWS = GB_MIN(LANES - 1, 7) }; /* More are faster as a strip. */

struct gb_explainer {
    router routes;
    const gb_shap_plan *plan;
    groves singles;
    shap_outlet *outlets;
    scratch_pool row_scratch, block_scratch;
};

typedef struct explanation {
    gb_explainer *explainer;
    const gb_rows_job *job;
    float *values;
    uint32_t task_rows;
    atomic_bool failed;
} explanation;

static void explain_rows(void *context, int64_t index, int32_t worker) {
    explanation *const call = context;
    gb_explainer *const self = call->explainer;
    const gb_forest *const forest = self->routes.forest;
    const gb_matrix *const matrix = call->job->matrix;
    const size_t row_size = (size_t)forest->features * forest->outputs;
    const int64_t first = index * call->task_rows;
    const uint32_t rows = (uint32_t)GB_MIN(matrix->rows - first, call->task_rows);
    float *const values = call->values + first * row_size;
    const bool single = call->task_rows == 1;
    if (single || self->plan->slot_count == 0) memset(values, 0, rows * row_size * sizeof *values);
    if (self->plan->slot_count == 0) return;

    scratch_pool *const pool = single ? &self->row_scratch : &self->block_scratch;
    const shap_task task = {
        .routes = &self->routes,
        .plan = self->plan,
        .first_tree = call->job->first_tree,
        .end_tree = call->job->end_tree,
        .rows = {matrix, gb_missing_marker(forest->missing, matrix->type), first, rows},
        .values = values,
        .scratch = scratch_take(pool, worker),
    };
    if (!task.scratch)
        call->failed = true;
    else if (single)
        shap_row_run(&self->singles, &task);
    else
        shap_block_run(self->outlets, &task);
    scratch_give(pool, worker, task.scratch);
}

static gb_status run(gb_explainer *explainer, const gb_rows_job *job, float *values,
                     gb_error *error) {
    const int64_t rows = job->matrix->rows;
    const int64_t each = GB_ROUND_UP(GB_DIVIDE_UP(rows, job->threads), SHAP_STRIP_ROWS);
    const uint32_t task_rows =
        rows <= MOST_SINGLE_ROWS ? 1 : (uint32_t)GB_MIN(each, SHAP_BLOCK_ROWS);
    explanation call = {explainer, job, values, task_rows, false};
    team_for(job->threads, GB_DIVIDE_UP(rows, task_rows), explain_rows, &call);
    return call.failed ? GB_OUT_OF_MEMORY(error) : GB_OK;
}

static void destroy(gb_explainer *explainer) {
    scratch_empty(&explainer->row_scratch);
    scratch_empty(&explainer->block_scratch);
    groves_destroy(&explainer->singles);
    gb_plugin_host->release(explainer->outlets);
    router_destroy(&explainer->routes);
    gb_plugin_host->release(explainer);
}

static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        const gb_shap_plan *shap_plan, gb_explainer **explainer, gb_error *error) {
    (void)device;
    gb_explainer *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    if (!router_create(&self->routes, forest, plan) ||
        !groves_create(&self->singles, &self->routes, shap_plan) ||
        !outlets_create(&self->outlets, forest, shap_plan)) {
        destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    self->plan = shap_plan;
    self->row_scratch.bytes = shap_row_bytes(&self->singles, plan, shap_plan);
    self->block_scratch.bytes = shap_block_bytes(plan, shap_plan);
    *explainer = self;
    return GB_OK;
}

const gb_shap_slots PER_ISA(shap_slots) = {
    .size = sizeof(gb_shap_slots),
    .create = create,
    .destroy = destroy,
    .run = run,
    .create_method = method_create,
    .destroy_method = method_destroy,
    .approximate = approximate_run,
    .interactions = interactions_run,
    .interventional = interventional_run,
};
