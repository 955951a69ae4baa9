/* Collects the trees that a backend grows, turning bins into thresholds and sums into leaves. */
#ifndef GB_TRAIN_HARVEST_H
#define GB_TRAIN_HARVEST_H

#include "gb_plugin.h"

/* Set `outputs`, and leave the rest zero. */
typedef struct gb_harvest {
    uint32_t outputs;

    gb_tree *trees;
    gb_node *nodes;
    uint32_t *sets;
    size_t tree_count, tree_room, node_count, node_room, set_words, set_room;

    const gb_cuts *cuts;
    const gb_rules *rules;
    uint32_t parallel_trees;
    size_t taken; /* Trees since it was prepared. */
} gb_harvest;

/* Says how the trees to come were grown. `cuts` and `rules` last until the last of them. */
void gb_harvest_prepare(gb_harvest *harvest, const gb_cuts *cuts, const gb_rules *rules,
                        uint32_t parallel_trees);

/* A gb_tree_sink, whose context is a gb_harvest. */
GB_MUST_USE gb_status gb_harvest_take(void *context, const gb_growth *tree, gb_error *error);

void gb_harvest_clear(gb_harvest *harvest);

#endif
