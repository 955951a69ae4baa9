/* A grower's memory, and the histogram group. */
#include "train/grower.h"

#include "gb_category.h"
#include "slots.h"

/* Room for the candidates of this many open nodes is made at once, and for more when needed. */
enum { USUAL_OPEN = 256 };

/* The build kernel has a block for each stripe and tile, and a processor runs one at a time. This
 * is the fewest stripes that keep the processors nine tenths busy, and as many more as are free. */
static uint32_t count_stripes(uint32_t tiles, uint32_t processors) {
    for (uint64_t places = processors;; places += processors) {
        const uint64_t stripes = places / tiles;
        if (10 * stripes * tiles >= 9 * places) return (uint32_t)stripes;
    }
}

static void measure(gb_grower *self, const gb_grower_job *job) {
    gpu_tree *const tree = &self->tree;
    tree->table = job->bins->table;
    tree->groups = job->shared ? 0 : GB_DIVIDE_UP(tree->table.dense, GPU_GROUP);
    tree->histogram_cells = gpu_histogram_cells(job->bins);
    tree->stripes = count_stripes(GB_MAX(tree->table.tiles, 1), self->processors);
    tree->shared = job->shared;
    self->first_row = job->first_row;
    tree->level_room = (uint32_t)gb_level_room(job->rules);
    tree->group_words = job->group_words;

    const gb_rules *const rules = &self->rules;
    self->marked =
        !job->shared && (job->traits || job->group_words > 0 || rules->colsample_bytree < 1 ||
                         rules->colsample_bylevel < 1 || rules->colsample_bynode < 1);
    self->chooses_nodes = job->chooses_nodes;
    self->most_nodes = job->most_nodes;
    self->most_open = job->most_nodes / 2 + 1;
    self->narrow = job->most_nodes <= UINT16_MAX + 1;

    /* A full tree keeps most at two levels above its leaves. */
    const uint64_t affordable =
        job->pool_bytes / (GB_MAX(tree->histogram_cells, 1) * sizeof(gpu_cell));
    const uint32_t useful = GB_MIN(job->chooses_nodes ? self->most_open : self->most_open / 4 + 1,
                                   tree->table.rows / GPU_LEAST_KEPT_ROWS);
    tree->pool_count = tree->shared ? 0 : (uint32_t)GB_MIN(affordable, useful);
}

gb_status gpu_enlarge(gpu_queue queue, void *array, size_t *count, size_t needed, size_t item_bytes,
                      gb_error *error) {
    if (needed <= *count) return GB_OK;
    void *old;
    memcpy(&old, array, sizeof old);
    gpu_release(queue, old);
    memset(array, 0, sizeof old);
    GB_TRY(gpu_allocate_zeros(queue, needed * item_bytes, array, error));
    *count = needed;
    return GB_OK;
}

gb_status gpu_reserve(gb_grower *self, uint32_t open, uint32_t scratch, gb_error *error) {
    gpu_tree *const tree = &self->tree;
    const struct {
        void *array;
        size_t bytes;
    } by_open[] = {
        {&tree->candidates, (tree->groups + tree->slots) * sizeof(gb_split)},
        {&tree->marks, self->marked ? tree->table.dense : 0},
        {&tree->exports, tree->export_width * sizeof(gpu_cell)},
        {&tree->slot_levels, (size_t)tree->slots * tree->level_room * sizeof(uint32_t)},
    };
    const size_t wanted = GB_MIN(open > self->open_room ? open + open / 2 : 0, self->most_open);
    for (size_t index = 0; index < GB_COUNT_OF(by_open); index++) {
        size_t room = self->open_room;
        if (by_open[index].bytes == 0) continue;
        GB_TRY(gpu_enlarge(self->queue, by_open[index].array, &room, wanted, by_open[index].bytes,
                           error));
    }
    self->open_room = GB_MAX(self->open_room, wanted);
    return gpu_enlarge(self->queue, &tree->scratch, &self->scratch_room, scratch,
                       tree->histogram_cells * sizeof(gpu_cell), error);
}

/* A smaller pool only makes training slower, so it gives way when memory is short. */
static gb_status allocate_pool(gpu_queue queue, gpu_tree *tree, gb_error *error) {
    for (; tree->pool_count > 0; tree->pool_count /= 2) {
        const size_t bytes = tree->pool_count * tree->histogram_cells * sizeof *tree->pool;
        const gb_status status = gpu_allocate(queue, bytes, &tree->pool, error);
        if (status != GB_ERROR_MEMORY) return status;
    }
    return GB_OK;
}

static gb_status allocate_options(gb_grower *self, const gb_grower_job *job, gb_error *error) {
    gpu_tree *const tree = &self->tree;
    const gpu_queue queue = self->queue;
    const size_t features = tree->table.cuts.features,
                 levels = (size_t)self->most_nodes * tree->level_room;
    self->copied_levels = gb_plugin_host->allocate(levels, sizeof *self->copied_levels);
    if (!self->copied_levels) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_allocate_copy(queue, &self->rules, sizeof self->rules, &tree->rules, error));
    if (levels > 0)
        GB_TRY(gpu_allocate_zeros(queue, levels * sizeof(uint32_t), &tree->levels, error));
    if (job->traits) GB_TRY(gpu_allocate_copy(queue, job->traits, features, &tree->traits, error));
    if (job->group_words > 0)
        GB_TRY(gpu_allocate_copy(queue, job->groups, features * job->group_words * sizeof(uint64_t),
                                 &tree->feature_groups, error));
    if (job->keeps_gradients)
        GB_TRY(gpu_allocate(queue, tree->table.rows * sizeof(gb_fixed), &self->own_derivatives,
                            error));
    if (job->chooses_nodes)
        GB_TRY(gpu_stage_take(queue.ordinal, self->most_nodes * sizeof(gpu_order), 0, &self->orders,
                              error));
    if (job->shared) GB_TRY(gpu_shared_create(self, job->traits, error));
    return gpu_aside_create(self, job->shared ? NULL : job->traits, error);
}

