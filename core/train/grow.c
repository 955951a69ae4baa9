#include "train/grow.h"

#include "base/limits.h"
#include "gb_support.h"

/* To this depth a tree is queued whole, as if it were full. Beyond it, waiting to learn how many
 * nodes are open costs less than providing for all that might be. */
enum { BLIND_DEPTH = 10 };

static const uint64_t host_pool_bytes = (uint64_t)600 << 20, device_pool_bytes = (uint64_t)2 << 30;

/* Every leaf has a row. */
static uint32_t most_nodes(uint32_t rows, uint32_t depth) {
    const uint32_t leaves = depth < 31 ? GB_MIN((uint32_t)1 << depth, rows) : rows;
    return 2 * leaves - 1;
}

gb_status gb_growing_open(gb_growing *growing, gb_device *device, const gb_dataset *dataset,
                          const gb_binned *binned, const gb_params *params, gb_harvest *harvest,
                          gb_error *error) {
    *growing = (gb_growing){
        .table = binned->backend->table,
        .rows = dataset->labels.rows,
        .max_depth = params->max_depth > 0 ? (uint32_t)params->max_depth : GB_MOST_DEPTH,
    };
    const gb_grower_job job = {
        .size = sizeof job,
        .threads = gb_threads_resolve((int32_t)params->threads),
        .bins = binned->bins,
        .rules = &params->rules,
        .most_nodes = most_nodes(growing->rows, growing->max_depth),
        .pool_bytes = growing->table->space == GB_SPACE_HOST ? host_pool_bytes : device_pool_bytes,
        .sink = gb_harvest_take,
        .sink_context = harvest,
    };
    return growing->table->histogram->create_grower(device, &job, &growing->grower, error);
}

gb_status gb_growing_tree(gb_growing *growing, const gb_tree_job *job, gb_error *error) {
    const gb_histogram_slots *const histogram = growing->table->histogram;
    const gb_split_slots *const split = growing->table->split;
    GB_TRY(histogram->start(growing->grower, job, error));
    for (gb_step step = {.size = sizeof step, .most_open = 1}; !step.last; step.depth++) {
        if (step.depth > BLIND_DEPTH) {
            gb_growth growth = {.size = sizeof growth};
            GB_TRY(split->read(growing->grower, &growth, error));
            if (growth.open == 0) break;
            step.most_open = growth.open;
        }
        step.last = step.depth + 1 == growing->max_depth;
        GB_TRY(histogram->build(growing->grower, &step, error));
        GB_TRY(split->find(growing->grower, &step, error));
        GB_TRY(histogram->partition(growing->grower, &step, error));
        step.most_open = GB_MIN(2 * step.most_open, growing->rows);
    }
    return split->finish(growing->grower, error);
}

gb_status gb_growing_flush(gb_growing *growing, gb_error *error) {
    return growing->table->split->flush(growing->grower, error);
}

void gb_growing_close(gb_growing *growing) {
    if (growing->grower) growing->table->histogram->destroy_grower(growing->grower);
    *growing = (gb_growing){0};
}
