/* What the writers of other libraries' formats share. Each leaves faults of the stream for its
 * caller to find. */
#ifndef GB_FORMATS_EXPORT_H
#define GB_FORMATS_EXPORT_H

#include "data/names.h"

#include <stdio.h>

/* The categories of a feature; none if it is numeric. */
gb_levels gb_export_levels(const gb_model_info *model, uint32_t feature);

/* Whether they have names, and all of those are whole numbers as a program would write them. */
bool gb_levels_are_integers(gb_levels levels);

/* `model` has only the trees to be written: one round or more, with as many in each for one
 * output as for another. */
GB_MUST_USE gb_status gb_xgboost_write(const gb_model_info *model, FILE *stream, gb_error *error);
GB_MUST_USE gb_status gb_lightgbm_write(const gb_model_info *model, FILE *stream, gb_error *error);

#endif
