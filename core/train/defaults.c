#include "train/defaults.h"

#include "problem/totals.h"

#include <math.h>

#define PREFIX "chosen."

/* From this many rows, deeper trees and larger steps pay. */
enum { MANY_ROWS = 100000 };

/* A node draws half of the features, but at least this many. */
enum { FEWEST_DRAWN = 4 };

static const struct {
    const char *key;
    size_t offset;
} choosable[GB_MOST_CHOICES] = {
    {PREFIX "rounds", offsetof(gb_params, rounds)},
    {PREFIX "learning_rate", offsetof(gb_params, rules.learning_rate)},
    {PREFIX "max_depth", offsetof(gb_params, max_depth)},
    {PREFIX "subsample", offsetof(gb_params, rules.subsample)},
    {PREFIX "colsample_bynode", offsetof(gb_params, rules.colsample_bynode)},
    {PREFIX "min_child_weight", offsetof(gb_params, rules.min_child_weight)},
    {PREFIX "reg_lambda", offsetof(gb_params, rules.reg_lambda)},
};

#define GIVEN(params, field) gb_params_given(params, &(params)->field)

bool gb_defaults_need_rehearsal(const gb_session *session) {
    return !GIVEN(&session->params, rounds) && session->params.early_stopping_rounds == 0 &&
           !session->options.resume && gb_session_metric_count(session) > 0;
}

uint32_t gb_defaults_patience(double learning_rate) {
    return (uint32_t)GB_MIN(GB_MAX(2.5 / learning_rate, 15), 250);
}

static void choose_shape(gb_params *params, const gb_dataset *dataset) {
    gb_rules *const rules = &params->rules;
    const double drawn = (double)FEWEST_DRAWN / dataset->survey.cuts.features;
    if (!GIVEN(params, rules.subsample)) rules->subsample = 0.8;
    if (!GIVEN(params, rules.colsample_bytree) && !GIVEN(params, rules.colsample_bylevel) &&
        !GIVEN(params, rules.colsample_bynode))
        rules->colsample_bynode = GB_MIN(GB_MAX(ceil(100 * drawn) / 100, 0.5), 1);
    if (!GIVEN(params, max_depth) && dataset->labels.all_rows >= MANY_ROWS) params->max_depth = 8;
}

static void weight_terms(const void *context, gb_counted_row counted, gb_exact_sum *sums,
                         double *room) {
    (void)context, (void)room;
    gb_exact_add_times(&sums[0], counted.weight, counted.times);
    gb_exact_add_times(&sums[1], 1, counted.times);
}

/* The two that are in the unit of the weights take one row's, so that the unit does not matter. */
static gb_status choose_unit(gb_params *params, const gb_labels *labels, int32_t threads,
                             gb_error *error) {
    const gb_totalling over = {labels->rows, labels->weights, threads, &labels->team};
    double totals[2];
    GB_TRY(gb_totals_take(&over, weight_terms, NULL, 2, totals, error));
    const double unit = totals[0] / totals[1];
    if (!GIVEN(params, rules.min_child_weight)) params->rules.min_child_weight = unit;
    if (!GIVEN(params, rules.reg_lambda)) params->rules.reg_lambda = unit;
    return GB_OK;
}

/* A checkpoint says what its rehearsal chose. That does not count as given, so the same is
 * recorded. */
static gb_status recall(gb_params *params, const gb_model *checkpoint, gb_error *error) {
    const gb_names *const names = gb_model_describe(checkpoint)->names;
    const gb_params before = *params;
    for (const gb_attribute *own = names->attributes;
         own < names->attributes + names->attribute_count; own++)
        for (size_t i = 0; i < GB_MOST_CHOICES; i++)
            if (strcmp(own->key, choosable[i].key) == 0 &&
                !gb_params_given(&before, (const char *)&before + choosable[i].offset))
                GB_TRY(gb_params_set(params, own->key + strlen(PREFIX), own->value, error));
    memcpy(params->spellings, before.spellings, sizeof before.spellings);
    return GB_OK;
}

gb_status gb_defaults_settle(gb_session *session, bool stops_itself, gb_error *error) {
    gb_params *const params = &session->params;
    const gb_dataset *const dataset = session->training.dataset;
    double *const rate = &params->rules.learning_rate;
    if (GIVEN(params, rounds)) {
        if (!GIVEN(params, rules.learning_rate))
            *rate = 1 / sqrt((double)GB_MAX(params->rounds, params->num_parallel_tree > 1 ? 1 : 4));
        return GB_OK;
    }
    choose_shape(params, dataset);
    if (dataset->labels.weights)
        GB_TRY(choose_unit(params, &dataset->labels, session->threads, error));
    if (stops_itself && gb_session_metric_count(session) > 0) {
        if (!GIVEN(params, rules.learning_rate))
            *rate = dataset->labels.all_rows >= MANY_ROWS ? 0.1 : 0.04;
        if (params->early_stopping_rounds == 0)
            params->early_stopping_rounds = gb_defaults_patience(*rate);
        params->rounds = GB_MOST_CHOSEN_ROUNDS;
    }
    const gb_model *const earlier = dataset->earlier.model;
    return session->options.resume && earlier ? recall(params, earlier, error) : GB_OK;
}

/* Given the rounds, only the rate is chosen. With early stopping, the model itself says how many
 * rounds were. */
void gb_defaults_list(gb_choices *choices, const gb_session *session) {
    const gb_params *const params = &session->params;
    choices->count = 0;
    for (size_t i = 0; i < GB_MOST_CHOICES; i++) {
        const void *const field = (const char *)params + choosable[i].offset;
        const bool in_weights =
            field == &params->rules.min_child_weight || field == &params->rules.reg_lambda;
        if (gb_params_given(params, field) || (in_weights && *(const double *)field == 1) ||
            (GIVEN(params, rounds) && field != &params->rules.learning_rate) ||
            (field == &params->rounds && params->early_stopping_rounds > 0) ||
            (field == &params->max_depth && params->num_leaves > 0))
            continue;
        char *const value = choices->values[choices->count];
        gb_text_of_param(params, field, value);
        choices->attributes[choices->count++] = (gb_attribute){choosable[i].key, value};
    }
}

bool gb_defaults_own(const char *key) {
    return strncmp(key, PREFIX, strlen(PREFIX)) == 0;
}
