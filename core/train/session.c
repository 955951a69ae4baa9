#include "train/session.h"

#include "backend/last_used.h"
#include "base/error.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/residence.h"
#include "gb_float_mode.h"
#include "gb_objective.h"
#include "train/defaults.h"
#include "train/fingerprint.h"
#include "workers/team.h"

enum { MOST_VALIDATION_SETS = 1000 };

/* A rehearsal and the training after it take about this many times the unchosen rounds. */
enum { REHEARSAL_COST = 15 };

static gb_status accept_options(gb_train_options *own, const gb_train_options *given,
                                gb_error *error) {
    own->size = sizeof *own;
    GB_TRY(gb_sized_accept(own, given, "gb_train_options", error));
    if (own->validation_count > MOST_VALIDATION_SETS || own->metric_count > GB_MOST_METRICS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the limits are %d validation sets and %d custom metrics",
                       MOST_VALIDATION_SETS, GB_MOST_METRICS);
    for (uint32_t i = 0; i < own->validation_count; i++)
        if (!own->validation || !own->validation[i].dataset)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "validation set %u is NULL", i + 1);
    for (uint32_t i = 0; i < own->metric_count; i++)
        if (!own->metrics || !own->metrics[i].name || !own->metrics[i].measure)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "custom metric %u needs a name and a function",
                           i + 1);
    return GB_OK;
}

static gb_status check_course(const gb_session *self, bool measures, gb_error *error) {
    const gb_model *const earlier = self->training.dataset->earlier.model;
    if (self->params.early_stopping_rounds > 0 && (!measures || gb_session_metric_count(self) == 0))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "early_stopping_rounds needs %s",
                       measures ? "a metric" : "a validation set");
    if (earlier && gb_model_describe(earlier)->trees_per_round != self->trees_per_round)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a round would have %u trees, but those of the earlier model have %u",
                       self->trees_per_round, gb_model_describe(earlier)->trees_per_round);
    return GB_OK;
}

static gb_status pose(gb_session *self, gb_error *error) {
    const gb_dataset *const dataset = self->training.dataset;
    const gb_evidence evidence = {&dataset->labels, dataset->names.names.class_count,
                                  dataset->earlier.model, self->options.objective};
    GB_TRY(gb_problem_pose(&self->problem, &evidence, &self->params, error));
    if (self->problem.objective == &gb_custom_objective && !self->options.objective)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "libgb lacks the earlier model's objective; say which to go on with");
    self->trees_per_round = self->problem.outputs * (uint32_t)self->params.num_parallel_tree;
    GB_TRY(gb_metrics_choose(&self->metrics, &self->problem, &self->params, error));
    GB_TRY(gb_targets_make(&self->training.targets, &self->problem, &dataset->labels, error));
    return gb_targets_require_objective(&self->training.targets, error);
}

static gb_status admit_set(gb_session *self, gb_table *table, const gb_dataset *dataset,
                           gb_error *error) {
    const gb_dataset *const training = self->training.dataset;
    if (dataset == training)
        return gb_metrics_admit(&self->metrics, &self->training.targets, error);
    if (gb_dataset_cuts_digest(dataset) != gb_dataset_cuts_digest(training) ||
        dataset->labels.team.count != training->labels.team.count ||
        !gb_earlier_is_same(&dataset->earlier, &training->earlier))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "it was not made with the training set as its reference");
    if (!dataset->labels.offsets != !training->labels.offsets)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "it needs offsets if the training set has them, and only then");
    table->dataset = dataset;
    GB_TRY(gb_targets_make(&table->targets, &self->problem, &dataset->labels, error));
    return gb_metrics_admit(&self->metrics, &table->targets, error);
}

static gb_status admit_sets(gb_session *self, gb_error *error) {
    const gb_train_options *const options = &self->options;
    self->validation = gb_allocate(options->validation_count, sizeof *self->validation);
    if (!self->validation) return GB_OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < options->validation_count; i++)
        GB_TRY(gb_error_context(
            admit_set(self, &self->validation[i], options->validation[i].dataset, error), error,
            "validation set %u", i + 1));
    return GB_OK;
}

/* Whether the last validation set, which early stopping goes by, is not the training set. */
static bool ends_on_unseen_rows(const gb_session *self) {
    const uint32_t count = self->options.validation_count;
    return count > 0 && self->validation[count - 1].dataset;
}

static gb_need need_of(const gb_session *self, uint32_t models, bool measures) {
    const gb_objective objective = self->problem.objective->loss;
    gb_need need =
        gb_dataset_need(self->training.dataset, &self->params, self->problem.outputs * models);
    for (uint32_t i = 0; i < self->options.validation_count; i++) {
        const gb_dataset *const follower = self->validation[i].dataset;
        if (!follower) continue;
        need.options |= GB_OPTION_FOLLOWERS;
        if (follower->binned.is_resident) gb_need_residence(&need, follower->binned.backend);
        need.bin_layouts |= gb_dataset_need(follower, &self->params, 1).bin_layouts;
    }
    if (gb_session_team(self)->count > 1) need.options |= GB_OPTION_WORKERS;
    if (measures)
        need.metrics = gb_metrics_mask(&self->metrics) | gb_metrics_mask(&self->rehearsal_metrics);
    if (self->options.objective) return need;
    need.objectives = (uint64_t)1 << objective;
    if (gb_objective_is_scaled(objective)) need.metrics |= (uint64_t)1 << GB_METRIC_ROOT_ERROR;
    return need;
}

