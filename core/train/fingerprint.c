#include "train/fingerprint.h"

#include "base/digest.h"
#include "gb_math.h"
#include "gb_random.h"
#include "params/table.h"
#include "workers/team.h"

static uint64_t digest_text(uint64_t digest, const char *text) {
    return gb_digest(digest, text, text ? strlen(text) + 1 : 0);
}

static const void *field_of(const gb_params *params, const gb_param *param) {
    return (const char *)params + param->offset;
}

/* Whether the parameter only says where the work is done. */
static bool is_local(const gb_params *params, const void *field) {
    return field == params->backend || field == &params->threads;
}

static uint64_t digest_param(uint64_t digest, const gb_params *params, const gb_param *param) {
    const void *const field = field_of(params, param);
    char value[GB_LONGEST_VALUE];
    gb_text_of_param(params, field, value);
    return digest_text(digest, param->kind == GB_PARAM_LIST ? gb_text_of_list(field) : value);
}

/* ---- Checkpoints ---------------------------------------------------------------------------- */

/* Each value is hashed with its place in the whole table, so that the hashes can be added up in any
 * grouping. They have 32 bits, two to a value, and a sum of 2^31 cannot overflow. */
typedef struct row_hashes {
    int64_t low, high;
} row_hashes;

static void add_hash(row_hashes *sum, uint64_t hash) {
    sum->low += (int64_t)(hash & UINT32_MAX);
    sum->high += (int64_t)(hash >> 32);
}

static uint64_t hash_row(uint64_t hash, const gb_labels *labels, const double *values,
                         size_t columns, uint32_t row) {
    for (size_t column = 0; values && column < columns; column++)
        hash = gb_random(hash, gb_double_bits(values[column * labels->rows + row]));
    return gb_random(hash, 0);
}

static gb_status digest_labels(uint64_t *digest, const gb_labels *labels, gb_error *error) {
    const gb_grouping *const groups = &labels->groups;
    row_hashes sum = {0, 0};
    for (uint32_t row = 0; row < labels->rows; row++) {
        uint64_t hash = gb_random(0, labels->first_row + row);
        if (groups->group_of) hash = gb_random(hash, groups->first + groups->group_of[row]);
        hash = hash_row(hash, labels, labels->values, labels->targets, row);
        hash = hash_row(hash, labels, labels->weights, 1, row);
        hash = hash_row(hash, labels, labels->upper_bounds, 1, row);
        add_hash(&sum, hash_row(hash, labels, labels->offsets, labels->offset_columns, row));
    }
    GB_TRY(gb_team_sum(&labels->team, &sum, 2, error));
    *digest = gb_digest(*digest, &sum, sizeof sum);
    return GB_OK;
}

/* The metrics count by the names of their series. */
gb_status gb_fingerprint_take(const gb_run *run, uint64_t *digest, gb_error *error) {
    const gb_session *const session = run->session;
    const gb_dataset *const dataset = session->training.dataset;
    const bool custom = session->options.objective;
    *digest = gb_digest(gb_dataset_cuts_digest(dataset), &custom, sizeof custom);
    GB_TRY(digest_labels(digest, &dataset->labels, error));
    for (uint32_t i = 0; i < run->watched_count; i++)
        GB_TRY(digest_labels(digest, &run->watched[i].dataset->labels, error));
    *digest = gb_digest(*digest, run->record.names.text, run->record.names.bytes);

    gb_params params = session->params;
    params.objective = session->problem.objective;
    for (const gb_param *param = gb_param_table; param < gb_param_table + gb_param_count; param++) {
        const void *const field = field_of(&params, param);
        if (!is_local(&params, field) && field != &params.rounds && field != params.eval_metric)
            *digest = digest_param(*digest, &params, param);
    }
    return GB_OK;
}

/* ---- Workers -------------------------------------------------------------------------------- */

enum { VALIDATION, METRICS, OBJECTIVE, RESUMING, FOLDS, OPTION_COUNT };

static const char *const option_names[OPTION_COUNT] = {"the validation sets", "the custom metrics",
                                                       "the custom objective", "resume",
                                                       "the number of folds"};

typedef struct terms {
    uint64_t digests[OPTION_COUNT + GB_MOST_PARAMS];
} terms;

/* A default is not the same as its value, since training chooses some that were not given. */
static terms terms_of(const gb_session *session, uint32_t holdouts) {
    const gb_train_options *const options = &session->options;
    terms own = {{[OBJECTIVE] = options->objective != NULL,
                  [RESUMING] = options->resume,
                  [FOLDS] = holdouts}};
    for (uint32_t i = 0; i < options->validation_count; i++) {
        const gb_validation *const set = &options->validation[i];
        own.digests[VALIDATION] = digest_text(
            own.digests[VALIDATION] + (set->dataset == session->training.dataset), set->name);
    }
    for (uint32_t i = 0; i < options->metric_count; i++)
        own.digests[METRICS] = digest_text(own.digests[METRICS] + options->metrics[i].maximise,
                                           options->metrics[i].name);
    const gb_params *const params = &session->params;
    for (size_t i = 0; i < gb_param_count; i++) {
        const void *const field = field_of(params, &gb_param_table[i]);
        if (!is_local(params, field) && gb_params_given(params, field))
            own.digests[OPTION_COUNT + i] = digest_param(0, params, &gb_param_table[i]);
    }
    return own;
}

static gb_status compare_terms(const terms *all, uint32_t count, gb_error *error) {
    for (uint32_t rank = 1; rank < count; rank++)
        for (size_t i = 0; i < OPTION_COUNT + gb_param_count; i++)
            if (all[rank].digests[i] != all[0].digests[i])
                return GB_FAIL(error, GB_ERROR_ARGUMENT,
                               "workers 0 and %u differ in %s; only backend and threads may differ",
                               rank,
                               i < OPTION_COUNT ? option_names[i]
                                                : gb_param_table[i - OPTION_COUNT].info.name);
    return GB_OK;
}

gb_status gb_fingerprint_compare(const gb_session *session, uint32_t holdouts, gb_error *error) {
    const gb_workers *const team = gb_session_team(session);
    const terms own = terms_of(session, holdouts);
    gb_gathered all;
    gb_status status = gb_team_gather(team, &own, sizeof own, &all, error);
    if (status == GB_OK) status = compare_terms(all.bytes, team->count, error);
    gb_gathered_clear(&all);
    return status;
}
