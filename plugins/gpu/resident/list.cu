/* Making a table's listing on the device. Each batch of rows leaves a heap of the entries that are
 * not in their feature's usual bin. After the last, they are dealt to their features and sorted. */
#include "resident/entries.h"
#include "resident/sort.h"
#include "train/bins.h"

struct heaped_entry {
    uint32_t feature, row, cell;
};

struct heap {
    heaped_entry *entries; /* On the device. */
    uint64_t count;
    heap *next;
};

struct gpu_lister {
    heap *heaps;
    uint32_t *counts;       /* [feature], on the device. */
    uint64_t *heaped;       /* Of this batch, on the device. */
    uint64_t *keys, *spare; /* Likewise: each entry's row, and below that its cell. */
    gb_listing listing;     /* The host's side of the result, which has no entries. */
};

/* ---- Heaping -------------------------------------------------------------------------------- */

struct heap_arguments {
    gpu_table table;
    gb_matrix matrix;
    double marker;
    uint32_t first_row;
    /* The listed features for which an entry that a sparse matrix leaves out is unusual. */
    const uint32_t *visited;
    uint32_t visited_count;
    uint32_t *counts;
    uint64_t *heaped;
    heaped_entry *entries; /* NULL while they are only counted. */
};

GB_INLINE uint32_t bin_of(const gb_cuts &cuts, uint32_t feature, double value) {
    return gb_bin_find(cuts.values + cuts.starts[feature], gb_bin_count(&cuts, feature) - 2, value);
}

GPU_INLINE void offer(const heap_arguments &job, uint32_t feature, int64_t row, double value) {
    const gpu_column column = job.table.columns[job.table.places[feature]];
    const uint32_t bin = bin_of(job.table.cuts, feature, value);
    if (bin == column.usual_bin) return;
    const uint64_t place = gpu_atomic_add(job.heaped, 1);
    if (!job.entries) return;
    job.entries[place] = {feature, job.first_row + (uint32_t)row, column.first_cell + bin};
    gpu_atomic_add(&job.counts[feature], 1);
}

GPU_KERNEL(GPU_WALKERS) void heap_entries(const heap_arguments job) {
    const gb_matrix &matrix = job.matrix;
    for (int64_t row = gpu_first_row(); row < matrix.rows; row += gpu_row_step()) {
        const gpu_span span = gpu_entries_of(matrix, row);
        for (int64_t entry = span.first + gpu_lane(); entry < span.end; entry += GPU_WAVE) {
            const uint32_t feature = gpu_column_of(matrix, entry);
            if (job.table.places[feature] >= job.table.dense)
                offer(job, feature, row, gpu_value_of(matrix, row, entry, job.marker));
        }
        for (uint32_t index = gpu_lane(); index < job.visited_count; index += GPU_WAVE)
            if (gb_stored_find(&matrix, row, job.visited[index]) < 0)
                offer(job, job.visited[index], row, gb_absent_value(job.marker));
    }
}

static gb_status find_visited(gpu_queue queue, const gb_bins *bins, heap_arguments *job,
                              gb_error *error) {
    const gb_cuts &cuts = *bins->cuts;
    uint32_t *const visited = (uint32_t *)gb_plugin_host->allocate(cuts.features, sizeof *visited);
    if (!visited) return GB_OUT_OF_MEMORY(error);
    for (uint32_t feature = 0; feature < cuts.features; feature++) {
        const uint32_t usual = bins->listing->usual_bins[feature];
        if (usual != GB_DENSE && usual != bin_of(cuts, feature, gb_absent_value(job->marker)))
            visited[job->visited_count++] = feature;
    }
    const gb_status status = gpu_allocate_copy(queue, visited, job->visited_count * sizeof *visited,
                                               &job->visited, error);
    gb_plugin_host->release(visited);
    return status;
}

static gb_status walk(gpu_queue queue, const heap_arguments &job, gb_error *error) {
    GB_TRY(gpu_clear(queue, job.heaped, sizeof *job.heaped, error));
    return gpu_launch(queue, heap_entries, gpu_walking_shape(job.matrix.rows), job, error);
}

static gb_status add_heap(gpu_queue queue, gpu_lister *self, heap_arguments job, gb_error *error) {
    heap *const made = (heap *)gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    made->next = self->heaps;
    self->heaps = made;
    GB_TRY(walk(queue, job, error));
    GB_TRY(gpu_download(queue, &made->count, job.heaped, sizeof made->count, error));
    GB_TRY(gpu_allocate(queue, made->count * sizeof *made->entries, &made->entries, error));
    job.entries = made->entries;
    GB_TRY(walk(queue, job, error));
    return gpu_wait(queue, error);
}

static void drop_heaps(gpu_queue queue, gpu_lister *self) {
    while (self->heaps) {
        heap *const dropped = self->heaps;
        self->heaps = dropped->next;
        gpu_release(queue, dropped->entries);
        gb_plugin_host->release(dropped);
    }
}

/* ---- Ordering ------------------------------------------------------------------------------- */

struct order_arguments {
    gb_listing listing;
    uint32_t features;
    uint32_t *counts;
    uint64_t *keys, *spare;
    heap dealt;
};

