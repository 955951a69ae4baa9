#include "train/run.h"

#include "base/memory.h"
#include "gb_support.h"
#include "metric/measure.h"
#include "problem/intercepts.h"

static gb_status divide_weights(gb_run *self, const gb_holdout *holdout, gb_error *error) {
    const gb_labels *const labels = self->session->training.targets.source;
    self->kept_weights = gb_allocate(labels->rows, sizeof *self->kept_weights);
    self->held_weights = gb_allocate(labels->rows, sizeof *self->held_weights);
    if (!self->kept_weights || !self->held_weights) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < labels->rows; row++)
        (holdout->folds[row] == holdout->fold ? self->held_weights : self->kept_weights)[row] =
            labels->weights ? labels->weights[row] : 1;
    return GB_OK;
}

static gb_status find_intercepts(gb_run *self, const double *weights, gb_error *error) {
    const gb_session *const session = self->session;
    const gb_model *const earlier = session->training.dataset->earlier.model;
    const uint32_t outputs = session->problem.outputs;
    self->intercepts = gb_allocate(outputs, sizeof *self->intercepts);
    if (!self->intercepts) return GB_OUT_OF_MEMORY(error);
    if (!earlier)
        return gb_intercepts_fit(self->intercepts, &session->training.targets, weights,
                                 &session->params, error);
    memcpy(self->intercepts, gb_model_describe(earlier)->forest->intercepts,
           outputs * sizeof *self->intercepts);
    return GB_OK;
}

static gb_status open_sheet(const gb_run *self, gb_sheet *sheet, const gb_table *table,
                            const double *weights, gb_error *error) {
    const gb_sheet_source source = {&table->targets, weights, self->intercepts,
                                    table->dataset->labels.offsets, table->dataset->earlier.sums};
    return gb_sheet_open(sheet, self->site, &source, error);
}

/* Without a table of its own, a watched sheet has the margins of the training rows. */
static gb_status watch(gb_run *self, const char *name, const gb_table *table, const double *weights,
                       gb_error *error) {
    const gb_session *const session = self->session;
    for (uint32_t i = 0; i < session->metrics.count; i++)
        GB_TRY(gb_record_add_series(&self->record, name, session->metrics.items[i].name, error));
    for (uint32_t i = 0; i < session->options.metric_count; i++)
        GB_TRY(gb_record_add_series(&self->record, name, session->options.metrics[i].name, error));

    gb_watched *const watched = &self->watched[self->watched_count++];
    watched->dataset = (table ? table : &session->training)->dataset;
    if (!table) return gb_sheet_reweigh(&watched->sheet, &self->sheet, weights, error);
    GB_TRY(open_sheet(self, &watched->sheet, table, weights, error));
    self->followers[self->follower_count++] =
        (gb_follower){table->binned->bins, watched->sheet.sums};
    return GB_OK;
}

static gb_status watch_all(gb_run *self, gb_error *error) {
    const gb_train_options *const options = &self->session->options;
    self->watched = gb_allocate(options->validation_count + 1, sizeof *self->watched);
    self->followers = gb_allocate(options->validation_count, sizeof *self->followers);
    if (!self->watched || !self->followers) return GB_OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < options->validation_count; i++) {
        const gb_table *const table = &self->session->validation[i];
        const char *const name = options->validation[i].name;
        if (!table->dataset) {
            GB_TRY(watch(self, name ? name : "train", NULL, self->sheet.source.weights, error));
            continue;
        }
        char usual[24] = "valid";
        if (self->follower_count > 0)
            snprintf(usual, sizeof usual, "valid%u", self->follower_count + 1);
        GB_TRY(watch(self, name ? name : usual, table, table->dataset->labels.weights, error));
    }
    return self->held_weights ? watch(self, "holdout", NULL, self->held_weights, error) : GB_OK;
}

gb_status gb_run_open(gb_run *run, const gb_session *session, const gb_holdout *holdout,
                      gb_error *error) {
    *run = (gb_run){.session = session, .site = {session->backend->table, NULL, session->threads}};
    const gb_dataset *const dataset = session->training.dataset;
    if (holdout) GB_TRY(divide_weights(run, holdout, error));
    const double *const weights = holdout ? run->kept_weights : dataset->labels.weights;
    GB_TRY(find_intercepts(run, weights, error));

    GB_TRY(gb_backend_open(session->backend, &run->site.device, error));
    GB_TRY(open_sheet(run, &run->sheet, &session->training, weights, error));
    GB_TRY(watch_all(run, error));
    const gb_model *const earlier = dataset->earlier.model;
    const gb_history history = earlier ? gb_model_describe(earlier)->history : (gb_history){0};
    GB_TRY(gb_record_begin(&run->record, &history, dataset->earlier.rounds, error));
    return gb_booster_open(&run->booster, session, &run->sheet, error);
}

gb_status gb_run_round(gb_run *run, gb_error *error) {
    const gb_session *const session = run->session;
    GB_TRY(gb_booster_round(&run->booster, run->record.rounds, run->followers, run->follower_count,
                            error));
    double *values;
    GB_TRY(gb_record_add_round(&run->record, &values, error));
    for (gb_watched *rows = run->watched; rows < run->watched + run->watched_count; rows++) {
        const gb_sheet *sheet = &rows->sheet;
        if (session->options.metric_count > 0 || gb_metrics_need_whole(&session->metrics))
            GB_TRY(gb_whole_update(&rows->whole, &rows->sheet, &sheet, error));
        GB_TRY(gb_measure(sheet, &session->metrics, values, error));
        GB_TRY(gb_custom_measure(&rows->custom, &session->options, rows->dataset, sheet,
                                 values + session->metrics.count, error));
        values += gb_session_metric_count(session);
    }
    return GB_OK;
}

void gb_run_close(gb_run *run) {
    gb_booster_close(&run->booster);
    for (uint32_t i = 0; i < run->watched_count; i++) {
        gb_custom_clear(&run->watched[i].custom);
        gb_whole_clear(&run->watched[i].whole);
        gb_sheet_close(&run->watched[i].sheet);
    }
    gb_sheet_close(&run->sheet);
    if (run->site.device) run->site.table->device->close(run->site.device);
    gb_record_clear(&run->record);
    gb_release(run->watched);
    gb_release(run->followers);
    gb_release(run->intercepts);
    gb_release(run->kept_weights);
    gb_release(run->held_weights);
    *run = (gb_run){0};
}
