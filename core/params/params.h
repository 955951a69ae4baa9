/* The values of the parameters. table.c holds their names, ranges and defaults. */
#ifndef GB_PARAMS_PARAMS_H
#define GB_PARAMS_PARAMS_H

#include "gb.h"
#include "gb_plugin.h"

#include <limits.h>

enum { GB_MOST_PARAMS = 64 };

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
    double missing;
    char backend[PATH_MAX];
    char tree_method[16];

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
