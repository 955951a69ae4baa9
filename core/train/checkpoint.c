#include "train/checkpoint.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/staged_file.h"
#include "gb_support.h"
#include "params/table.h"
#include "train/assemble.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_INTERVAL = 100 };

/* A training may be resumed elsewhere, and for more rounds or fewer. */
static uint64_t digest_params(uint64_t digest, const gb_session *session) {
    gb_params params = session->params;
    params.objective = session->problem.objective;
    for (const gb_param *param = gb_param_table; param < gb_param_table + gb_param_count; param++) {
        const void *const field = (const char *)&params + param->offset;
        if (field == params.backend || field == &params.threads || field == &params.rounds ||
            field == params.eval_metric)
            continue;
        char value[GB_LONGEST_VALUE];
        gb_text_of_param(&params, field, value);
        const char *const text = param->kind == GB_PARAM_LIST ? gb_text_of_list(field) : value;
        digest = gb_digest(digest, text, strlen(text));
    }
    return digest;
}

/* The metrics count by the names of their series. */
static uint64_t digest_of(const gb_run *run) {
    const gb_dataset *const dataset = run->session->training.dataset;
    const bool custom = run->session->options.objective;
    uint64_t digest = gb_digest(gb_dataset_cuts_digest(dataset), &custom, sizeof custom);
    digest = gb_labels_digest(digest, &dataset->labels);
    for (uint32_t i = 0; i < run->watched_count; i++)
        digest = gb_labels_digest(digest, &run->watched[i].dataset->labels);
    digest = gb_digest(digest, run->record.names.text, run->record.names.bytes);
    return digest_params(digest, run->session);
}

static const char *mark_of(const gb_model *model) {
    return model ? gb_names_attribute(gb_model_describe(model)->names, GB_CHECKPOINT_KEY) : NULL;
}

static gb_status try_path(const char *path, gb_error *error) {
    gb_staged_file file;
    GB_TRY(gb_error_context(gb_staged_file_open(&file, path, error), error, "the checkpoint"));
    gb_staged_file_discard(&file);
    return GB_OK;
}

gb_status gb_checkpoints_plan(gb_checkpoints *checkpoints, const gb_run *run, gb_error *error) {
    const gb_train_options *const options = &run->session->options;
    const gb_earlier *const earlier = &run->session->training.dataset->earlier;
    *checkpoints = (gb_checkpoints){
        .path = options->checkpoint,
        .interval = options->checkpoint_rounds ? options->checkpoint_rounds : USUAL_INTERVAL,
        .first_round = earlier->rounds,
    };
    if (!options->checkpoint && !options->resume) return GB_OK;

    const char *const found = options->resume ? mark_of(earlier->model) : NULL;
    if (options->resume && !found)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "to resume, the dataset needs a checkpoint as its earlier model");
    const unsigned long first = found ? strtoul(found, NULL, 10) : earlier->rounds;
    checkpoints->first_round = (uint32_t)GB_MIN(first, earlier->rounds);
    snprintf(checkpoints->mark, sizeof checkpoints->mark, "%" PRIu32 " %016" PRIx64,
             checkpoints->first_round, digest_of(run));
    if (found && strcmp(found, checkpoints->mark) != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "cannot resume: the checkpoint was made with other data, metrics or "
                       "parameters; only rounds, backend and threads may change");
    return options->checkpoint ? try_path(options->checkpoint, error) : GB_OK;
}

gb_status gb_checkpoints_write(const gb_checkpoints *checkpoints, gb_run *run, gb_error *error) {
    const gb_extent all = {run->record.rounds, run->record.rounds};
    gb_model *model;
    GB_TRY(gb_assemble(run, all, checkpoints->mark, &model, error));
    const gb_status status = gb_model_save(model, checkpoints->path, error);
    gb_model_destroy(model);
    return gb_error_context(status, error, "the checkpoint");
}
