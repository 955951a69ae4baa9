#include "command.h"
#include "data/training.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/interrupt.h"
#include "output/metrics.h"
#include "workers/team.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_MODEL "model.gb"

typedef struct training {
    output_file target;
    char other_path[PATH_MAX];
    training_sets sets;
    gb_model *earlier, *model;
    bool resumes, interrupted;
} training;

static bool exists(const char *path) {
    struct stat found;
    return lstat(path, &found) == 0;
}

static gb_status open_target(training *self, const settings *given, gb_error *error) {
    if (!given->output && exists(DEFAULT_MODEL))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       DEFAULT_MODEL
                       " exists; name another file with -o, or replace it with -o " DEFAULT_MODEL);
    GB_TRY(output_open(&self->target, given->output ? given->output : DEFAULT_MODEL,
                       given->inputs.list, error));
    if (isatty(fileno(self->target.stream)))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a model is not text, so it is not written to a terminal");
    return GB_OK;
}

/* A checkpoint may hold hours of work, so forgetting --resume does not replace it. */
static gb_status open_earlier(training *self, const settings *given, gb_error *error) {
    const char *const checkpoint = given->checkpoint;
    if (checkpoint) {
        GB_TRY(output_spare_inputs(checkpoint, given->inputs.list, error));
        self->resumes = exists(checkpoint);
    }
    if (self->resumes && !given->resume)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "the checkpoint '%.900s' exists; pass --resume to go on from it, or remove it",
            checkpoint);
    const char *const path = self->resumes ? checkpoint : given->earlier;
    if (!path) return GB_OK;
    GB_TRY(gb_model_load(path, &self->earlier, error));
    console_note(self->resumes ? "resuming" : "continues", "%s", path);
    return GB_OK;
}

/* The first worker alone has read it, so the others need not see its files. */
static gb_status share_earlier(training *self, const gb_workers *team, gb_error *error) {
    GB_TRY(gb_team_any(team, &self->resumes, error));
    size_t count = 0;
    const void *const bytes = self->earlier ? gb_model_bytes(self->earlier, &count) : NULL;
    gb_gathered all;
    gb_status status = gb_team_gather(team, bytes, count, &all, error);
    if (status == GB_OK && team->rank > 0 && all.starts[1] > 0)
        status = gb_model_from_bytes(all.bytes, all.starts[1], &self->earlier, error);
    gb_gathered_clear(&all);
    return status;
}

static bool after_round(void *context, const gb_progress *progress) {
    (void)context;
    metrics_progress(progress);
    return interrupt_exit_code() == 0;
}

/* Turns to a free name beside the target. */
static gb_status step_aside(training *self, const char *suffix, gb_error *error) {
    const char *const path = self->target.path;
    snprintf(self->other_path, sizeof self->other_path, "%s.%s", path, suffix);
    for (int attempt = 2; exists(self->other_path); attempt++)
        snprintf(self->other_path, sizeof self->other_path, "%s.%s-%d", path, suffix, attempt);
    output_discard(&self->target);
    return output_open(&self->target, self->other_path, (file_list){0}, error);
}

/* A file is replaced only by a finished model, and only if -o named it. */
static gb_status save(training *self, const settings *given, gb_error *error) {
    const bool interrupted = self->interrupted;
    const bool replaces = self->target.file.is_staged && exists(self->target.path);
    if (replaces && (interrupted || !given->output))
        GB_TRY(step_aside(self, interrupted ? "partial" : "new", error));

    size_t count;
    const void *const bytes = gb_model_bytes(self->model, &count);
    GB_TRY(output_write(&self->target, bytes, count, error));
    GB_TRY(output_commit(&self->target, error));

    const char *const place = self->target.path ? self->target.path : "standard output";
    const gb_model_info *const model = gb_model_describe(self->model);
    const uint32_t rounds = model->forest->tree_count / model->trees_per_round;
    if (interrupted || self->other_path[0]) console_insist();
    console_note("model", "%s (%s%u round%s)", place, interrupted ? "interrupted after " : "",
                 rounds, plural(rounds));
    return GB_OK;
}

static gb_status train(training *self, const settings *given, gb_error *error) {
    const gb_workers *const team = &given->team;
    if (team->rank == 0) {
        GB_TRY(open_target(self, given, error));
        GB_TRY(open_earlier(self, given, error));
    }
    GB_TRY(share_earlier(self, team, error));
    GB_TRY(training_load(&self->sets, given, self->earlier, error));

    const gb_validation measured = {NULL, self->sets.validation};
    const gb_train_options options = {
        .size = sizeof options,
        .progress = after_round,
        .validation_count = given->valid != NULL,
        .validation = &measured,
        .checkpoint = given->checkpoint,
        .checkpoint_rounds = given->checkpoint_rounds,
        .resume = self->resumes,
    };
    console_end_progress();
    interrupt_defer(true);
    GB_TRY(gb_train(self->sets.training, given->parameters, &options, &self->model, error));
    self->interrupted = interrupt_exit_code() != 0;
    GB_TRY(gb_team_any(team, &self->interrupted, error));
    if (team->rank > 0) return GB_OK;
    if (self->interrupted && gb_model_describe(self->model)->forest->tree_count == 0) {
        console_insist();
        console_note("model", "none: interrupted before the first round");
        return GB_OK;
    }
    metrics_report(gb_model_describe(self->model));
    console_note("backend", "%s", gb_backend_last_used());
    if (team->count > 1) console_note("workers", "%u", team->count);
    return save(self, given, error);
}

static gb_status run_train(const settings *given, gb_error *error) {
    training self = {0};
    const gb_status status = train(&self, given, error);
    output_discard(&self.target);
    gb_model_destroy(self.model);
    gb_model_destroy(self.earlier);
    training_sets_destroy(&self.sets);
    return status;
}

const command train_command = {
    .name = "train",
    .synopsis = "FILE... --label COLUMN",
    .summary = "Train a model on a table",
    .description =
        "Trains a model to predict one column of a table from the others. FILE is CSV, "
        "TSV, or LIBSVM, which needs no --label; plain or gzip; or - for standard input. Several "
        "files, or those that a quoted pattern matches, are one table, in sorted order. Text or "
        "two-valued labels classify and other numbers regress, unless --objective says otherwise. "
        "Without -o the model goes to " DEFAULT_MODEL ", which must not exist. Ctrl-C keeps the "
        "finished rounds.",
    .examples = "  gb train loans.csv --label defaulted -o loans.gb\n"
                "  gb train events.tsv.gz --label 1 --rounds 500 --max-depth 8 --eta 0.05\n"
                "  gb train 2023.csv --label sold --valid 2024.csv --early-stopping 20\n"
                "  gb train 'part-*.csv' --label clicked -o clicks.gb\n"
                "  gb train queries.svm --objective rank:ndcg\n"
                "  gb train trial.csv --label earliest,latest --objective survival:aft\n",
    .fewest_operands = 1,
    .options = TRAINING_OPTIONS | OPTION(VALID) | OPTION(CONTINUE) | OPTION(CHECKPOINT) |
               OPTION(CHECKPOINT_ROUNDS) | OPTION(RESUME),
    .trains = true,
    .run = run_train,
};
