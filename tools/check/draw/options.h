/* Random uses of the training options and bin layouts that the trial's check names. */
#ifndef CHECK_DRAW_OPTIONS_H
#define CHECK_DRAW_OPTIONS_H

#include "draw/table.h"

/* Lists some features, and all that have too many bins to be dense. */
const gb_listing *check_draw_listing(check_trial *trial, const check_table *table);

/* Fills in the parts of `rules` and `job` that belong to options, whether they are named or not. */
void check_draw_options(check_trial *trial, uint32_t features, gb_rules *rules, gb_grower_job *job);

/* Whether dense features may have more than 256 bins. */
static inline bool check_has_wide_bins(const check_trial *trial) {
    return trial->check->bin_layouts & GB_BINS_DENSE_16;
}

#endif
