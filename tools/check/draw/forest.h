/* Random forests over a table's cuts. */
#ifndef CHECK_DRAW_FOREST_H
#define CHECK_DRAW_FOREST_H

#include "draw/table.h"

typedef enum check_outline {
    CHECK_FULL,   /* Every leaf is at the greatest depth. */
    CHECK_RAGGED, /* Lopsided, and from a single leaf up to the greatest depth. */
    CHECK_CHAIN,  /* One long path, which many rows follow to its end. */
} check_outline;

typedef struct check_forest_shape {
    check_outline outline;
    uint32_t depth, rounds;
    uint32_t outputs; /* Each has a tree in every round. */
} check_forest_shape;

/* The link and the kinds of node are those that the trial's check is for. */
gb_forest check_draw_forest(check_trial *trial, const check_table *table,
                            const check_forest_shape *shape);

#endif
