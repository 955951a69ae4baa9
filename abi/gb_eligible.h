/* Which features a node may split on, under column sampling and interaction constraints. It is
 * worked out from the node table alone, so a backend keeps no lists. */
#ifndef GB_ELIGIBLE_H
#define GB_ELIGIBLE_H

#include "gb_random.h"

/* Counters of a node's key, after the two that make its children's. */
enum { GB_DRAW_TREE = 2, GB_DRAW_NODE, GB_DRAW_LEVELS };

/* Where `index` lands when the numbers below `count` are shuffled by `key`: a Feistel network over
 * the next power of four, repeated until the result is in range. */
GB_INLINE uint32_t gb_shuffled(uint64_t key, uint32_t count, uint32_t index) {
    uint32_t half = 2;
    while ((uint64_t)1 << 2 * half < count)
        half++;
    const uint32_t mask = (1U << half) - 1;
    do {
        uint32_t high = index >> half, low = index & mask;
        for (uint32_t round = 0; round < 4; round++) {
            const uint32_t mixed = high ^ ((uint32_t)gb_random(key, 4 * low + round) & mask);
            high = low;
            low = mixed;
        }
        index = high << half | low;
    } while (index >= count);
    return index;
}

/* Draws `share` of `*count` features, at least one. If the one at `*index` is among them, this
 * returns true and leaves its place and their number for the next draw. */
GB_INLINE bool gb_drawn(uint64_t key, uint64_t counter, double share, uint32_t *count,
                        uint32_t *index) {
    if (share >= 1) return true;
    *index = gb_shuffled(gb_random(key, counter), *count, *index);
    *count = (uint32_t)GB_MAX(share * *count + 1e-9, 1);
    return *index < *count;
}

/* Whether `feature` is the only one on the way to `node`, or shares a group with all that are. */
GB_INLINE bool gb_may_interact(const gb_growth_node *nodes, uint32_t node, const uint64_t *groups,
                               uint32_t words, uint32_t feature) {
    for (uint32_t word = 0; word < words; word++) {
        uint64_t shared = groups[(size_t)feature * words + word];
        bool alone = true;
        for (uint32_t at = node; at != 0 && (shared || alone); at = nodes[at].parent) {
            const uint32_t above = (uint32_t)nodes[nodes[at].parent].split.feature;
            shared &= groups[(size_t)above * words + word];
            alone &= above == feature;
        }
        if (shared || alone) return true;
    }
    return words == 0;
}

/* False if neither the node nor any below it may split on the feature, whose histograms are then
 * not needed. `groups` and `words` are those of gb_grower_job. */
GB_INLINE bool gb_feature_is_in_play(const gb_rules *rules, const gb_growth_node *nodes,
                                     uint32_t node, const uint64_t *groups, uint32_t words,
                                     uint32_t features, uint32_t feature) {
    uint32_t index = feature;
    return gb_drawn(nodes[0].key, GB_DRAW_TREE, rules->colsample_bytree, &features, &index) &&
           gb_may_interact(nodes, node, groups, words, feature);
}

/* Each draw is from the one before it. */
GB_INLINE bool gb_feature_is_eligible(const gb_rules *rules, const gb_growth_node *nodes,
                                      uint32_t node, const uint64_t *groups, uint32_t words,
                                      uint32_t features, uint32_t feature) {
    const uint64_t tree = nodes[0].key, level = GB_DRAW_LEVELS + (uint64_t)nodes[node].depth;
    uint32_t count = features, index = feature;
    return gb_drawn(tree, GB_DRAW_TREE, rules->colsample_bytree, &count, &index) &&
           gb_drawn(tree, level, rules->colsample_bylevel, &count, &index) &&
           gb_drawn(nodes[node].key, GB_DRAW_NODE, rules->colsample_bynode, &count, &index) &&
           gb_may_interact(nodes, node, groups, words, feature);
}

#endif
