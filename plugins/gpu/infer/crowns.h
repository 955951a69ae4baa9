/* The *crowns* of a forest: the top levels of its trees, made complete and equally deep, so that a
 * walk needs no jumps, bounds or tests for leaves.
 *
 * They form one heap. The tree of rank r starts at place `width + r`, and the children of place p
 * are 2p and 2p + 1. So a level of a tree is contiguous, and is followed by that of the next tree.
 * A leaf or an escape above the last level fills all the places below it. */
#ifndef GPU_INFER_CROWNS_H
#define GPU_INFER_CROWNS_H

#include "infer/ranks.h"

/* A row goes to the odd child if its key plus the question, wrapping round, reaches the limit. The
 * question is a column, plus perhaps CROWN_MISSING_FIRST. A missing value's key is that far below
 * zero, so the sum puts it before or after all the others. */
enum { CROWN_MISSING_FIRST = 0x8000 };

struct crown_split {
    uint32_t minus_limit; /* For a float32 value. No limit is zero. */
    uint32_t question;
};

enum { CROWN_SPARE_TREES = 9 }; /* Copies of the last tree, which let walks overshoot. */

struct forest_crowns {
    uint32_t width, depth;
    bool whole; /* Whether every path ends in a leaf. */
    const crown_split *splits;
    const uint64_t *limits; /* For a float64 value. */
    forest_ranks ranks;     /* Only if whole. */
    const uint32_t *ranked_splits;
    /* From place `width << depth` on: if whole, the bits of a leaf, and else the hop to go on from.
     */
    const uint32_t *ends;
};

/* The tables are on the device. A failure is left in `tables`. */
forest_crowns crowns_create(device_tables *tables, const gb_forest *forest, const gb_plan *plan,
                            gb_error *error);

#endif
