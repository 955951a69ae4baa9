/* Working memory that tasks borrow, so that repeated calls neither allocate nor take a lock. */
#ifndef GB_OPENMP_INFER_SCRATCH_H
#define GB_OPENMP_INFER_SCRATCH_H

#include "gb_host_memory.h"

#include <stdatomic.h>

enum { SCRATCH_SHELVES = 256 };

/* Blocks of one size. Each worker looks on its own shelf first, for a block that is in its cache.
 */
typedef struct scratch_pool {
    size_t bytes;
    _Atomic(void *) shelves[SCRATCH_SHELVES];
} scratch_pool;

/* A block that is zeroed or as it was given back; NULL if memory ran out. */
static inline void *scratch_take(scratch_pool *pool, int32_t worker) {
    for (int32_t step = 0; step < SCRATCH_SHELVES; step++) {
        _Atomic(void *) *const shelf = &pool->shelves[(worker + step) % SCRATCH_SHELVES];
        void *const block = atomic_load(shelf) ? atomic_exchange(shelf, NULL) : NULL;
        if (block) return block;
    }
    return gb_plugin_host->allocate(pool->bytes, 1);
}

static inline void scratch_give(scratch_pool *pool, int32_t worker, void *block) {
    for (int32_t step = 0; block && step < SCRATCH_SHELVES; step++)
        block = atomic_exchange(&pool->shelves[(worker + step) % SCRATCH_SHELVES], block);
    gb_plugin_host->release(block);
}

static inline void scratch_empty(scratch_pool *pool) {
    for (int32_t shelf = 0; shelf < SCRATCH_SHELVES; shelf++)
        gb_plugin_host->release(atomic_exchange(&pool->shelves[shelf], NULL));
}

#endif
