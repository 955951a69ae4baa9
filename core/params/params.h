/* The values of the parameters. table.c holds their names, ranges and defaults. */
#ifndef GB_PARAMS_PARAMS_H
#define GB_PARAMS_PARAMS_H

#include "base/limits.h"
#include "gb.h"
#include "gb_plugin.h"

#include <limits.h>

enum { GB_MOST_PARAMS = 64 };

/* Rising. Those past `count` are zero. */
typedef struct gb_level_list {
    int64_t count;
    double values[GB_MOST_QUANTILES];
} gb_level_list;

struct gb_params {
    const struct gb_objective_info *objective; /* NULL to go by the labels. */
    int64_t num_class, rounds, max_depth, max_bin, seed, threads;
    gb_rules rules;
    int64_t max_leaves, num_leaves, num_parallel_tree;
    char grow_policy[16], sampling_method[16];
    /* NULL unless given. They belong to the set that the user made, so a copy must not outlive it.
     */
    char *monotone_constraints, *interaction_constraints;
    double base_score; /* NaN to fit it. */

    double scale_pos_weight, huber_slope, tweedie_variance_power, aft_scale;
    gb_level_list quantile_alpha, expectile_alpha;
    char aft_distribution[16], pair_method[8];
    int64_t pairs_per_sample, normalises_groups, normalises_scores, exponential_gain;

    char eval_metric[512];
    int64_t early_stopping_rounds;
    double early_stopping_min_delta;

    double missing;
    char backend[PATH_MAX];
    /* Accepted so that other libraries' parameters can be pasted. */
    char tree_method[16], booster[8];
    int64_t verbosity, enable_categorical, bagging_freq;

    /* For each row of the table, the spelling that set it, or NULL if it is at its default. */
    const char *spellings[GB_MOST_PARAMS];
};

/* Copies `given`, or takes the defaults if it is NULL. */
GB_MUST_USE gb_status gb_params_accept(gb_params *own, const gb_params *given, gb_error *error);

/* Whether the user set the parameter that `field`, a pointer into `params`, holds. */
bool gb_params_given(const gb_params *params, const void *field);

/* The `backend` parameter as gb_backend_select takes it. */
static inline const char *gb_params_backend(const gb_params *params) {
    return gb_params_given(params, params->backend) ? params->backend : NULL;
}

#endif
