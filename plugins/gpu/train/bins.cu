#include "train/bins.h"

#include "gb_route.h"
#include "runtime/kernel.h"
#include "runtime/pipeline.h"

constexpr uint32_t THREADS = 256, WORD_FEATURES = sizeof(uint32_t),
                   TILE_WORDS = GPU_TILE / WORD_FEATURES;

struct bin_arguments {
    gpu_table table;
    gb_matrix matrix;
    uint32_t first_row;
    double marker;
};

/* A thread bins four features of a row. A wave takes the same four, and so searches the same cuts.
 * This is many times faster than the bus that brings the values. */
GPU_KERNEL(THREADS) void bin_values(const bin_arguments job) {
    const gpu_table &table = job.table;
    const uint32_t words = table.tiles * TILE_WORDS, word = gpu_block() % words;
    const uint32_t place = gpu_block() / words * THREADS + gpu_thread();
    if (place >= job.matrix.rows) return;

    const size_t row = (size_t)job.first_row + place;
    uint32_t packed = 0;
    GPU_UNROLL
    for (uint32_t byte = 0; byte < WORD_FEATURES; byte++) {
        const uint32_t feature = word * WORD_FEATURES + byte;
        if (feature >= table.cuts.features) break;
        const uint32_t bin = gb_bin_find(table.cuts.values + table.cuts.starts[feature],
                                         gb_bin_count(&table.cuts, feature) - 2,
                                         gb_matrix_at(&job.matrix, place, feature, job.marker));
        table.by_column[(size_t)feature * table.rows + row] = (uint8_t)bin;
        packed |= bin << 8 * byte;
    }
    ((uint32_t *)table.by_row)[row * words + word] = packed;
}

static gb_status bin_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    bin_arguments job = *(const bin_arguments *)context;
    job.matrix = chunk->matrix;
    job.first_row += (uint32_t)chunk->first_row;
    const uint32_t row_blocks = (uint32_t)GB_DIVIDE_UP(job.matrix.rows, THREADS);
    const vendor_shape shape = {row_blocks * job.table.tiles * TILE_WORDS, THREADS, 0, false};
    return gpu_launch(chunk->queue, bin_values, shape, job, error);
}

gb_status gpu_bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                  int32_t threads, gb_error *error) {
    bin_arguments job = {
        bins->table, {}, first_row, gb_missing_marker(bins->cuts->missing, matrix->type)};
    gpu_pipeline pipeline = {};
    pipeline.matrix = matrix;
    pipeline.threads = threads;
    pipeline.task = bin_chunk;
    pipeline.context = &job;
    return gpu_pipeline_run(device, &pipeline, error);
}

static void measure_tiles(const gb_cuts *cuts, uint32_t tiles, uint32_t *first_lines) {
    for (uint32_t feature = 0; feature < cuts->features; feature++) {
        uint32_t *const lines = &first_lines[feature / GPU_TILE + 1];
        *lines = GB_MAX(*lines, gb_bin_count(cuts, feature));
    }
    for (uint32_t tile = 0; tile < tiles; tile++)
        first_lines[tile + 1] += first_lines[tile];
}

static gb_status fill_table(gpu_queue queue, gb_bins *bins, gb_error *error) {
    gpu_table *const table = &bins->table;
    const gb_cuts *const cuts = bins->cuts;
    const size_t rows = table->rows, features = cuts->features, tiles = table->tiles;

    bins->first_lines = (uint32_t *)gb_plugin_host->allocate(tiles + 1, sizeof(uint32_t));
    if (!bins->first_lines) return GB_OUT_OF_MEMORY(error);
    measure_tiles(cuts, table->tiles, bins->first_lines);

    GB_TRY(gpu_allocate(queue, rows * tiles * GPU_TILE, &table->by_row, error));
    GB_TRY(gpu_allocate(queue, rows * features, &table->by_column, error));
    GB_TRY(gpu_allocate_copy(queue, cuts->values, cuts->starts[features] * sizeof(double),
                             &table->cuts.values, error));
    GB_TRY(gpu_allocate_copy(queue, cuts->starts, (features + 1) * sizeof(uint64_t),
                             &table->cuts.starts, error));
    return gpu_allocate_copy(queue, bins->first_lines, (tiles + 1) * sizeof(uint32_t),
                             &table->first_lines, error);
}

gb_status gpu_create_bins(gb_device *device, const gb_bins_job *job, gb_bins **created,
                          gb_error *error) {
    gb_bins *const bins = (gb_bins *)gb_plugin_host->allocate(1, sizeof *bins);
    if (!bins) return GB_OUT_OF_MEMORY(error);
    bins->cuts = job->cuts;
    bins->table.rows = job->rows;
    bins->table.tiles = GB_DIVIDE_UP(job->cuts->features, GPU_TILE);
    bins->table.cuts.features = job->cuts->features;

    const gb_status status = fill_table(device->queue, bins, error);
    if (status == GB_OK) *created = bins;
    if (status != GB_OK) gpu_destroy_bins(device, bins);
    return status;
}

void gpu_destroy_bins(gb_device *device, gb_bins *bins) {
    const gpu_table *const table = &bins->table;
    const void *const arrays[] = {table->by_row, table->by_column, table->cuts.values,
                                  table->cuts.starts, table->first_lines};
    for (const void *const array : arrays)
        gpu_release(device->queue, (void *)array);
    gb_plugin_host->release(bins->first_lines);
    gb_plugin_host->release(bins);
}

gb_status gpu_read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                        uint32_t *numbers, gb_error *error) {
    const size_t features = bins->cuts->features, stride = (size_t)bins->table.tiles * GPU_TILE;
    uint8_t *const bytes = (uint8_t *)gb_plugin_host->allocate(rows, stride);
    if (!bytes) return GB_OUT_OF_MEMORY(error);
    const gb_status status = gpu_download(
        device->queue, bytes, bins->table.by_row + first_row * stride, rows * stride, error);
    for (size_t row = 0; status == GB_OK && row < rows; row++)
        for (size_t feature = 0; feature < features; feature++)
            numbers[row * features + feature] = bytes[row * stride + feature];
    gb_plugin_host->release(bytes);
    return status;
}