static gb_status allocate_arrays(gb_grower *self, gb_error *error) {
    gpu_tree *const tree = &self->tree;
    const gpu_queue queue = self->queue;
    const size_t rows = tree->table.rows, nodes = self->most_nodes, open = self->most_open;
    const size_t node_bytes = self->narrow ? sizeof(uint16_t) : sizeof(uint32_t);
    const size_t stripe_bytes = tree->stripes * sizeof(uint32_t);
    /* A tree that grows by levels does not search its last. */
    const uint32_t searched = self->chooses_nodes ? self->most_open : self->most_open / 2;
    self->parcel_bytes = GB_MIN(gpu_parcel_bytes(self, nodes), GPU_MOST_PARCEL_BYTES);

    self->copy = gb_plugin_host->allocate(nodes, sizeof *self->copy);
    if (!self->copy) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_stage_take(queue.ordinal, (GPU_RING_TREES + 1) * self->parcel_bytes, 0, &self->ring,
                          error));
    GB_TRY(gpu_allocate_zeros(queue, sizeof *tree->state, &tree->state, error));
    GB_TRY(gpu_allocate(queue, nodes * sizeof *tree->nodes, &tree->nodes, error));
    GB_TRY(gpu_allocate(queue, nodes * sizeof *tree->holdings, &tree->holdings, error));
    GB_TRY(gpu_allocate(queue, (self->chooses_nodes ? nodes : open) * sizeof *tree->forks,
                        &tree->forks, error));
    GB_TRY(gpu_allocate(queue, open * sizeof *tree->builds, &tree->builds, error));
    GB_TRY(gpu_allocate(queue, rows * node_bytes, &tree->row_nodes, error));
    GB_TRY(gpu_allocate(queue, rows * sizeof *tree->list, &tree->list, error));
    GB_TRY(gpu_allocate(queue, stripe_bytes, &tree->deferred, error));
    GB_TRY(gpu_allocate_zeros(queue, stripe_bytes * tree->table.tiles, &tree->spilled, error));
    GB_TRY(gpu_allocate_zeros(queue, stripe_bytes * tree->groups, &tree->readers, error));
    GB_TRY(gpu_reserve(self, USUAL_OPEN, gpu_scratch_for(self, searched), error));
    return allocate_pool(queue, tree, error);
}

static void destroy_grower(gb_grower *self) {
    const gpu_tree *const tree = &self->tree;
    void *const arrays[] = {
        tree->state,      tree->nodes,     tree->holdings, tree->forks,       tree->builds,
        tree->candidates, tree->row_nodes, tree->list,     tree->pool,        tree->scratch,
        tree->deferred,   tree->spilled,   tree->rules,    tree->traits,      tree->feature_groups,
        tree->marks,      tree->exports,   tree->levels,   tree->slot_levels, self->own_derivatives,
        tree->readers};
    for (size_t index = 0; index < GB_COUNT_OF(arrays); index++)
        gpu_release(self->queue, arrays[index]);
    for (size_t index = 0; index < GPU_RING_TREES; index++)
        gpu_event_destroy(self->queue, self->arrivals[index]);
    gpu_stage_return(self->ring); /* Releasing has waited for the kernels that write to it. */
    gpu_stage_return(self->orders);
    gpu_aside_destroy(self);
    gpu_shared_destroy(self);
    gb_plugin_host->release(self->copy);
    gb_plugin_host->release(self->copied_levels);
    gb_plugin_host->release(self);
}

static gb_status create_grower(gb_device *device, const gb_grower_job *job, gb_grower **grower,
                               gb_error *error) {
    gb_grower *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->queue = device->queue;
    self->processors = device->processors;
    self->bins = job->bins;
    self->rules.size = sizeof self->rules;
    gb_sized_copy(&self->rules, job->rules);
    self->sink = job->sink;
    self->sink_context = job->sink_context;
    measure(self, job);

    gb_status status = allocate_options(self, job, error);
    if (status == GB_OK) status = allocate_arrays(self, error);
    if (status == GB_OK) *grower = self;
    if (status != GB_OK) destroy_grower(self);
    return status;
}

const gb_histogram_slots *gpu_histogram_slots(void) {
    static const gb_histogram_slots slots = {
        .size = sizeof slots,
        .create_bins = gpu_create_bins,
        .destroy_bins = gpu_destroy_bins,
        .bin = gpu_bin,
        .list = gpu_list,
        .read_bins = gpu_read_bins,
        .create_grower = create_grower,
        .destroy_grower = destroy_grower,
        .start = gpu_start,
        .build = gpu_build_histograms,
        .partition = gpu_partition,
        .sum = gpu_sum_batch,
    };
    return &slots;
}
