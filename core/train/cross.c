/* gb_cross_validate: a run for each fold, all on the same bins. */
#include "base/memory.h"
#include "gb_support.h"
#include "train/attempt.h"
#include "train/folds.h"
#include "train/loop.h"
#include "workers/team.h"

#include <math.h>

static double deviation_of(const gb_run *runs, uint32_t count, uint32_t round, size_t series) {
    const double mean = gb_runs_mean(runs, count, round, series);
    double squares = 0;
    for (uint32_t fold = 0; fold < count; fold++) {
        const double distance = gb_runs_mean(&runs[fold], 1, round, series) - mean;
        squares += distance * distance;
    }
    return sqrt(squares / count);
}

/* The series' names are borrowed from the first model. */
static gb_status summarise(gb_cross_validation *result, const gb_run *runs, gb_error *error) {
    const gb_history first = gb_model_describe(result->models[0])->history;
    const size_t cells = (size_t)first.rounds * first.series_count;
    double *const means = gb_allocate(cells, sizeof *means);
    double *const deviations = gb_allocate(cells, sizeof *deviations);
    result->means = result->deviations = first;
    result->means.values = means;
    result->deviations.values = deviations;
    if (!means || !deviations) return GB_OUT_OF_MEMORY(error);
    for (size_t cell = 0; cell < cells; cell++) {
        const uint32_t round = (uint32_t)(cell / first.series_count);
        means[cell] = gb_runs_mean(runs, result->fold_count, round, cell % first.series_count);
        deviations[cell] = deviation_of(runs, result->fold_count, round, cell % first.series_count);
    }
    return GB_OK;
}

static gb_status run_folds(gb_cross_validation *result, const gb_session *session, gb_run *runs,
                           gb_error *error) {
    const uint32_t count = result->fold_count;
    gb_model **const models = gb_allocate(count, sizeof *models);
    result->models = models;
    if (!models || !runs) return GB_OUT_OF_MEMORY(error);
    for (uint32_t fold = 0; fold < count; fold++)
        GB_TRY(gb_run_open(&runs[fold], session, &(gb_holdout){result->folds, fold}, error));

    gb_extent extent;
    GB_TRY(gb_loop(runs, count, gb_course_of(&session->params), &extent, error));
    result->best_rounds = extent.kept;
    for (uint32_t fold = 0; fold < count; fold++)
        GB_TRY(gb_assemble(&runs[fold], extent, NULL, &models[fold], error));
    return summarise(result, runs, error);
}

/* A worker without rows has no folds to give, and goes by the others. */
static gb_status take_folds(uint32_t *folds, uint32_t count, const uint32_t *given,
                            const gb_session *session, gb_error *error) {
    const gb_labels *const labels = &session->training.dataset->labels;
    bool deals = !given && labels->rows > 0;
    GB_TRY(gb_team_any(&labels->team, &deals, error));
    if (deals && given && labels->rows > 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "folds are given here, but not on every worker");
    if (deals) GB_TRY(gb_folds_deal(folds, count, session, error));
    if (!deals && given) memcpy(folds, given, labels->rows * sizeof *folds);
    uint32_t weightless;
    GB_TRY(gb_folds_check(folds, count, labels, &weightless, error));
    if (weightless == count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "fold %u has no row with any weight", weightless);
}

static gb_status cross(gb_cross_validation *result, const gb_session *session,
                       const uint32_t *given, gb_error *error) {
    if (session->options.checkpoint || session->options.resume)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "cross-validation has no checkpoints");
    const gb_labels *const labels = &session->training.dataset->labels;
    uint32_t *const folds = gb_allocate(labels->rows, sizeof *folds);
    result->folds = folds;
    if (!folds) return GB_OUT_OF_MEMORY(error);
    GB_TRY(take_folds(folds, result->fold_count, given, session, error));

    gb_run *const runs = gb_allocate(result->fold_count, sizeof *runs);
    const gb_status status = run_folds(result, session, runs, error);
    for (uint32_t fold = 0; runs && fold < result->fold_count; fold++)
        gb_run_close(&runs[fold]);
    gb_release(runs);
    return status;
}

typedef struct crossing {
    uint32_t fold_count;
    const uint32_t *folds;
    gb_cross_validation *result;
} crossing;

static gb_status validate(gb_session *session, void *context, gb_error *error) {
    crossing *const self = context;
    gb_cross_validation_destroy(self->result);
    self->result = gb_allocate(1, sizeof *self->result);
    if (!self->result) return GB_OUT_OF_MEMORY(error);
    self->result->size = sizeof *self->result;
    self->result->fold_count = self->fold_count;
    return cross(self->result, session, self->folds, error);
}

gb_status gb_cross_validate(const gb_dataset *dataset, const gb_params *params,
                            const gb_train_options *options, uint32_t fold_count,
                            const uint32_t *folds, gb_cross_validation **result, gb_error *error) {
    *result = NULL;
    if (!dataset) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the dataset is NULL");
    if (fold_count < 2 || fold_count > GB_MOST_FOLDS) {
        const gb_status refusal =
            GB_FAIL(error, GB_ERROR_ARGUMENT, "cross-validation needs from 2 to %d folds, not %u",
                    GB_MOST_FOLDS, fold_count);
        return gb_team_agree(&dataset->labels.team, refusal, error);
    }
    const gb_session_request request = {dataset, params, options, fold_count};
    crossing self = {fold_count, folds};
    const gb_status status = gb_attempt(&request, validate, &self, error);
    if (status == GB_OK)
        *result = self.result;
    else
        gb_cross_validation_destroy(self.result);
    return status;
}

void gb_cross_validation_destroy(gb_cross_validation *result) {
    if (!result) return;
    for (uint32_t fold = 0; result->models && fold < result->fold_count; fold++)
        gb_model_destroy(result->models[fold]);
    gb_release((void *)result->models);
    gb_release((void *)result->folds);
    gb_release((void *)result->means.values);
    gb_release((void *)result->deviations.values);
    gb_release(result);
}
