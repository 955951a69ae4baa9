/* The best number of rounds is nearly inverse to the rate, and a lower rate is a little more
 * accurate. So the rehearsals take large steps, and the real training smaller ones and more. */
#include "train/rehearsal.h"

#include "base/log.h"
#include "base/memory.h"
#include "gb_link.h"
#include "gb_support.h"
#include "train/defaults.h"
#include "train/folds.h"
#include "train/loop.h"

#include <math.h>

enum {
    MOST_RUNS = 5,
    FEWEST_UNITS = 10,    /* Rows, or groups, for any to be held out. */
    ENOUGH_HELD = 3000,   /* Rows. With fewer in a fold, further folds take their turn. */
    LARGE_TABLE = 100000, /* Rows. From here a tenth is held out, and one shape is tried. */
    AMPLE_ROUNDS = 800,   /* The rate is lowered until there are about this many, */
    MOST_SLOWING = 4,     /* but by no more than this factor. */
    SHALLOW = 3,
    DEEP = 9,
};

typedef struct rehearsal {
    gb_session session; /* Borrows the real one's tables, without its validation or checkpoints. */
    uint32_t *folds, runs, most_rounds;
    bool tries_several, stopped;
} rehearsal;

/* What is compared. */
typedef struct shape {
    int64_t depth;
    double colsample_bynode, min_child_weight;
} shape;

typedef struct outcome {
    shape shape;
    uint32_t rounds; /* Zero if the metric had no value. */
    double loss;
} outcome;

static gb_status follow_runs(rehearsal *self, gb_run *runs, outcome *best, gb_error *error) {
    const uint32_t patience = gb_defaults_patience(self->session.params.rules.learning_rate);
    for (uint32_t done = 1;
         done <= GB_MIN(best->rounds + patience, self->most_rounds) && !self->stopped; done++) {
        for (uint32_t i = 0; i < self->runs; i++)
            GB_TRY(gb_run_round(&runs[i], error));
        const gb_record *const record = &runs->record;
        const double mean =
            gb_runs_mean(runs, self->runs, record->rounds - 1, record->names.count - 1);
        const double loss = gb_session_maximises(&self->session) ? -mean : mean;
        if (loss < best->loss) *best = (outcome){best->shape, done, loss};
        /* The caller sees no round done, but can stop. */
        const gb_progress progress = {sizeof progress, 0, GB_MOST_CHOSEN_ROUNDS};
        GB_TRY(gb_session_report(&self->session, &progress, &self->stopped, error));
    }
    return GB_OK;
}

static void set_shape(gb_params *params, shape chosen) {
    params->max_depth = chosen.depth;
    params->rules.colsample_bynode = chosen.colsample_bynode;
    params->rules.min_child_weight = chosen.min_child_weight;
}

/* Keeps the outcome in `best` if it is better. */
static gb_status try_shape(rehearsal *self, shape tried, outcome *best, gb_error *error) {
    gb_run runs[MOST_RUNS] = {0};
    outcome found = {tried, 0, INFINITY};
    set_shape(&self->session.params, tried);
    gb_status status = GB_OK;
    for (uint32_t i = 0; i < self->runs && status == GB_OK; i++)
        status = gb_run_open(&runs[i], &self->session, &(gb_holdout){self->folds, i}, error);
    if (!self->tries_several) { /* The memory of a long table's training is at its peak next. */
        gb_release(self->folds);
        self->folds = NULL;
    }
    if (status == GB_OK) status = follow_runs(self, runs, &found, error);
    for (uint32_t i = 0; i < self->runs; i++)
        gb_run_close(&runs[i]);
    gb_say(GB_LOG_DEBUG,
           "depth %d, colsample_bynode %g, min_child_weight %g: held-out loss %g after %u rounds",
           (int)tried.depth, tried.colsample_bynode, tried.min_child_weight, found.loss,
           found.rounds);
    if (found.loss < best->loss) *best = found;
    return status;
}

static gb_status try_depth(rehearsal *self, int64_t depth, outcome *best, gb_error *error) {
    shape tried = best->shape;
    tried.depth = depth;
    return try_shape(self, tried, best, error);
}

