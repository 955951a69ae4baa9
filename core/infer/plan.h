/* Builds the tables of gb_plan.h from a valid forest, which must outlive them. */
#ifndef GB_INFER_PLAN_H
#define GB_INFER_PLAN_H

#include "gb_plugin.h"

GB_MUST_USE gb_status gb_plan_create(const gb_forest *forest, int32_t threads, gb_plan **plan,
                                     gb_error *error);
void gb_plan_destroy(gb_plan *plan);

#endif
