/* A forest under construction, from trees that are numbered as another library numbers them.
 *
 * An importer describes one tree in the draft's sketch and adds it, once for each output that it
 * has values for. Leaves stay float64 until the model is made. */
#ifndef GB_FORMATS_DRAFT_H
#define GB_FORMATS_DRAFT_H

#include "gb.h"

typedef struct gb_sketch_node {
    gb_node node; /* Its `left` is a place in the sketch, and its `value` is unused. */
    uint32_t right;
    uint32_t claimed_by; /* The last tree, counted from one, that has it as a child. */
    double value;
} gb_sketch_node;

typedef struct gb_draft {
    gb_model_info info; /* For the importer to fill in, apart from `forest`. */
    gb_forest forest;   /* Likewise its link and missing value. */
    double *intercepts;
    gb_sketch_node *sketch; /* The root comes first. Nodes that it does not reach are left out. */
    uint32_t sketch_count;

    gb_tree *trees;
    gb_node *nodes;
    double *values;
    uint32_t *sets;
    size_t sketch_room, tree_room, node_room, value_room, set_room;
} gb_draft;

/* `draft` starts as zeros, and is to be cleared whatever the result. It is given one round of one
 * tree for each output, intercepts of zero, and no missing value but NaN. */
GB_MUST_USE gb_status gb_draft_start(gb_draft *draft, uint32_t features, uint32_t outputs,
                                     gb_error *error);
void gb_draft_clear(gb_draft *draft);

/* Replaces the sketch with `count` leaves, each of which has its own place as its index. */
GB_MUST_USE gb_status gb_draft_sketch(gb_draft *draft, size_t count, gb_error *error);
GB_MUST_USE gb_status gb_draft_add_tree(gb_draft *draft, uint32_t output, gb_error *error);

/* Makes `split` test for a new, empty set. gb_draft_include adds to the latest set. */
GB_MUST_USE gb_status gb_draft_open_set(gb_draft *draft, gb_node *split, gb_error *error);
GB_MUST_USE gb_status gb_draft_include(gb_draft *draft, const gb_node *split, uint64_t category,
                                       gb_error *error);

/* Turns the sum of each output's trees into their mean. Since a part of that is no prediction, all
 * the trees become one round. */
void gb_draft_average(gb_draft *draft);

/* Where the leaves of a tree of the first round share an offset that would cost them their
 * precision in float32, moves it to the intercept. */
void gb_draft_move_offsets(gb_draft *draft);

GB_MUST_USE gb_status gb_draft_finish(gb_draft *draft, gb_model **model, gb_error *error);

/* Exchanges a split's children. Missing values keep their child. */
static inline void gb_sketch_swap(gb_sketch_node *split) {
    const uint32_t left = split->node.left;
    split->node.left = split->right;
    split->right = left;
    split->node.flags ^= GB_NODE_MISSING_LEFT;
}

/* The largest float64 that rounds to a float32 at or below `bound`: the threshold that stands for a
 * comparison made after rounding to float32. */
double gb_threshold_widen(float bound);

#endif
