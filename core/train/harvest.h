/* Collects the trees that a backend grows, turning bins into thresholds and sums into leaves. */
#ifndef GB_TRAIN_HARVEST_H
#define GB_TRAIN_HARVEST_H

#include "gb_plugin.h"

/* Starts as zeros but for its first four fields, which say how the trees are grown. */
typedef struct gb_harvest {
    const gb_cuts *cuts;
    const gb_rules *rules;
    uint32_t outputs, parallel_trees;

    gb_tree *trees;
    gb_node *nodes;
    uint32_t *sets;
    size_t tree_count, tree_room, node_count, node_room, set_words, set_room;
} gb_harvest;

/* A gb_tree_sink, whose context is a gb_harvest. */
GB_MUST_USE gb_status gb_harvest_take(void *context, const gb_growth *tree, gb_error *error);

void gb_harvest_clear(gb_harvest *harvest);

#endif
