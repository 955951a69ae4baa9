/* Binning the dense features. */
#include "train/bins.h"

#include "gb_sparse.h"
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

/* A thread bins four places of a row. A wave takes the same four, and so searches the same cuts.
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
        const uint32_t dense = word * WORD_FEATURES + byte;
        if (dense >= table.dense) break;
        const gpu_column column = table.columns[dense];
        const uint32_t given =
            job.matrix.columns == table.cuts.features ? column.feature : column.dense_rank;
        const uint32_t cuts = gb_bin_count(&table.cuts, column.feature) - 2 - column.passed_bins;
        const uint32_t bin =
            gb_bin_find(table.cuts.values + table.cuts.starts[column.feature] + column.passed_bins,
                        GB_MIN(cuts, (uint32_t)GPU_PIECE_TOP),
                        gb_entry_at(&job.matrix, place, given, job.marker));
        table.by_column[(size_t)dense * table.rows + row] = (uint8_t)bin;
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

/* Returns the end of what it wrote. */
static uint32_t *join_pieces(const gb_bins *bins, const uint8_t *row, uint32_t *numbers) {
    for (uint32_t place = 0; place < bins->table.dense; place++) {
        const gpu_column *const column = &bins->columns[place];
        if (column->passed_bins == 0)
            *numbers++ = row[place];
        else if (row[place] > 1)
            numbers[-1] = column->passed_bins + row[place];
    }
    return numbers;
}

gb_status gpu_read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                        uint32_t *numbers, gb_error *error) {
    const size_t stride = (size_t)bins->table.tiles * GPU_TILE;
    uint8_t *const bytes = (uint8_t *)gb_plugin_host->allocate(rows, stride);
    if (!bytes) return GB_OUT_OF_MEMORY(error);
    const gb_status status = gpu_download(
        device->queue, bytes, bins->table.by_row + first_row * stride, rows * stride, error);
    for (size_t row = 0; status == GB_OK && row < rows; row++)
        numbers = join_pieces(bins, bytes + row * stride, numbers);
    gb_plugin_host->release(bytes);
    return status;
}