static gb_status try_depths(rehearsal *self, outcome *best, gb_error *error) {
    const gb_params *const params = &self->session.params;
    const int64_t usual = params->max_depth;
    if (gb_params_given(params, &params->max_depth) || params->max_leaves > 0 ||
        params->num_leaves > 0)
        return GB_OK;
    /* A model that needs many rounds at the usual depth is short of depth, not of caution. */
    if (best->rounds * params->rules.learning_rate < 30)
        GB_TRY(try_depth(self, SHALLOW, best, error));
    if (best->shape.depth == usual &&
        self->session.training.dataset->labels.all_rows >= ENOUGH_HELD)
        GB_TRY(try_depth(self, DEEP, best, error));
    return GB_OK;
}

/* Where several classes are all but separable, the hessians vanish and min_child_weight stops the
 * trees early. Trees that may go on need more variety, so their nodes draw half as many features.
 */
static gb_status try_finer(rehearsal *self, outcome *best, gb_error *error) {
    const gb_params *const params = &self->session.params;
    shape tried = best->shape;
    if (!gb_params_given(params, &params->rules.min_child_weight)) tried.min_child_weight /= 100;
    if (!gb_params_given(params, &params->rules.colsample_bynode) && tried.colsample_bynode < 1)
        tried.colsample_bynode /= 2;
    if (tried.min_child_weight == best->shape.min_child_weight &&
        tried.colsample_bynode == best->shape.colsample_bynode)
        return GB_OK;
    self->most_rounds = AMPLE_ROUNDS; /* Such a loss can creep down without end. */
    return try_shape(self, tried, best, error);
}

/* All the rows bear a tenth more rounds than those that were not held out. */
static void adopt(gb_params *params, outcome best, double rehearsed_rate) {
    const bool free_rate = !gb_params_given(params, &params->rules.learning_rate);
    const uint32_t slowing =
        free_rate ? GB_MAX(GB_MIN(AMPLE_ROUNDS / best.rounds, MOST_SLOWING), 1) : 1;
    set_shape(params, best.shape);
    params->rules.learning_rate = rehearsed_rate / slowing;
    params->rounds = (int64_t)best.rounds * slowing * 11 / 10;
}

static gb_status rehearse(rehearsal *self, gb_params *params, gb_error *error) {
    const gb_labels *const labels = &self->session.training.dataset->labels;
    const uint32_t fold_count = labels->all_rows < LARGE_TABLE ? MOST_RUNS : 10;
    GB_TRY(gb_folds_deal(self->folds, fold_count, &self->session, error));
    uint32_t weightless;
    GB_TRY(gb_folds_check(self->folds, fold_count, labels, &weightless, error));
    if (weightless < fold_count) return GB_OK;
    self->runs = GB_MIN(GB_DIVIDE_UP(ENOUGH_HELD * fold_count, labels->all_rows), MOST_RUNS);

    double *const rate = &self->session.params.rules.learning_rate;
    if (!gb_params_given(params, &params->rules.learning_rate))
        *rate = labels->all_rows < 10000 ? 0.1 : 0.15;
    const shape usual = {params->max_depth, params->rules.colsample_bynode,
                         params->rules.min_child_weight};
    outcome best = {usual, 0, INFINITY};
    GB_TRY(try_shape(self, usual, &best, error));
    if (self->tries_several) {
        GB_TRY(try_depths(self, &best, error));
        if (gb_link_mixes(self->session.problem.link)) GB_TRY(try_finer(self, &best, error));
    }
    if (best.rounds > 0) adopt(params, best, *rate);
    if (self->stopped) params->rounds = 0;
    return GB_OK;
}

gb_status gb_rehearse(gb_session *session, gb_error *error) {
    const gb_labels *const labels = &session->training.dataset->labels;
    if ((labels->groups.all_count ? labels->groups.all_count : labels->all_rows) < FEWEST_UNITS)
        return GB_OK;
    rehearsal self = {*session, gb_allocate(labels->rows, sizeof *self.folds),
                      .most_rounds = GB_MOST_CHOSEN_ROUNDS,
                      .tries_several = labels->all_rows < LARGE_TABLE};
    if (!self.folds) return GB_OUT_OF_MEMORY(error);
    self.session.options.validation_count = 0;
    if (session->rehearsal_metrics.count > 0) { /* A count of errors is too coarse to choose by. */
        self.session.metrics = session->rehearsal_metrics;
        self.session.options.metric_count = 0;
    }
    const gb_status status = rehearse(&self, &session->params, error);
    gb_release(self.folds);
    return status;
}
