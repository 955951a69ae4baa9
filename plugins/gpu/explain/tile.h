/* A thread's place when each block works on a part of one tile, with a row to a thread. */
#ifndef GPU_EXPLAIN_TILE_H
#define GPU_EXPLAIN_TILE_H

#include "explain/method.h"
#include "runtime/kernel.h"

enum { THREADS = SHAP_TILE_ROWS };

static inline vendor_shape tile_shape(const shap_job &job, size_t shared_bytes) {
    return {job.tiles * job.parts, THREADS, (uint32_t)shared_bytes, false};
}

/* It may be past the end of the chunk. */
GPU_INLINE size_t tile_row(const shap_job &job) {
    return (size_t)(gpu_block() / job.parts) * THREADS + gpu_thread();
}

/* This block's share of some items. */
GPU_INLINE gb_ranks tile_part(const shap_job &job, gb_ranks items) {
    const uint64_t part = gpu_block() % job.parts, count = items.end - items.first;
    return {items.first + (uint32_t)(count * part / job.parts),
            items.first + (uint32_t)(count * (part + 1) / job.parts)};
}

/* For tile_goes_left. */
GPU_INLINE const uint32_t *tile_lefts(const shap_job &job) {
    const size_t tile = gpu_block() / job.parts;
    return (const uint32_t *)(job.lefts + tile * job.tables.test_count) + gpu_thread() / 32;
}

GPU_INLINE bool tile_goes_left(const uint32_t *lefts, uint32_t test) {
    return lefts[(size_t)test * SHAP_TILE_WORDS] >> gpu_thread() % 32 & 1;
}

/* GB_LIGHT or GB_HEAVY. */
GPU_INLINE uint32_t side_taken(const gb_shap_split *split, bool left) {
    return left == !!(split->flags & GB_SHAP_LIGHT_RIGHT);
}

/* `amount` has been multiplied by the job's scale. */
GPU_INLINE void total_add(uint64_t *total, float amount) {
    gpu_atomic_add(total, (uint64_t)(int64_t)amount);
}

#endif
