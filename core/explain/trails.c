#include "explain/trails.h"

#include "base/memory.h"

/* Children come after their parents, among hops as among nodes, and the two children of a node keep
 * their two places. So going backwards, a hop holds its expected leaf until its parent's turn. */
static void lay_tree(const gb_forest *forest, const uint32_t *origins, const gb_tree *tree,
                     gb_trail *trails) {
    const gb_node *const root = forest->nodes + tree->first;
    for (uint32_t hop = tree->first + tree->count; hop-- > tree->first;) {
        const gb_node *const node = &forest->nodes[origins[hop]];
        if (node->feature == GB_LEAF) {
            trails[hop].change = node->value;
            continue;
        }
        const uint32_t first = tree->first + node->left;
        const bool right_first = origins[first] != first;
        gb_trail *const left = &trails[first + right_first];
        gb_trail *const right = &trails[first + !right_first];
        const double share = gb_left_share(root, node), gap = left->change - right->change;
        trails[hop].change = share * left->change + (1 - share) * right->change;
        *left = (gb_trail){(1 - share) * gap, hop, (uint32_t)node->feature};
        *right = (gb_trail){-share * gap, hop, (uint32_t)node->feature};
    }
}

gb_trail *gb_trails_create(const gb_forest *forest, const gb_plan *plan) {
    gb_trail *const trails = gb_allocate(forest->node_count, sizeof *trails);
    for (uint32_t tree = 0; trails && tree < forest->tree_count; tree++)
        lay_tree(forest, plan->origins, &forest->trees[tree], trails);
    return trails;
}
