/* Builds the table for approximate values. */
#ifndef GB_EXPLAIN_TRAILS_H
#define GB_EXPLAIN_TRAILS_H

#include "gb_method.h"

/* For gb_release; or NULL if memory ran out. */
gb_trail *gb_trails_create(const gb_forest *forest, const gb_plan *plan);

#endif
