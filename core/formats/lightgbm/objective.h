/* LightGBM's objectives, and what they are called here. */
#ifndef GB_FORMATS_LIGHTGBM_OBJECTIVE_H
#define GB_FORMATS_LIGHTGBM_OBJECTIVE_H

#include "gb_types.h"

typedef struct gb_lightgbm_objective {
    const char *name, *own_name;
    gb_link link;
    bool classifies;
    bool has_several_outputs; /* Whether it may. */
    /* A parameter that the model keeps as an attribute, in LightGBM's spelling and ours. */
    const char *parameter, *attribute;
} gb_lightgbm_objective;

/* Each gives NULL if there is none. */
const gb_lightgbm_objective *gb_lightgbm_objective_named(const char *name);

/* The objective that predicts with `link`, by preference the one that we call `own_name`. */
const gb_lightgbm_objective *gb_lightgbm_objective_with(gb_link link, uint32_t outputs,
                                                        const char *own_name);

#endif
