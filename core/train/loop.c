#include "train/loop.h"

#include "base/memory.h"
#include "gb_support.h"
#include "train/checkpoint.h"

#include <math.h>

typedef struct looping {
    gb_run *runs;
    uint32_t count;
    gb_course course;
    gb_checkpoints checkpoints;
    double *means; /* Of each series in the latest round. */

    uint32_t done, best_rounds; /* Counted from the first round of this training. */
    double best;                /* Negated if the metric is to be maximised. */
} looping;

gb_course gb_course_of(const gb_params *params) {
    return (gb_course){(uint32_t)params->rounds, (uint32_t)params->early_stopping_rounds,
                       params->early_stopping_min_delta,
                       !gb_params_given(params, &params->early_stopping_rounds)};
}

double gb_runs_mean(const gb_run *runs, uint32_t count, uint32_t round, size_t series) {
    double total = 0;
    for (const gb_run *run = runs; run < runs + count; run++)
        total += run->record.values[round * run->record.names.count + series];
    return isnan(total) ? NAN : total / count;
}

static gb_status judge(looping *self, gb_error *error) {
    const gb_strings *const series = &self->runs->record.names;
    const double value = self->means[series->count - 1];
    if (isnan(value))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "early stopping cannot go by %.200s, which has no value for these rows",
                       series->items[series->count - 1]);
    const double loss = gb_session_maximises(self->runs->session) ? -value : value;
    const bool tied = self->course.ties_improve && loss == self->best;
    if (self->best_rounds > 0 && !tied && !(loss < self->best - self->course.min_delta))
        return GB_OK;
    self->best = loss;
    self->best_rounds = self->done;
    return GB_OK;
}

static bool is_over(const looping *self) {
    const uint32_t patience = self->course.patience;
    return self->done == self->course.rounds ||
           (patience > 0 && self->done - self->best_rounds >= patience);
}

static gb_status report(const looping *self, bool *stops, gb_error *error) {
    gb_progress progress = {sizeof progress, self->done, self->course.rounds, self->best_rounds,
                            gb_record_history(&self->runs->record, 1)};
    progress.latest.values = self->means;
    return gb_session_report(self->runs->session, &progress, stops, error);
}

/* A round that a checkpoint already holds is judged again, but neither grown nor reported. */
static gb_status go_round(looping *self, bool *going, gb_error *error) {
    const gb_checkpoints *const checkpoints = &self->checkpoints;
    const uint32_t round = checkpoints->first_round + self->done++;
    const bool fresh = round == self->runs->record.rounds;
    for (uint32_t i = 0; fresh && i < self->count; i++)
        GB_TRY(gb_run_round(&self->runs[i], error));
    for (size_t series = 0; series < self->runs->record.names.count; series++)
        self->means[series] = gb_runs_mean(self->runs, self->count, round, series);
    if (self->course.patience > 0) GB_TRY(judge(self, error));

    bool stops = false;
    if (fresh) GB_TRY(report(self, &stops, error));
    *going = !stops && !is_over(self);
    /* A checkpoint from before a GPU gave way is not replaced with a shorter one. */
    const bool is_latest = fresh && self->done >= self->runs->session->memento->reported;
    if (is_latest && checkpoints->path && (!*going || self->done % checkpoints->interval == 0))
        GB_TRY(gb_checkpoints_write(checkpoints, self->runs, error));
    return GB_OK;
}

gb_status gb_loop(gb_run *runs, uint32_t count, gb_course course, gb_extent *extent,
                  gb_error *error) {
    looping self = {.runs = runs, .count = count, .course = course};
    GB_TRY(gb_checkpoints_plan(&self.checkpoints, runs, error));
    self.means = gb_allocate(runs->record.names.count, sizeof *self.means);
    gb_status status = self.means ? GB_OK : GB_OUT_OF_MEMORY(error);
    for (bool going = !is_over(&self); going && status == GB_OK;)
        status = go_round(&self, &going, error);
    gb_release(self.means);

    const uint32_t first = self.checkpoints.first_round;
    *extent = (gb_extent){first + (course.patience > 0 ? self.best_rounds : self.done),
                          first + self.done};
    return status;
}
