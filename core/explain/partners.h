/* Builds the plan for interaction values. */
#ifndef GB_EXPLAIN_PARTNERS_H
#define GB_EXPLAIN_PARTNERS_H

#include "gb_method.h"

/* Needs the forest and both of its plans. NULL if memory ran out. */
gb_interaction_plan *gb_interaction_plan_create(const gb_method_plan *plans);
void gb_interaction_plan_destroy(gb_interaction_plan *plan);

#endif
