/* Crowns in half the bytes, for many rows of a forest that has few features and few thresholds.
 *
 * Prediction is bound by how fast splits come out of the cache. So each value is first replaced by
 * its *rank*, the number of its channel's cuts below it, and then a split fits in one word. A tile
 * holds each rank twice, in bytes that differ only for a missing value: lowest, then highest. */
#ifndef GPU_INFER_RANKS_H
#define GPU_INFER_RANKS_H

#include "gb_plan.h"
#include "infer/tables.h"

enum { RANKED_ROWS = 256, RANK_BITS = 8, RANK_SHIFT = 32 - RANK_BITS, MOST_RANKED_CHANNELS = 96 };
enum { RANKED_TOGETHER = 8 };

/* Channels whose values are fetched and searched for side by side. The last is repeated to fill it.
 */
struct __attribute__((aligned(16))) rank_group {
    uint16_t features[RANKED_TOGETHER];
    uint32_t levels;
};

/* All zeros if the forest cannot be ranked. */
struct forest_ranks {
    uint32_t group_count, steps; /* The latter to rank one row. */
    const rank_group *groups;
    /* [channel][1 << RANK_BITS]: the cuts as a heap of its group's levels, for each type of value.
     */
    const float *cuts_32;
    const double *cuts_64;
};

/* Where a channel is for the tile's first row. A row has a word for two, and so a bank to itself.
 */
GB_INLINE uint32_t rank_offset(uint32_t channel) {
    return channel / 2 * 4 * RANKED_ROWS + channel % 2 * 2;
}

/* The low half says where the rank is. Adding that to the top byte carries if the row goes right.
 */
uint32_t rank_split(const gb_forest *forest, const gb_plan *plan, uint32_t node);

/* The tables are on the device. A failure is left in `tables`. */
forest_ranks ranks_create(device_tables *tables, const gb_plan *plan, gb_error *error);

#endif
