#include "problem/settings.h"

#include "base/error.h"
#include "gb_support.h"
#include "params/table.h"
#include "problem/objectives.h"

#define OBJECTIVE(name) ((uint64_t)1 << GB_OBJECTIVE_##name)
#define METRIC(name) ((uint64_t)1 << GB_METRIC_##name)
#define RANKING (OBJECTIVE(RANK_PAIRWISE) | OBJECTIVE(RANK_NDCG) | OBJECTIVE(RANK_MAP))

enum { DEFAULT_TOP = 32 };

typedef struct setting {
    size_t offset; /* Into gb_params. */
    uint64_t objectives;
    uint64_t metrics; /* A setting that has some is kept. */
} setting;

static const setting settings[] = {
    {offsetof(gb_params, scale_pos_weight), OBJECTIVE(LOGISTIC) | OBJECTIVE(HINGE)},
    {offsetof(gb_params, huber_slope), OBJECTIVE(PSEUDO_HUBER), METRIC(PSEUDO_HUBER)},
    {offsetof(gb_params, quantile_alpha), OBJECTIVE(QUANTILE), METRIC(QUANTILE)},
    {offsetof(gb_params, expectile_alpha), OBJECTIVE(EXPECTILE), METRIC(EXPECTILE)},
    {offsetof(gb_params, tweedie_variance_power), OBJECTIVE(TWEEDIE), METRIC(TWEEDIE)},
    {offsetof(gb_params, aft_distribution), OBJECTIVE(AFT), METRIC(AFT)},
    {offsetof(gb_params, aft_scale), OBJECTIVE(AFT), METRIC(AFT)},
    {offsetof(gb_params, pair_method), RANKING},
    {offsetof(gb_params, pairs_per_sample), RANKING},
    {offsetof(gb_params, normalises_groups), RANKING},
    {offsetof(gb_params, normalises_scores), RANKING},
    {offsetof(gb_params, exponential_gain), RANKING, METRIC(NDCG)},
};

static const void *field_of(const gb_params *params, const setting *which) {
    return (const char *)params + which->offset;
}

static const gb_param_info *info_of(const gb_params *params, const setting *which) {
    return &gb_param_of(params, field_of(params, which))->info;
}

static bool is_kept(const setting *which, gb_objective objective) {
    return which->metrics && which->objectives >> objective & 1;
}

static const setting *find_kept(const gb_params *params, const char *key) {
    for (const setting *which = settings; which < settings + GB_COUNT_OF(settings); which++)
        if (which->metrics && strcmp(info_of(params, which)->name, key) == 0) return which;
    return NULL;
}

void gb_settings_keep(gb_kept_settings *kept, const gb_params *params, gb_objective objective) {
    kept->count = 0;
    for (const setting *which = settings; which < settings + GB_COUNT_OF(settings); which++) {
        if (!is_kept(which, objective)) continue;
        char *const value = kept->values[kept->count];
        gb_text_of_param(params, field_of(params, which), value);
        kept->attributes[kept->count++] = (gb_attribute){info_of(params, which)->name, value};
    }
}

bool gb_settings_own(const gb_params *params, const char *key) {
    return find_kept(params, key);
}

gb_status gb_settings_inherit(gb_params *params, gb_objective objective, const gb_names *names,
                              gb_error *error) {
    for (uint32_t i = 0; i < names->attribute_count; i++) {
        const gb_attribute attribute = names->attributes[i];
        const setting *const which = find_kept(params, attribute.key);
        if (!which || !is_kept(which, objective) ||
            gb_params_given(params, field_of(params, which)))
            continue;
        GB_TRY(gb_error_context(gb_params_set(params, attribute.key, attribute.value, error), error,
                                "in the model"));
    }
    return GB_OK;
}

gb_status gb_settings_check(const gb_params *params, const gb_objective_info *objective,
                            uint64_t metrics, gb_error *error) {
    const char *const l1 =
        params->spellings[gb_param_of(params, &params->rules.reg_alpha) - gb_param_table];
    if (objective->loss == GB_OBJECTIVE_PSEUDO_HUBER && l1 && strncmp(l1, "alpha", 5) == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "alpha is ambiguous with %s; give reg_alpha or huber_slope",
                       objective->name);
    for (const setting *which = settings; which < settings + GB_COUNT_OF(settings); which++) {
        if (which->objectives >> objective->loss & 1 || which->metrics & metrics) continue;
        char value[GB_LONGEST_VALUE];
        gb_text_of_param(params, field_of(params, which), value);
        if (strcmp(value, info_of(params, which)->default_value) != 0)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s is set, but means nothing to %s",
                           info_of(params, which)->name, objective->name);
    }
    return GB_OK;
}

static gb_distribution distribution_named(const char *name) {
    if (strcmp(name, "normal") == 0) return GB_DISTRIBUTION_NORMAL;
    return strcmp(name, "logistic") == 0 ? GB_DISTRIBUTION_LOGISTIC : GB_DISTRIBUTION_EXTREME;
}

gb_loss gb_settings_loss(const gb_params *params, gb_objective objective) {
    const bool draws = strcmp(params->pair_method, "mean") == 0;
    const uint32_t usual_pairs = draws ? 1 : DEFAULT_TOP;
    const uint32_t pairs =
        params->pairs_per_sample ? (uint32_t)params->pairs_per_sample : usual_pairs;
    return (gb_loss){
        .size = sizeof(gb_loss),
        .scale_pos_weight = params->scale_pos_weight,
        .huber_slope = params->huber_slope,
        .tweedie_variance_power = params->tweedie_variance_power,
        .max_delta_step = params->rules.max_delta_step,
        .threshold = 0.5,
        .aft_scale = params->aft_scale,
        .aft_distribution = distribution_named(params->aft_distribution),
        .top = draws ? UINT32_MAX : pairs,
        .drawn_pairs = draws ? pairs : 0,
        .exponential_gain = objective == GB_OBJECTIVE_RANK_NDCG && params->exponential_gain,
        .normalises_groups = params->normalises_groups,
        .normalises_scores = params->normalises_scores,
    };
}
