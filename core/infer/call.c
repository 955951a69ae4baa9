#include "infer/call.h"

#include "backend/last_used.h"
#include "data/columns.h"
#include "data/window.h"
#include "explain/background.h"
#include "gb_float_mode.h"
#include "infer/resident.h"
#include "model/model.h"

#include <inttypes.h>

/* ---- Arguments ------------------------------------------------------------------------------ */

gb_status gb_call_accept(gb_call *call, const gb_model *model, const gb_matrix *matrix,
                         const gb_run_options *options, const void *result, gb_error *error) {
    gb_tree_range trees;
    GB_TRY(gb_range_accept(model, options, &call->options, &trees, error));
    GB_TRY(gb_columns_accept(&call->matrix, matrix, error));
    if (call->matrix.columns != model->forest.features)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " columns, but the model has %u features",
                       call->matrix.columns, model->forest.features);
    if (call->matrix.rows > 0 && !result)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the array for the result is NULL");

    call->model = model;
    call->rows = (gb_rows_job){sizeof call->rows, gb_threads_resolve(call->options.threads),
                               &call->matrix, trees.first, trees.end};
    call->slot = GB_SLOT_PREDICT;
    call->link = GB_LINK_IDENTITY;
    call->results = model->forest.outputs;
    call->labels = NULL;
    call->backend = NULL;
    call->needs_residence = call->matrix.space != GB_SPACE_HOST && call->matrix.row_starts;
    return GB_OK;
}

gb_status gb_call_choose_method(gb_call *call, gb_error *error) {
    const gb_background *const background = call->options.background;
    call->slot = call->options.approximate ? GB_SLOT_APPROXIMATE : GB_SLOT_SHAP;
    if (!background) return GB_OK;

    const gb_tree_range trees = {call->rows.first_tree, call->rows.end_tree};
    GB_TRY(gb_background_accept(call->model, &call->options, trees, error));
    call->slot = GB_SLOT_INTERVENTIONAL;
    call->results = background->plan.results;
    if (background->plan.quantity != GB_QUANTITY_LOG_LOSS) return GB_OK;
    call->labels = call->options.labels;
    return gb_background_check_labels(background, call->labels, call->matrix.rows, error);
}

/* ---- The backend ---------------------------------------------------------------------------- */

/* What a slot needs of a backend, and roughly the seconds that one core takes for a row. */
static const struct {
    gb_job job;
    uint64_t option;
    double per_tree, per_node;
} slots[] = {
    [GB_SLOT_PREDICT] = {GB_JOB_PREDICT, 0, 0.5e-9, 0.003e-9},
    [GB_SLOT_LEAVES] = {GB_JOB_PREDICT, GB_OPTION_LEAVES, 5e-9, 0},
    [GB_SLOT_SHAP] = {GB_JOB_EXPLAIN, 0, 0.5e-9, 0.2e-9},
    [GB_SLOT_APPROXIMATE] = {GB_JOB_EXPLAIN, GB_OPTION_APPROXIMATE, 20e-9, 0},
    [GB_SLOT_INTERACTIONS] = {GB_JOB_EXPLAIN, GB_OPTION_INTERACTIONS, 0.5e-9, 0.8e-9},
    [GB_SLOT_INTERVENTIONAL] = {GB_JOB_EXPLAIN, GB_OPTION_BACKGROUND, 0.5e-9, 0.8e-9},
};
static const double seconds_per_pair_and_tree = 50e-9;

static gb_need need_of(const gb_call *call) {
    const gb_forest *const forest = &call->model->forest;
    const double nodes_a_tree = (double)forest->node_count / GB_MAX(forest->tree_count, 1);
    double tree = slots[call->slot].per_tree + nodes_a_tree * slots[call->slot].per_node;
    if (call->slot == GB_SLOT_INTERVENTIONAL && call->options.background->plan.pairs)
        tree += (double)call->options.background->rows.rows * seconds_per_pair_and_tree;
    const double row = (call->rows.end_tree - call->rows.first_tree) * tree;
    const bool on_host = call->matrix.space == GB_SPACE_HOST;
    return (gb_need){
        .job = slots[call->slot].job,
        .links = call->slot == GB_SLOT_PREDICT ? (uint64_t)1 << call->link : 0,
        .options = call->model->options | slots[call->slot].option |
                   (on_host ? 0 : GB_OPTION_DEVICE_MATRIX) |
                   (call->needs_residence ? GB_OPTION_RESIDENT : 0),
        .space = call->matrix.space,
        .ordinal = call->matrix.ordinal,
        .cpu_seconds = (double)call->matrix.rows * row / call->rows.threads,
        .calls = 1,
    };
}

