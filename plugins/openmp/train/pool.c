#include "train/pool.h"

#include "gb_host_memory.h"

bool pool_create(histogram_pool *pool, const gb_bins *bins, uint32_t capacity) {
    const size_t slot_bins = bins->tile_starts[bins->tiles];
    *pool = (histogram_pool){
        .bins = bins,
        .capacity = capacity,
        .returned = gb_plugin_host->allocate(capacity, sizeof *pool->returned),
        .wide_cells = gb_plugin_host->allocate(capacity, slot_bins * sizeof(wide_bin)),
        .narrow_cells = gb_plugin_host->allocate(capacity, slot_bins * sizeof(narrow_bin)),
        .wide = gb_plugin_host->allocate((size_t)capacity * bins->tiles, sizeof *pool->wide),
    };
    return pool->returned && pool->wide_cells && pool->narrow_cells && pool->wide;
}

void pool_destroy(histogram_pool *pool) {
    gb_plugin_host->release(pool->returned);
    gb_plugin_host->release(pool->wide_cells);
    gb_plugin_host->release(pool->narrow_cells);
    gb_plugin_host->release(pool->wide);
}
