/* Divides a forest's leaves between tables and pairs, and lays out both; see gb_background.h. */
#ifndef GB_EXPLAIN_BACKGROUND_PLAN_H
#define GB_EXPLAIN_BACKGROUND_PLAN_H

#include "gb_background.h"

/* Completes `plan`, whose fields before `table_starts` are set. `centres` holds the background's
 * mean leaf in each tree of the range, by rank. Returns false if memory ran out. Either way, the
 * plan is to be emptied. */
bool gb_background_plan_fill(const gb_method_plan *plans, const double *centres, int32_t threads,
                             gb_background_plan *plan);
void gb_background_plan_empty(gb_background_plan *plan);

#endif
