/* Collects the trees that a backend grows, turning bins into thresholds and sums into leaves. */
#ifndef GB_TRAIN_HARVEST_H
#define GB_TRAIN_HARVEST_H

#include "gb_plugin.h"

/* Set the first three fields, which outlive it, and leave the rest zero. */
typedef struct gb_harvest {
    const gb_cuts *cuts;
    const gb_rules *rules;
    uint32_t outputs;

    gb_tree *trees;
    gb_node *nodes;
    size_t tree_count, tree_room, node_count, node_room;
} gb_harvest;

/* A gb_tree_sink, whose context is a gb_harvest. */
GB_MUST_USE gb_status gb_harvest_take(void *context, const gb_growth *tree, gb_error *error);

void gb_harvest_clear(gb_harvest *harvest);

#endif
