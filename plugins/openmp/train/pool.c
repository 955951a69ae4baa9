#include "train/pool.h"

#include "gb_host_memory.h"

bool pool_create(histogram_pool *pool, const gb_bins *bins, uint32_t capacity) {
    *pool = (histogram_pool){
        .bins = bins,
        .capacity = capacity,
        .returned = gb_plugin_host->allocate(capacity, sizeof *pool->returned),
        .cells = gb_plugin_host->allocate(capacity, pool_slot_bytes(bins)),
        .wide = gb_plugin_host->allocate((size_t)capacity * bins->tiles, sizeof *pool->wide),
    };
    return pool->returned && pool->cells && pool->wide;
}

void pool_destroy(histogram_pool *pool) {
    gb_plugin_host->release(pool->returned);
    gb_plugin_host->release(pool->cells);
    gb_plugin_host->release(pool->wide);
}