static gb_status place_table(const gb_session *self, gb_table *table, gb_error *error) {
    const gb_dataset *const dataset = table->dataset;
    gb_binned_clear(&table->moved);
    table->binned = &dataset->binned;
    if (self->backend == dataset->binned.backend) return GB_OK;
    table->binned = &table->moved;
    return gb_binned_copy(&table->moved, self->backend, &dataset->binned, self->threads, error);
}

static const char *backend_request(const gb_session *self) {
    if (self->memento->gave_way) return "cpu";
    const char *const own = gb_params_backend(&self->params);
    return own ? own : gb_params_backend(&self->training.dataset->params);
}

bool gb_session_gives_way(const gb_session *session, gb_status status, const gb_error *cause) {
    if (session->is_resident || !gb_backend_gives_way(session->backend, backend_request(session),
                                                      GB_JOB_TRAIN, status, cause))
        return false;
    session->memento->gave_way = true;
    return true;
}

static gb_status place_tables(gb_session *self, const gb_need *need, gb_error *error) {
    GB_TRY(gb_backend_select(backend_request(self), need, &self->backend, error));
    gb_last_used_set(self->backend->name);
    gb_say(GB_LOG_INFO, "training %s on %s", self->problem.objective->name, self->backend->name);
    GB_TRY(place_table(self, &self->training, error));
    for (uint32_t i = 0; i < self->options.validation_count; i++)
        if (self->validation[i].dataset) GB_TRY(place_table(self, &self->validation[i], error));
    return GB_OK;
}

/* This makes no exchange, so a worker whose GPU cannot hold the tables need not trouble the others.
 */
static gb_status place(gb_session *self, const gb_need *need, gb_error *error) {
    self->is_resident = need->space != GB_SPACE_HOST;
    const gb_status status = place_tables(self, need, error);
    return gb_session_gives_way(self, status, error) ? place_tables(self, need, error) : status;
}

gb_status gb_session_open(gb_session *session, const gb_session_request *request,
                          gb_memento *memento, gb_error *error) {
    const uint32_t holdouts = request->holdouts;
    *session = (gb_session){.training.dataset = request->dataset, .memento = memento};
    GB_TRY(accept_options(&session->options, request->options, error));
    GB_TRY(gb_dataset_settle(request->dataset, request->params, &session->params, error));
    session->threads = gb_threads_resolve((int32_t)session->params.threads);
    GB_TRY(gb_fingerprint_compare(session, holdouts, error));
    session->reports = session->options.progress;
    GB_TRY(gb_team_any(gb_session_team(session), &session->reports, error));

    const bool measures = holdouts > 0 || session->options.validation_count > 0;
    GB_TRY(pose(session, error));
    GB_TRY(check_course(session, measures, error));
    GB_TRY(admit_sets(session, error));
    GB_TRY(gb_defaults_settle(session, holdouts > 0 || ends_on_unseen_rows(session), error));
    const bool rehearses = gb_defaults_need_rehearsal(session);
    if (holdouts > 0 || rehearses)
        GB_TRY(gb_metrics_admit(&session->metrics, &session->training.targets, error));
    if (rehearses && !session->options.objective) {
        gb_metrics_usual(&session->rehearsal_metrics, &session->problem);
        GB_TRY(gb_metrics_admit(&session->rehearsal_metrics, &session->training.targets, error));
    }
    const gb_need need =
        need_of(session, rehearses ? REHEARSAL_COST : GB_MAX(holdouts, 1), measures || rehearses);
    return place(session, &need, error);
}

/* Whether the caller wants to stop, or wanted to when this round was first reported. */
static bool ask_caller(const gb_session *self, const gb_progress *progress) {
    const gb_train_options *const options = &self->options;
    gb_memento *const memento = self->memento;
    if (memento->stopped) return progress->rounds_done >= memento->reported;
    const bool is_new = progress->rounds_done > memento->reported;
    const gb_progress none = {sizeof none, 0, progress->rounds};
    memento->stopped =
        options->progress && !options->progress(options->context, is_new ? progress : &none);
    if (is_new) memento->reported = progress->rounds_done;
    return memento->stopped;
}

gb_status gb_session_report(const gb_session *session, const gb_progress *progress, bool *stops,
                            gb_error *error) {
    *stops = ask_caller(session, progress);
    if (!session->reports) return GB_OK;
    (void)gb_float_mode_enter(); /* The callback may have changed it. */
    return gb_team_any(gb_session_team(session), stops, error);
}

static void clear_table(gb_table *table) {
    gb_binned_clear(&table->moved);
    gb_targets_clear(&table->targets);
}

void gb_session_close(gb_session *session) {
    for (uint32_t i = 0; session->validation && i < session->options.validation_count; i++)
        clear_table(&session->validation[i]);
    gb_release(session->validation);
    clear_table(&session->training);
    gb_problem_clear(&session->problem);
    *session = (gb_session){0};
}
