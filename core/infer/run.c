/* gb_predict and gb_explain: check the call, select a backend, and hand it the rows. */
#include "base/last_used.h"
#include "data/matrix.h"
#include "data/window.h"
#include "gb_float_mode.h"
#include "gb_support.h"
#include "infer/range.h"
#include "model/model.h"

#include <inttypes.h>

/* What one core takes for a row, roughly. */
static const double seconds_per_node[GB_JOB_COUNT] = {
    [GB_JOB_PREDICT] = 0.003e-9,
    [GB_JOB_EXPLAIN] = 0.2e-9,
};
static const double seconds_per_tree = 0.5e-9;

typedef struct call {
    const gb_model *model;
    gb_job job;
    gb_run_options options;
    gb_matrix matrix;
    gb_rows_job rows;
    gb_link link;
} call;

static gb_status accept_call(call *self, const gb_matrix *matrix, const gb_run_options *options,
                             const void *result, gb_error *error) {
    gb_tree_range trees;
    GB_TRY(gb_range_accept(self->model, options, &self->options, &trees, error));
    GB_TRY(gb_matrix_accept(&self->matrix, matrix, error));
    const gb_forest *const forest = &self->model->forest;
    if (self->matrix.columns != forest->features)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " columns, but the model has %u features",
                       self->matrix.columns, forest->features);
    if (self->matrix.rows > 0 && !result)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the array for the result is NULL");

    const bool linked = self->job == GB_JOB_PREDICT && !self->options.margin;
    self->link = linked ? forest->link : GB_LINK_IDENTITY;
    self->rows = (gb_rows_job){sizeof self->rows, gb_threads_resolve(self->options.threads),
                               &self->matrix, trees.first, trees.end};
    return GB_OK;
}

static gb_need need_of(const call *self) {
    const gb_forest *const forest = &self->model->forest;
    const double nodes_a_tree = (double)forest->node_count / GB_MAX(forest->tree_count, 1);
    const double row = (self->rows.end_tree - self->rows.first_tree) *
                       (seconds_per_tree + nodes_a_tree * seconds_per_node[self->job]);
    const bool on_host = self->matrix.space == GB_SPACE_HOST;
    return (gb_need){
        .job = self->job,
        .links = self->job == GB_JOB_PREDICT ? (uint64_t)1 << self->link : 0,
        .options = self->model->options | (on_host ? 0 : GB_OPTION_DEVICE_MATRIX),
        .space = self->matrix.space,
        .ordinal = self->matrix.ordinal,
        .cpu_seconds = (double)self->matrix.rows * row / self->rows.threads,
        .calls = 1,
    };
}

static gb_status compute(const call *self, const gb_engine *engine, const gb_matrix *dense,
                         int64_t first_row, void *result, gb_error *error) {
    const gb_plugin *const table = engine->backend->table;
    const gb_forest *const forest = &self->model->forest;
    const int64_t margins = first_row * forest->outputs;
    gb_rows_job rows = self->rows;
    rows.matrix = dense;
    if (self->job == GB_JOB_PREDICT)
        return table->predict->run(engine->predictor, &rows, self->link, (double *)result + margins,
                                   error);
    return table->shap->run(engine->explainer, &rows, (float *)result + margins * forest->features,
                            error);
}

static gb_status compute_sparse(const call *self, const gb_engine *engine, void *result,
                                gb_error *error) {
    const double absent = self->model->info.absent_is_missing ? NAN : 0;
    gb_window window;
    gb_status status = gb_window_open(&window, &self->matrix, NULL, self->model->forest.features,
                                      absent, self->rows.threads, error);
    while (status == GB_OK && gb_window_next(&window))
        status = compute(self, engine, &window.batch, window.first_row, result, error);
    gb_window_close(&window);
    return status;
}

static gb_status dispatch(const call *self, void *result, gb_error *error) {
    const gb_need need = need_of(self);
    const gb_backend *backend;
    GB_TRY(gb_backend_select(self->options.backend, &need, &backend, error));
    gb_last_used_set(backend->name);
    if (self->matrix.rows == 0) return GB_OK;

    const gb_engine *engine;
    GB_TRY(gb_engines_get(self->model->engines, backend, self->job, self->rows.threads, &engine,
                          error));
    if (self->matrix.row_starts) return compute_sparse(self, engine, result, error);
    return compute(self, engine, &self->matrix, 0, result, error);
}

static gb_status run(gb_job job, const gb_model *model, const gb_matrix *matrix,
                     const gb_run_options *options, void *result, gb_error *error) {
    call self = {.model = model, .job = job};
    GB_TRY(accept_call(&self, matrix, options, result, error));
    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status = dispatch(&self, result, error);
    gb_float_mode_leave(mode);
    return status;
}

gb_status gb_predict(const gb_model *model, const gb_matrix *matrix, const gb_run_options *options,
                     double *predictions, gb_error *error) {
    return run(GB_JOB_PREDICT, model, matrix, options, predictions, error);
}

gb_status gb_explain(const gb_model *model, const gb_matrix *matrix, const gb_run_options *options,
                     float *values, gb_error *error) {
    return run(GB_JOB_EXPLAIN, model, matrix, options, values, error);
}
