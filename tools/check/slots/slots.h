/* The checks of each group of slots. Each list ends with an entry that has no name. */
#ifndef CHECK_SLOTS_H
#define CHECK_SLOTS_H

#include "draw/table.h"

extern const check_definition check_memory[], check_objective[], check_bins[], check_growth[],
    check_inference[], check_resident[], check_model[];

/* Makes the side's bins of `table`, in batches of random sizes and layouts. */
GB_MUST_USE gb_status check_bins_create(check_side *side, const check_table *table, gb_bins **bins);

/* A check_release for a gb_model. */
void check_model_destroy(check_side *side, void *model);

#endif
