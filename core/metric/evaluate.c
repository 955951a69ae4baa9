/* gb_evaluate. The model's margins become the offsets of a sheet that has no trees, so they are
 * measured by the very code that training uses. */
#include "backend/select.h"
#include "base/memory.h"
#include "gb_float_mode.h"
#include "gb_support.h"
#include "infer/offsets.h"
#include "infer/range.h"
#include "infer/resident.h"
#include "metric/measure.h"
#include "model/model.h"

_Static_assert(sizeof((gb_score *)0)->name == GB_LONGEST_ITEM, "a metric's name is copied whole");

typedef struct evaluation {
    const gb_model *model;
    gb_dataset_source source;
    gb_rows rows;
    gb_params params;
    gb_run_options options;

    gb_name_store names;
    gb_labels labels;
    gb_problem problem;
    gb_targets targets;
    gb_metrics metrics;
    double *by_row, *by_output, *intercepts;
    gb_site site;
    gb_sheet sheet;
} evaluation;

static gb_status pose(evaluation *self, gb_error *error) {
    const uint32_t features = self->model->forest.features;
    GB_TRY(gb_labels_copy(&self->labels, &self->rows, error));
    const gb_evidence evidence = {.labels = &self->labels, .model = self->model};
    GB_TRY(gb_problem_pose(&self->problem, &evidence, &self->params, error));
    GB_TRY(gb_metrics_choose(&self->metrics, &self->problem, &self->params, error));
    GB_TRY(gb_targets_make(&self->targets, &self->problem, &self->labels, error));
    GB_TRY(gb_metrics_admit(&self->metrics, &self->targets, error));
    if (!self->source.names || self->rows.matrix.columns != features) return GB_OK;

    GB_TRY(gb_names_copy(&self->names, self->source.names, features, error));
    const char *const differing = gb_names_difference(&self->names, &self->model->names, features);
    if (!differing) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table's %s are not the model's", differing);
}

static gb_status predict(evaluation *self, gb_error *error) {
    const size_t rows = self->labels.rows, outputs = self->problem.outputs;
    self->by_row = gb_allocate(rows * outputs, sizeof *self->by_row);
    self->by_output = gb_allocate(rows * outputs, sizeof *self->by_output);
    self->intercepts = gb_allocate(outputs, sizeof *self->intercepts);
    if (!self->by_row || !self->by_output || !self->intercepts) return GB_OUT_OF_MEMORY(error);

    gb_run_options *const options = &self->options;
    if (self->source.offsets) options->offsets = self->source.offsets;
    if (!options->backend) options->backend = gb_params_backend(&self->params);
    if (options->threads <= 0) options->threads = (int32_t)self->params.threads;
    GB_TRY(gb_margins_on_host(self->model, &self->rows.matrix, options, self->by_row, error));
    if (options->offsets)
        GB_TRY(gb_offsets_add(options->offsets, (int64_t)rows, (uint32_t)outputs, self->by_row,
                              error));
    for (size_t row = 0; row < rows; row++)
        for (size_t output = 0; output < outputs; output++)
            self->by_output[output * rows + row] = self->by_row[row * outputs + output];
    return GB_OK;
}

/* The margins are on the host by now, and so that is where they are measured. */
static gb_status measure(evaluation *self, gb_scores *scores, gb_error *error) {
    const gb_need need = {.job = GB_JOB_TRAIN, .metrics = gb_metrics_mask(&self->metrics)};
    const gb_backend *backend;
    GB_TRY(gb_backend_select("cpu", &need, &backend, error));
    self->site = (gb_site){backend->table, NULL, gb_threads_resolve(self->options.threads)};
    GB_TRY(gb_backend_open(backend, &self->site.device, error));

    const gb_sheet_source source = {&self->targets, self->labels.weights, self->intercepts,
                                    self->by_output};
    double values[GB_MOST_METRICS];
    GB_TRY(gb_sheet_open(&self->sheet, self->site, &source, error));
    GB_TRY(gb_measure(&self->sheet, &self->metrics, values, error));
    *scores = (gb_scores){.count = self->metrics.count};
    for (uint32_t i = 0; i < scores->count; i++) {
        const gb_metric_choice *const choice = &self->metrics.items[i];
        scores->metrics[i] = (gb_score){.value = values[i], .maximise = choice->info->maximise};
        memcpy(scores->metrics[i].name, choice->name, strlen(choice->name));
    }
    return GB_OK;
}

static void clear(evaluation *self) {
    gb_sheet_close(&self->sheet);
    if (self->site.device) self->site.table->device->close(self->site.device);
    gb_release(self->by_row);
    gb_release(self->by_output);
    gb_release(self->intercepts);
    gb_targets_clear(&self->targets);
    gb_problem_clear(&self->problem);
    gb_labels_clear(&self->labels);
    gb_names_clear(&self->names);
}

gb_status gb_evaluate(const gb_model *model, const gb_dataset_source *source,
                      const gb_params *params, const gb_run_options *options, gb_scores *scores,
                      gb_error *error) {
    evaluation self = {.model = model};
    gb_tree_range trees;
    GB_TRY(gb_range_accept(model, options, &self.options, &trees, error));
    GB_TRY(gb_source_accept(&self.source, &self.rows, source, error));
    if (self.source.batches)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "a model is measured on a whole table");
    GB_TRY(gb_params_accept(&self.params, params, error));
    if (!scores) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the place for the scores is NULL");

    const gb_float_mode mode = gb_float_mode_enter();
    gb_status status = pose(&self, error);
    if (status == GB_OK) status = predict(&self, error);
    if (status == GB_OK) status = measure(&self, scores, error);
    gb_float_mode_leave(mode);
    clear(&self);
    return status;
}
