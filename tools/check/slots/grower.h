/* The same grower on both sides of a trial, and the comparisons of what the two hold. */
#ifndef CHECK_SLOTS_GROWER_H
#define CHECK_SLOTS_GROWER_H

#include "draw/table.h"
#include "guard.h"

enum { CHECK_MOST_TREES = 12 };

/* What both growers are given. */
typedef struct check_growth_case {
    check_table table;
    gb_grower_job job; /* Without the fields that belong to one side. */
    uint32_t outputs;
    const float *sums;    /* [outputs][rows] */
    check_table follower; /* Has no rows if there is none. */
} check_growth_case;

typedef struct check_grower {
    check_side *side;
    gb_grower *handle;
    check_buffer gradients, magnitudes, sums;
    gb_bins *follower_bins;
    check_buffer follower_sums;
    const gb_grower_job *job;
    gb_growth trees[CHECK_MOST_TREES]; /* Copies of what reached the sink. */
    uint32_t tree_count;
} check_grower;

/* `growers` must last as long as the trial. */
GB_MUST_USE gb_status check_growers_create(check_trial *trial, const check_growth_case *growth,
                                           check_grower growers[CHECK_SIDES]);

/* Compares two node tables, or only their sums, and blames `slot` for a difference. */
GB_MUST_USE gb_status check_tables_equal(check_trial *trial, const char *slot,
                                         const gb_rules *rules, const gb_growth *expected,
                                         const gb_growth *found, bool splits);

/* Flushes the growers, then compares their `tree_count` trees and their rows' sums. */
GB_MUST_USE gb_status check_growers_agree(check_grower *growers, const check_growth_case *growth,
                                          uint32_t tree_count);

#endif
