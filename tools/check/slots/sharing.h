/* The steps of a shared tree, with the check in the part of the core and the other workers. */
#ifndef CHECK_SLOTS_SHARING_H
#define CHECK_SLOTS_SHARING_H

#include "slots/grower.h"

typedef struct check_sharing {
    check_grower *growers;
    const gb_cuts *cuts;
    uint32_t workers; /* All have the same rows. */
    size_t cell_count;
    uint32_t most_nodes; /* In a batch. */
    gb_sum *cells[CHECK_SIDES];
    gb_histogram *histograms[CHECK_SIDES];
} check_sharing;

check_sharing check_sharing_make(check_trial *trial, const gb_cuts *cuts, check_grower *growers);

/* Takes the open nodes through histogram.sum, whose results it compares, and split.search. `table`
 * is the reference's. */
GB_MUST_USE gb_status check_sharing_step(const check_sharing *self, const gb_step *step,
                                         const gb_growth *table);

#endif
