/* XGBoost's objectives, and how each turns base_score into intercepts. */
#ifndef GB_FORMATS_XGBOOST_OBJECTIVE_H
#define GB_FORMATS_XGBOOST_OBJECTIVE_H

#include "gb_types.h"

enum { GB_XGBOOST_PARAMETERS = 2 };

typedef struct gb_xgboost_objective {
    const char *name;
    gb_link link;
    bool classifies;
    const char *group; /* The member of "objective" that holds its parameters, or NULL. */
    /* Those of them that a model keeps as attributes; then NULL. */
    const char *parameters[GB_XGBOOST_PARAMETERS + 1];
} gb_xgboost_objective;

/* NULL if there is none of that name. */
const gb_xgboost_objective *gb_xgboost_objective_named(const char *name);

/* The usual objective for a link. */
const gb_xgboost_objective *gb_xgboost_objective_with(gb_link link, bool classifies);

/* Turns base scores, which are float32 values, into margins, with XGBoost's own rounding. */
void gb_xgboost_scores_to_margins(gb_link link, double *scores, uint32_t outputs);

#endif
