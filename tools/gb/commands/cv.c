#include "base/memory.h"
#include "command.h"
#include "data/training.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/metrics.h"

enum { DEFAULT_FOLDS = 5 };

typedef struct validating {
    output_file target;
    training_sets sets;
    gb_cross_validation *result;
    csv lines;
} validating;

static bool after_round(void *context, const gb_progress *progress) {
    (void)context;
    metrics_progress(progress);
    return true;
}

static gb_status validate(validating *self, const settings *given, gb_error *error) {
    const bool writes = given->team.rank == 0;
    if (writes) GB_TRY(output_open(&self->target, given->output, given->inputs.list, error));
    GB_TRY(training_load(&self->sets, given, NULL, error));
    const gb_train_options options = {.size = sizeof options, .progress = after_round};
    console_end_progress();
    GB_TRY(gb_cross_validate(self->sets.training, given->parameters, &options,
                             given->folds ? given->folds : DEFAULT_FOLDS, NULL, &self->result,
                             error));
    if (!writes) return GB_OK;
    const gb_cross_validation *const result = self->result;
    console_note("objective", "%s", gb_model_describe(result->models[0])->objective);
    console_note("backend", "%s", gb_backend_last_used());
    console_note("folds", "%u", result->fold_count);

    gb_history means = result->means;
    if (!given->history && result->best_rounds) means.rounds = result->best_rounds;
    metrics_tabulate(&means, &result->deviations, given->history ? 0 : GB_MAX(means.rounds, 1) - 1,
                     &self->lines);
    GB_TRY(csv_write(&self->lines, &self->target, error));
    return output_commit(&self->target, error);
}

static gb_status run_cv(const settings *given, gb_error *error) {
    validating self = {0};
    const gb_status status = validate(&self, given, error);
    output_discard(&self.target);
    gb_release(self.lines.text);
    gb_cross_validation_destroy(self.result);
    training_sets_destroy(&self.sets);
    return status;
}

const command cv_command = {
    .name = "cv",
    .synopsis = "FILE... --label COLUMN",
    .summary = "Cross-validate training on a table",
    .description = "Trains as gb train does, once for each fold of the rows with that fold held "
                   "out, and writes CSV with the mean and deviation of each metric at the best "
                   "round. Groups stay whole and classes are spread evenly. No model is kept.",
    .examples = "  gb cv loans.csv --label defaulted --rounds 300 --metric auc,logloss\n"
                "  gb cv visits.csv --label cost --group patient --early-stopping 20 --history\n",
    .fewest_operands = 1,
    .options = TRAINING_OPTIONS | OPTION(FOLDS) | OPTION(HISTORY),
    .trains = true,
    .run = run_cv,
};
