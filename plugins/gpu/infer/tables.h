/* The copies of a forest's tables that a predictor or an explainer keeps on its device. */
#ifndef GPU_INFER_TABLES_H
#define GPU_INFER_TABLES_H

#include "gb_plan.h"
#include "runtime/queue.h"

#include <assert.h>

/* After a failure, further copies are skipped, so that a caller checks `status` once. */
struct device_tables {
    const gb_device *device;
    void *copies[20];
    uint32_t count;
    gb_status status;
};

template <typename Item>
static const Item *tables_copy(device_tables *tables, const Item *items, size_t count,
                               gb_error *error) {
    assert(tables->count < GB_COUNT_OF(tables->copies));
    if (tables->status != GB_OK || count == 0) return NULL;
    void **const copy = &tables->copies[tables->count++];
    tables->status =
        gpu_allocate_copy(tables->device->queue, items, count * sizeof *items, copy, error);
    return (const Item *)*copy;
}

/* A plan with no more than gb_plan_ranks needs. */
static inline gb_plan tables_copy_order(device_tables *tables, const gb_forest *forest,
                                        const gb_plan *plan, gb_error *error) {
    gb_plan copy = {};
    copy.order = tables_copy(tables, plan->order, forest->tree_count, error);
    copy.output_starts = tables_copy(tables, plan->output_starts, forest->outputs + 1, error);
    return copy;
}

static inline void tables_release(const device_tables *tables) {
    for (uint32_t index = 0; index < tables->count; index++)
        gpu_release(tables->device->queue, tables->copies[index]);
}

#endif