GPU_KERNEL(GPU_WALKERS) void deal_entries(const order_arguments job) {
    for (uint64_t index = gpu_block() * GPU_WALKERS + gpu_thread(); index < job.dealt.count;
         index += gpu_blocks() * GPU_WALKERS) {
        const heaped_entry entry = job.dealt.entries[index];
        const uint32_t place = gpu_atomic_add(&job.counts[entry.feature], 1);
        job.keys[job.listing.starts[entry.feature] + place] =
            (uint64_t)entry.row << 32 | entry.cell;
    }
}

GPU_KERNEL_AT(GPU_SORTERS, 2) void sort_entries(const order_arguments job) {
    for (uint32_t feature = gpu_block(); feature < job.features; feature += gpu_blocks()) {
        const uint64_t first = job.listing.starts[feature];
        const uint32_t count = job.counts[feature];
        const uint64_t *const keys = gpu_sort(job.keys + first, job.spare + first, count, 32);
        for (uint32_t index = gpu_thread(); index < count; index += GPU_SORTERS) {
            ((uint32_t *)job.listing.rows)[first + index] = (uint32_t)(keys[index] >> 32);
            ((uint32_t *)job.listing.bins)[first + index] = (uint32_t)keys[index];
        }
    }
}

/* Leaves the counts at zero, to serve as cursors. */
static gb_status find_starts(gpu_queue queue, gpu_lister *self, size_t features, gb_error *error) {
    uint64_t *const starts = (uint64_t *)gb_plugin_host->allocate(features + 1, sizeof *starts);
    uint32_t *const counts = (uint32_t *)gb_plugin_host->allocate(features, sizeof *counts);
    self->listing.starts = starts;
    const size_t bytes = features * sizeof *counts;
    const gb_status status = starts && counts
                                 ? gpu_download(queue, counts, self->counts, bytes, error)
                                 : GB_OUT_OF_MEMORY(error);
    for (size_t feature = 0; status == GB_OK && feature < features; feature++)
        starts[feature + 1] = starts[feature] + counts[feature];
    gb_plugin_host->release(counts);
    return status == GB_OK ? gpu_clear(queue, self->counts, bytes, error) : status;
}

static gb_status order(gpu_queue queue, gb_bins *bins, gb_error *error) {
    gpu_lister *const self = bins->lister;
    gb_listing *const result = &bins->table.listing;
    const uint32_t features = bins->cuts->features;
    GB_TRY(find_starts(queue, self, features, error));
    const uint64_t entries = self->listing.starts[features];
    GB_TRY(gpu_allocate_copy(queue, self->listing.starts, (features + 1) * sizeof(uint64_t),
                             &result->starts, error));
    GB_TRY(gpu_allocate(queue, entries * sizeof *self->keys, &self->keys, error));
    for (const heap *dealt = self->heaps; dealt; dealt = dealt->next) {
        const order_arguments job = {*result, features, self->counts, self->keys, NULL, *dealt};
        GB_TRY(gpu_launch(queue, deal_entries, gpu_walking_shape(dealt->count / GPU_WALKERS), job,
                          error));
    }
    drop_heaps(queue, self);

    GB_TRY(gpu_allocate(queue, entries * sizeof *self->spare, &self->spare, error));
    GB_TRY(gpu_allocate(queue, entries * sizeof(uint32_t), &result->rows, error));
    GB_TRY(gpu_allocate(queue, entries * sizeof(uint32_t), &result->bins, error));
    const order_arguments job = {*result, features, self->counts, self->keys, self->spare};
    GB_TRY(gpu_launch(queue, sort_entries, gpu_sorting_shape(features), job, error));
    bins->listing = &self->listing;
    return gpu_wait(queue, error);
}

/* ---- The lister ----------------------------------------------------------------------------- */

static gb_status begin(gpu_queue queue, gb_bins *bins, gb_error *error) {
    gpu_lister *const self = bins->lister = (gpu_lister *)gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->listing = {sizeof self->listing, bins->listing->usual_bins};
    GB_TRY(gpu_allocate(queue, sizeof *self->heaped, &self->heaped, error));
    return gpu_allocate_zeros(queue, bins->cuts->features * sizeof *self->counts, &self->counts,
                              error);
}

static void clear_device(gpu_queue queue, gpu_lister *self) {
    drop_heaps(queue, self);
    void *const arrays[] = {self->counts, self->heaped, self->keys, self->spare};
    for (void *const array : arrays)
        gpu_release(queue, array);
    *self = {NULL, NULL, NULL, NULL, NULL, self->listing};
}

gb_status gpu_lister_add(gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                         gb_error *error) {
    const gpu_queue queue = gpu_queue_of(matrix);
    if (!bins->lister) GB_TRY(begin(queue, bins, error));
    heap_arguments job = {bins->table, *matrix,
                          gb_missing_marker(bins->cuts->missing, matrix->type), first_row};
    job.counts = bins->lister->counts;
    job.heaped = bins->lister->heaped;
    if (matrix->row_starts) GB_TRY(find_visited(queue, bins, &job, error));
    const gb_status status = add_heap(queue, bins->lister, job, error);
    gpu_release(queue, (void *)job.visited);
    return status;
}

gb_status gpu_lister_finish(gpu_queue queue, gb_bins *bins, gb_error *error) {
    const gb_status status = order(queue, bins, error);
    clear_device(queue, bins->lister);
    return status;
}

void gpu_lister_destroy(gpu_queue queue, gpu_lister *lister) {
    if (!lister) return;
    clear_device(queue, lister);
    gb_plugin_host->release((void *)lister->listing.starts);
    gb_plugin_host->release(lister);
}
