#include "explain/background.h"

#include "base/limits.h"
#include "base/memory.h"
#include "explain/background_plan.h"
#include "gb_float_mode.h"
#include "infer/call.h"
#include "model/model.h"

#include <inttypes.h>

/* ---- What can be explained ------------------------------------------------------------------ */

static gb_status check_quantity(const gb_model *model, gb_quantity quantity, gb_error *error) {
    const gb_link link = model->forest.link;
    const bool single = model->forest.outputs == 1;
    const bool squared = strcmp(model->info.objective, "reg:squarederror") == 0;
    const char *wanted = "the margin, the probability or the log loss";
    switch (quantity) {
    case GB_QUANTITY_MARGIN: return GB_OK;
    case GB_QUANTITY_PROBABILITY:
        if (link == GB_LINK_IDENTITY || link == GB_LINK_LOGISTIC || link == GB_LINK_SOFTMAX)
            return GB_OK;
        wanted = "probability";
        break;
    case GB_QUANTITY_LOG_LOSS:
        if (link == GB_LINK_SOFTMAX || (single && link == GB_LINK_LOGISTIC) ||
            (single && link == GB_LINK_IDENTITY && squared && model->info.class_count == 0))
            return GB_OK;
        wanted = "log loss";
        break;
    default: return GB_FAIL(error, GB_ERROR_ARGUMENT, "the quantity must be %s", wanted);
    }
    return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                   "a %.100s model with %u output%s has no %s to explain; explain its margin",
                   model->info.objective, model->forest.outputs, single ? "" : "s", wanted);
}

gb_status gb_background_accept(const gb_model *model, const gb_run_options *options,
                               gb_tree_range trees, gb_error *error) {
    const gb_background_plan *const plan = &options->background->plan;
    const uint32_t width = model->info.trees_per_round;
    if (options->approximate)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the approximate method takes no background");
    if (options->offsets && plan->quantity != GB_QUANTITY_MARGIN)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "with offsets only the margin can be explained, as a background has none");
    if (options->background->model != model)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the background was prepared for another model");
    if (trees.first != plan->first_tree || trees.end != plan->end_tree)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the background was prepared for rounds %u:%u, not %u:%u",
                       plan->first_tree / width, plan->end_tree / width, trees.first / width,
                       trees.end / width);
    return GB_OK;
}

gb_status gb_background_check_labels(const gb_background *background, const double *labels,
                                     int64_t count, gb_error *error) {
    if (count > 0 && !labels)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "explaining a loss needs each row's label");
    const gb_forest *const forest = &background->model->forest;
    const bool classes = forest->link == GB_LINK_SOFTMAX;
    const double most = classes                            ? forest->outputs - 1
                        : forest->link == GB_LINK_LOGISTIC ? 1
                                                           : GB_MOST_MAGNITUDE;
    const double least = forest->link == GB_LINK_IDENTITY ? -most : 0;
    for (int64_t row = 0; row < count; row++) {
        const double label = labels[row];
        if (!(label >= least && label <= most) || (classes && label != floor(label)))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the label of row %" PRId64 " (counting from 1) is %g; it must be a "
                           "%snumber from %g to %g",
                           row + 1, label, classes ? "whole " : "", least, most);
    }
    return GB_OK;
}

/* ---- Base values ---------------------------------------------------------------------------- */

