/* The parameters that belong to particular objectives and metrics. */
#ifndef GB_PROBLEM_SETTINGS_H
#define GB_PROBLEM_SETTINGS_H

#include "params/text.h"

enum { GB_MOST_KEPT_SETTINGS = 2 };

/* Those that a model keeps among its attributes, since its predictions are measured by them. */
typedef struct gb_kept_settings {
    uint32_t count;
    gb_attribute attributes[GB_MOST_KEPT_SETTINGS];
    char values[GB_MOST_KEPT_SETTINGS][GB_LONGEST_VALUE];
} gb_kept_settings;

void gb_settings_keep(gb_kept_settings *kept, const gb_params *params, gb_objective objective);

/* Whether an attribute of this name is a setting that some model might keep. */
bool gb_settings_own(const gb_params *params, const char *key);

/* Takes from a model's attributes those of the objective that `params` was not given. */
GB_MUST_USE gb_status gb_settings_inherit(gb_params *params, gb_objective objective,
                                          const gb_names *names, gb_error *error);

/* Refuses one that was moved from its default and would have no effect. `metrics` is a mask. */
GB_MUST_USE gb_status gb_settings_check(const gb_params *params,
                                        const struct gb_objective_info *objective, uint64_t metrics,
                                        gb_error *error);

gb_loss gb_settings_loss(const gb_params *params, gb_objective objective);

#endif
