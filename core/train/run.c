#include "train/run.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "metric/measure.h"
#include "problem/intercepts.h"

enum { LONG_TABLE_ROWS = 1 << 20, TASK_ROWS = 1 << 16 };

/* ---- The weights of a holdout --------------------------------------------------------------- */

/* A row's kept and held weights are its own and zero, so each is exactly its own less the other. */
static void complement_part(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const gb_run *const self = context;
    const gb_labels *const labels = self->session->training.targets.source;
    const double *const from = self->kept_weights, *const own = labels->weights;
    double *const to = self->takes_turns ? self->kept_weights : self->held_weights;
    const size_t first = (size_t)index * TASK_ROWS, end = GB_MIN(first + TASK_ROWS, labels->rows);
    for (size_t row = first; row < end; row++)
        to[row] = (own ? own[row] : 1) - from[row];
}

static void complement_weights(gb_run *self) {
    const uint32_t rows = self->session->training.targets.source->rows;
    gb_parallel_for(self->site.threads, GB_DIVIDE_UP(rows, TASK_ROWS), complement_part, self);
}

/* One array saves a long table 8 bytes a row, for two passes a round. A device would have to be
 * sent it each time, and a validation set may be the training rows, with the kept weights. */
static gb_status divide_weights(gb_run *self, const gb_holdout *holdout, gb_error *error) {
    const gb_labels *const labels = self->session->training.targets.source;
    self->takes_turns = labels->rows >= LONG_TABLE_ROWS &&
                        self->site.table->space == GB_SPACE_HOST &&
                        self->session->options.validation_count == 0;
    self->kept_weights = gb_allocate(labels->rows, sizeof *self->kept_weights);
    if (!self->kept_weights) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < labels->rows; row++)
        if (holdout->folds[row] != holdout->fold)
            self->kept_weights[row] = labels->weights ? labels->weights[row] : 1;
    if (self->takes_turns) return GB_OK;
    self->held_weights = gb_allocate(labels->rows, sizeof *self->held_weights);
    if (!self->held_weights) return GB_OUT_OF_MEMORY(error);
    complement_weights(self);
    return GB_OK;
}

static gb_status take_turn(gb_run *self, gb_sheet *from, gb_sheet *to, gb_error *error) {
    gb_sheet_drop_weights(from);
    complement_weights(self);
    return gb_sheet_take_weights(to, error);
}

/* ---- The run -------------------------------------------------------------------------------- */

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

static gb_status watch_holdout(gb_run *self, gb_error *error) {
    if (!self->takes_turns) return watch(self, "holdout", NULL, self->held_weights, error);
    gb_sheet_drop_weights(&self->sheet);
    complement_weights(self);
    GB_TRY(watch(self, "holdout", NULL, self->kept_weights, error));
    return take_turn(self, &self->watched->sheet, &self->sheet, error);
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
    return self->kept_weights ? watch_holdout(self, error) : GB_OK;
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
    if (run->takes_turns) GB_TRY(take_turn(run, &run->sheet, &run->watched->sheet, error));
    for (gb_watched *rows = run->watched; rows < run->watched + run->watched_count; rows++) {
        const gb_sheet *sheet = &rows->sheet;
        if (session->options.metric_count > 0 || gb_metrics_need_whole(&session->metrics))
            GB_TRY(gb_whole_update(&rows->whole, &rows->sheet, &sheet, error));
        GB_TRY(gb_measure(sheet, &session->metrics, values, error));
        GB_TRY(gb_custom_measure(&rows->custom, &session->options, rows->dataset, sheet,
                                 values + session->metrics.count, error));
        values += gb_session_metric_count(session);
    }
    return run->takes_turns ? take_turn(run, &run->watched->sheet, &run->sheet, error) : GB_OK;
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
