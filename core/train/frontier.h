/* Growth to a budget of leaves.
 *
 * The tree is the one that dividing a single node at a time would give: always the one of most
 * gain, or for depthwise growth the oldest. To give a backend batches, nodes that are likely to be
 * reached are divided early, and any that turn out not to be are pruned at the end. */
#ifndef GB_TRAIN_FRONTIER_H
#define GB_TRAIN_FRONTIER_H

#include "gb_plugin.h"

typedef struct gb_frontier_limits {
    uint32_t leaves, depth;
    uint32_t most_nodes; /* In the backend's table, early ones included. */
    bool by_gain;
    double boldness; /* The part of the splits still to be made that may be guessed at once. */
} gb_frontier_limits;

/* All zeros is closed. */
typedef struct gb_frontier {
    gb_frontier_limits limits;
    const gb_rules *rules;
    struct gb_waiting *queue, *guessing;
    uint32_t *order;          /* The nodes that single steps reach, as they would number them. */
    uint32_t *lefts;          /* For each of those, its left child in that numbering, or zero. */
    uint32_t reached, queued; /* By the steps that are certain. */
    uint32_t *chosen;
    gb_growth_node *nodes;
    uint32_t *levels;
    float *values;
} gb_frontier;

/* `rules` outlives it. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_frontier_open(gb_frontier *frontier, gb_frontier_limits limits,
                                       const gb_rules *rules, gb_error *error);
void gb_frontier_close(gb_frontier *frontier);

/* Begins a tree. Returns how many of its levels would be guessed whole, and so need no choice. */
uint32_t gb_frontier_start(gb_frontier *frontier);

/* Lists the nodes to divide next in `chosen` and returns their number: zero when the tree is done.
 */
uint32_t gb_frontier_choose(gb_frontier *frontier, const gb_growth *growth);

/* When it is done: gives the pruned tree, and fills `values` for gb_finish_job. */
gb_growth gb_frontier_prune(gb_frontier *frontier, const gb_growth *growth);

#endif
