#include "train/checkpoint.h"

#include "base/error.h"
#include "base/staged_file.h"
#include "gb_support.h"
#include "train/assemble.h"
#include "train/fingerprint.h"
#include "workers/team.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_INTERVAL = 100 };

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
    const gb_workers *const team = gb_session_team(run->session);
    *checkpoints = (gb_checkpoints){
        .path = team->rank == 0 ? options->checkpoint : NULL,
        .interval = options->checkpoint_rounds ? options->checkpoint_rounds : USUAL_INTERVAL,
        .first_round = earlier->rounds,
    };
    bool marks = checkpoints->path || options->resume;
    GB_TRY(gb_team_any(team, &marks, error));
    if (!marks) return GB_OK;
    uint64_t digest;
    GB_TRY(gb_fingerprint_take(run, &digest, error));

    const char *const found = options->resume ? mark_of(earlier->model) : NULL;
    if (options->resume && !found)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "to resume, the dataset needs a checkpoint as its earlier model");
    const unsigned long first = found ? strtoul(found, NULL, 10) : earlier->rounds;
    checkpoints->first_round = (uint32_t)GB_MIN(first, earlier->rounds);
    snprintf(checkpoints->mark, sizeof checkpoints->mark, "%" PRIu32 " %016" PRIx64,
             checkpoints->first_round, digest);
    if (found && strcmp(found, checkpoints->mark) != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "cannot resume: the checkpoint was made with other data, metrics or "
                       "parameters; only rounds, backend, threads and workers may change");
    return checkpoints->path ? try_path(checkpoints->path, error) : GB_OK;
}

gb_status gb_checkpoints_write(const gb_checkpoints *checkpoints, gb_run *run, gb_error *error) {
    const gb_extent all = {run->record.rounds, run->record.rounds};
    gb_model *model;
    GB_TRY(gb_assemble(run, all, checkpoints->mark, &model, error));
    const gb_status status = gb_model_save(model, checkpoints->path, error);
    gb_model_destroy(model);
    return gb_error_context(status, error, "the checkpoint");
}
