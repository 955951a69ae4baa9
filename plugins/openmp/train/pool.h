/* Whole histograms that are kept from one step to the next. */
#ifndef GB_OPENMP_TRAIN_POOL_H
#define GB_OPENMP_TRAIN_POOL_H

#include "train/cells.h"

#define NO_SLOT UINT32_MAX

/* Memory is reserved for every slot, but only touched as slots are used. */
typedef struct histogram_pool {
    const gb_bins *bins;
    uint32_t capacity;
    uint32_t used;      /* Slots from here on have not been taken since the last reset. */
    uint32_t *returned; /* Those before it that are free. */
    uint32_t returned_count;
    /* [slot][bin of every tile]. The forms are apart, so that one that is not used takes no pages.
     */
    wide_bin *wide_cells;
    narrow_bin *narrow_cells;
    bool *wide; /* [slot][tile] */
} histogram_pool;

#define pool_create PER_ISA(pool_create)
#define pool_destroy PER_ISA(pool_destroy)

/* Returns false if memory ran out, and is to be destroyed all the same. */
bool pool_create(histogram_pool *pool, const gb_bins *bins, uint32_t capacity);
void pool_destroy(histogram_pool *pool);

static inline size_t pool_slot_bytes(const gb_bins *bins) {
    return bins->tile_starts[bins->tiles] * (sizeof(wide_bin) + sizeof(narrow_bin));
}

static inline void pool_reset(histogram_pool *pool) {
    pool->used = pool->returned_count = 0;
}

/* NO_SLOT if the pool is full. */
static inline uint32_t pool_take(histogram_pool *pool) {
    if (pool->returned_count > 0) return pool->returned[--pool->returned_count];
    return pool->used < pool->capacity ? pool->used++ : NO_SLOT;
}

static inline void pool_return(histogram_pool *pool, uint32_t slot) {
    if (slot != NO_SLOT) pool->returned[pool->returned_count++] = slot;
}

static inline bool *pool_form(const histogram_pool *pool, uint32_t slot, uint32_t tile) {
    return &pool->wide[(size_t)slot * pool->bins->tiles + tile];
}

static inline tile_cells pool_tile(const histogram_pool *pool, uint32_t slot, uint32_t tile) {
    const uint64_t *const starts = pool->bins->tile_starts;
    const size_t first = slot * starts[pool->bins->tiles] + starts[tile];
    const bool wide = *pool_form(pool, slot, tile);
    return (tile_cells){wide ? (void *)(pool->wide_cells + first) : pool->narrow_cells + first,
                        tile_bins(pool->bins, tile), wide};
}

#endif
