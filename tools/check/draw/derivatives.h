/* Random derivatives of a table's rows, in the patterns that strain a histogram's accumulators. */
#ifndef CHECK_DRAW_DERIVATIVES_H
#define CHECK_DRAW_DERIVATIVES_H

#include "draw/table.h"

typedef enum check_pattern {
    CHECK_ANY_PATTERN,
    CHECK_SIGNAL,
    CHECK_UNIT_HESSIANS,
    CHECK_POSITIVE, /* Nearly equal and of one sign, so that sums grow as fast as they can. */
    CHECK_NEGATIVE,
    CHECK_OUTLIERS, /* A run of rows that round to nearly 2^30. */
    CHECK_MIXED_SCALES,
    CHECK_WEIGHTLESS_ROWS,
    CHECK_TWO_LEVELS, /* One split explains everything, so the tree stops early. */
    CHECK_ZEROS,
    CHECK_PATTERN_COUNT,
} check_pattern;

/* Writes a derivative for each row, and counts their exponents into the zeroed `magnitudes`. */
void check_draw_derivatives(check_trial *trial, const check_table *table, check_pattern pattern,
                            gb_gradient *derivatives, gb_magnitudes *magnitudes);

#endif