gb_status gb_call_start(gb_call *call, gb_error *error) {
    const gb_need need = need_of(call);
    if (need.job == GB_JOB_EXPLAIN && call->slot != GB_SLOT_INTERVENTIONAL)
        GB_TRY(gb_model_check_covers(call->model, error));
    GB_TRY(gb_backend_select(call->options.backend, &need, &call->backend, error));
    gb_last_used_set(call->backend->name);
    if (call->matrix.rows == 0) return GB_OK;
    gb_engines *const engines = call->slot == GB_SLOT_INTERVENTIONAL
                                    ? call->options.background->engines
                                    : call->model->engines;
    return gb_engines_get(engines, call->backend, call->slot, call->rows.threads, &call->engine,
                          error);
}

gb_status gb_call_compute(const gb_call *call, const gb_matrix *batch, int64_t first_row,
                          void *result, gb_error *error) {
    const gb_engine *const engine = call->engine;
    const gb_plugin *const table = call->backend->table;
    gb_rows_job job = call->rows;
    job.matrix = batch;
    switch (call->slot) {
    case GB_SLOT_PREDICT:
        return table->predict->run(engine->predictor, &job, call->link, result, error);
    case GB_SLOT_LEAVES:
        if (job.first_tree == job.end_tree) return GB_OK;
        return table->predict->leaves(engine->predictor, &job, result, error);
    case GB_SLOT_SHAP: return table->shap->run(engine->explainer, &job, result, error);
    case GB_SLOT_APPROXIMATE: return table->shap->approximate(engine->method, &job, result, error);
    case GB_SLOT_INTERACTIONS:
        return table->shap->interactions(engine->method, &job, result, error);
    default:
        return table->shap->interventional(
            engine->method, &job, call->labels ? call->labels + first_row : NULL, result, error);
    }
}

/* ---- Batches -------------------------------------------------------------------------------- */

gb_status gb_call_each_batch(const gb_call *call, gb_batch_task *task, void *context,
                             gb_error *error) {
    if (call->matrix.rows == 0) return GB_OK;
    if (!gb_window_is_needed(&call->matrix)) return task(context, &call->matrix, 0, error);
    const double absent = call->model->info.absent_is_missing ? NAN : 0;
    if (call->matrix.space != GB_SPACE_HOST)
        return gb_call_each_window(call, absent, task, context, error);
    gb_window window;
    gb_status status = gb_window_open(&window, &call->matrix, NULL, call->model->forest.features,
                                      absent, call->rows.threads, error);
    while (status == GB_OK && gb_window_next(&window))
        status = task(context, &window.batch, window.first_row, error);
    gb_window_close(&window);
    return status;
}

static gb_status attempt(gb_call *call, gb_batch_task *task, void *context, gb_error *error) {
    GB_TRY(gb_call_start(call, error));
    return gb_call_each_batch(call, task, context, error);
}

gb_status gb_call_perform(gb_call *call, gb_batch_task *task, void *context, gb_error *error) {
    const gb_float_mode mode = gb_float_mode_enter();
    gb_status status = attempt(call, task, context, error);
    if (status != GB_OK && call->matrix.space == GB_SPACE_HOST &&
        gb_backend_gives_way(call->backend, call->options.backend, slots[call->slot].job, status,
                             error)) {
        call->options.backend = "cpu";
        status = attempt(call, task, context, error);
    }
    gb_float_mode_leave(mode);
    return status;
}

static size_t row_bytes(const gb_call *call) {
    const size_t features = call->model->forest.features;
    switch (call->slot) {
    case GB_SLOT_PREDICT: return call->results * sizeof(double);
    case GB_SLOT_LEAVES: return (call->rows.end_tree - call->rows.first_tree) * sizeof(uint32_t);
    case GB_SLOT_INTERACTIONS: return features * features * call->results * sizeof(float);
    default: return features * call->results * sizeof(float);
    }
}

typedef struct destination {
    const gb_call *call;
    char *result;
} destination;

static gb_status compute_in_place(void *context, const gb_matrix *batch, int64_t first_row,
                                  gb_error *error) {
    const destination *const to = context;
    return gb_call_compute(to->call, batch, first_row,
                           to->result + (size_t)first_row * row_bytes(to->call), error);
}

gb_status gb_call_run(gb_call *call, void *result, gb_error *error) {
    return gb_call_perform(call, compute_in_place, &(destination){call, result}, error);
}