gb_status gb_background_bases(const gb_background *background, double *values, gb_error *error) {
    if (background->plan.quantity == GB_QUANTITY_LOG_LOSS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the base value of a loss depends on the label: use gb_base_losses");
    memcpy(values, background->bases, background->plan.results * sizeof *values);
    return GB_OK;
}

/* `bases` holds what average_scores left for a loss. */
static double base_loss(gb_link link, const double *bases, double label) {
    if (link == GB_LINK_SOFTMAX) return bases[(uint32_t)label];
    if (link == GB_LINK_LOGISTIC) return (1 - label) * bases[0] + label * bases[1];
    return (bases[0] - label) * (bases[0] - label) + bases[1];
}

gb_status gb_base_losses(const gb_background *background, const double *labels, int64_t count,
                         double *losses, gb_error *error) {
    if (!background || background->plan.quantity != GB_QUANTITY_LOG_LOSS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the background was not prepared for a loss");
    if (count > 0 && !losses)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the array for the result is NULL");
    GB_TRY(gb_background_check_labels(background, labels, count, error));
    const gb_float_mode mode = gb_float_mode_enter();
    for (int64_t row = 0; row < count; row++)
        losses[row] = base_loss(background->model->forest.link, background->bases, labels[row]);
    gb_float_mode_leave(mode);
    return GB_OK;
}

/* Replaces the mean margins with the mean probabilities, or else with the mean loss at each class
 * or the mean and the variance of the margin. */
static void average_scores(const gb_background *self) {
    const gb_forest *const forest = &self->model->forest;
    const bool loss = self->plan.quantity == GB_QUANTITY_LOG_LOSS;
    const double mean = self->bases[0];
    const uint32_t count = loss ? GB_MAX(forest->outputs, 2) : forest->outputs;
    for (uint32_t index = 0; index < count; index++) {
        const double *score = self->plan.scores + GB_MIN(index, forest->outputs - 1);
        double sum = 0;
        for (int64_t row = 0; row < self->rows.rows; row++, score += forest->outputs) {
            if (forest->link == GB_LINK_SOFTMAX)
                sum += loss ? -*score : gb_exp(*score);
            else if (forest->link == GB_LINK_LOGISTIC)
                sum += loss ? gb_softplus(index ? -*score : *score) : gb_sigmoid(*score);
            else
                sum += index ? (*score - mean) * (*score - mean) : *score;
        }
        self->bases[index] = sum / (double)self->rows.rows;
    }
}

/* ---- Creating ------------------------------------------------------------------------------- */

typedef struct preparation {
    gb_background *made;
    const gb_plan *plan;
    double *values, *scores;
    double *centres; /* As gb_background_plan_fill takes them. */
} preparation;

static gb_status copy_rows(void *context, const gb_matrix *batch, int64_t first_row,
                           gb_error *error) {
    (void)error;
    const preparation *const work = context;
    const double marker = gb_missing_marker(work->made->model->forest.missing, batch->type);
    for (int64_t row = 0; row < batch->rows; row++)
        for (int64_t column = 0; column < batch->columns; column++)
            work->values[column * work->made->rows.rows + first_row + row] =
                gb_matrix_at(batch, row, column, marker);
    return GB_OK;
}

static void find_centre(void *context, int64_t rank, int32_t worker) {
    (void)worker;
    const preparation *const work = context;
    const gb_background *const self = work->made;
    const gb_forest *const forest = &self->model->forest;
    const uint32_t tree = work->plan->order[rank];
    if (tree < self->plan.first_tree || tree >= self->plan.end_tree) return;
    double sum = 0;
    for (int64_t row = 0; row < self->rows.rows; row++)
        sum += gb_leaf_reached(forest, &forest->trees[tree], &self->rows, row, NAN)->value;
    work->centres[rank] = sum / (double)self->rows.rows;
}

static void score_row(void *context, int64_t row, int32_t worker) {
    (void)worker;
    const preparation *const work = context;
    const gb_background *const self = work->made;
    const gb_forest *const forest = &self->model->forest;
    gb_row_scores(forest, self->plan.first_tree, self->plan.end_tree, &self->rows, row, NAN,
                  work->scores + row * forest->outputs);
}

static gb_status prepare(preparation *work, const gb_call *call, gb_error *error) {
    gb_background *const self = work->made;
    const gb_forest *const forest = &self->model->forest;
    const int32_t threads = call->rows.threads;
    gb_method_plan plans;
    GB_TRY(gb_engines_plans(self->model->engines, threads, &plans, error));
    GB_TRY(gb_call_each_batch(call, copy_rows, work, error));

    work->plan = plans.plan;
    gb_parallel_for(threads, forest->tree_count, find_centre, work);
    memcpy(self->bases, forest->intercepts, forest->outputs * sizeof *self->bases);
    for (uint32_t rank = 0; rank < forest->tree_count; rank++)
        self->bases[forest->trees[plans.plan->order[rank]].output] += work->centres[rank];
    if (work->scores) {
        gb_parallel_for(threads, self->rows.rows, score_row, work);
        average_scores(self);
    }
    if (!gb_background_plan_fill(&plans, work->centres, threads, &self->plan))
        return GB_OUT_OF_MEMORY(error);
    plans.background = &self->plan;
    return gb_engines_create_against(&plans, &self->engines, error);
}

static gb_status fill(gb_background *self, const gb_call *call, gb_quantity quantity,
                      gb_error *error) {
    const gb_forest *const forest = &call->model->forest;
    const int64_t rows = call->matrix.rows;
    const bool margin = quantity == GB_QUANTITY_MARGIN ||
                        (quantity == GB_QUANTITY_PROBABILITY && forest->link == GB_LINK_IDENTITY);
    preparation work = {
        .made = self,
        .values = gb_allocate((size_t)rows, forest->features * sizeof(double)),
        .scores = margin ? NULL : gb_allocate((size_t)rows, forest->outputs * sizeof(double)),
        .centres = gb_allocate(forest->tree_count, sizeof(double))};
    *self = (gb_background){
        .model = call->model,
        .rows = {sizeof self->rows, work.values, GB_FLOAT64, rows, forest->features, 1, rows},
        .plan = {.size = sizeof self->plan,
                 .rows = &self->rows,
                 .first_tree = call->rows.first_tree,
                 .end_tree = call->rows.end_tree,
                 .quantity = margin ? GB_QUANTITY_MARGIN : quantity,
                 .results = quantity == GB_QUANTITY_LOG_LOSS ? 1 : forest->outputs,
                 .scores = work.scores},
        .bases = gb_allocate(GB_MAX(forest->outputs, 2), sizeof(double))};
    const bool room = work.values && (margin || work.scores) && work.centres && self->bases;
    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status = room ? prepare(&work, call, error) : GB_OUT_OF_MEMORY(error);
    gb_float_mode_leave(mode);
    gb_release(work.centres);
    return status;
}

gb_status gb_background_create(const gb_model *model, const gb_matrix *matrix, gb_quantity quantity,
                               const gb_run_options *options, gb_background **background,
                               gb_error *error) {
    if (!background) return GB_FAIL(error, GB_ERROR_ARGUMENT, "`background` is NULL");
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, background, error));
    GB_TRY(check_quantity(model, quantity, error));
    if (call.matrix.space != GB_SPACE_HOST)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "a background must be in host memory");
    if (call.matrix.rows < 1 || call.matrix.rows > GB_MOST_ROWS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the background has %" PRId64 " rows; it needs from 1 to %d",
                       call.matrix.rows, GB_MOST_ROWS);

    gb_background *const made = gb_allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    const gb_status status = fill(made, &call, quantity, error);
    if (status == GB_OK)
        *background = made;
    else
        gb_background_destroy(made);
    return status;
}

void gb_background_destroy(gb_background *background) {
    if (!background) return;
    gb_engines_destroy(background->engines);
    gb_background_plan_empty(&background->plan);
    gb_release((void *)background->rows.values);
    gb_release((void *)background->plan.scores);
    gb_release(background->bases);
    gb_release(background);
}
