/* Finding the first row of a matrix that is wrong. */
#include "resident/entries.h"
#include "resident/sums.h"

struct check_arguments {
    gb_matrix matrix;
    const uint32_t *categories; /* NULL to check the structure. */
    double marker;
    uint64_t *findings; /* [block]: how far from the end its first wrong row is, or zero. */
};

/* As far as this lane's entries go. */
GPU_INLINE bool row_is_right(const check_arguments &job, int64_t row) {
    if (!job.categories) return gb_row_is_sound(&job.matrix, row, gpu_lane(), GPU_WAVE);
    const gpu_span span = gpu_entries_of(job.matrix, row);
    bool right = true;
    for (int64_t entry = span.first + gpu_lane(); entry < span.end; entry += GPU_WAVE) {
        const uint32_t count = job.categories[gpu_column_of(job.matrix, entry)];
        if (count > 0)
            right &= gb_is_category(gpu_value_of(job.matrix, row, entry, job.marker), count);
    }
    return right;
}

GPU_KERNEL(GPU_WALKERS) void check_rows(const check_arguments job) {
    int64_t row = gpu_first_row();
    while (row < job.matrix.rows && row_is_right(job, row))
        row += gpu_row_step();
    const gpu_greatest found =
        gpu_block_total(gpu_greatest{(uint64_t)GB_MAX(job.matrix.rows - row, 0)});
    if (gpu_thread() == 0) job.findings[gpu_block()] = found.value;
}

static gb_status find_row(gpu_queue queue, check_arguments *job, int64_t *row, gb_error *error) {
    constexpr int64_t rows_a_wave = 32; /* Fewer blocks have fewer findings to send. */
    vendor_shape shape = gpu_walking_shape(job->matrix.rows / rows_a_wave);
    shape.shared_bytes = GPU_SUM_BYTES;
    uint64_t findings[GPU_MOST_WALKING_BLOCKS], farthest = 0;
    const size_t bytes = shape.blocks * sizeof *findings;
    GB_TRY(gpu_allocate(queue, bytes, &job->findings, error));
    GB_TRY(gpu_launch(queue, check_rows, shape, *job, error));
    GB_TRY(gpu_download(queue, findings, job->findings, bytes, error));
    for (uint32_t block = 0; block < shape.blocks; block++)
        farthest = GB_MAX(findings[block], farthest);
    *row = farthest > 0 ? job->matrix.rows - (int64_t)farthest : -1;
    return GB_OK;
}

gb_status gpu_check_rows(gb_device *, const gb_matrix *matrix, const uint32_t *categories,
                         double missing, int64_t *row, gb_error *error) {
    const gpu_queue queue = gpu_queue_of(matrix);
    check_arguments job = {*matrix, NULL, gb_missing_marker(missing, matrix->type)};
    if (categories)
        GB_TRY(gpu_allocate_copy(queue, categories, matrix->columns * sizeof *categories,
                                 &job.categories, error));
    const gb_status status = find_row(queue, &job, row, error);
    gpu_release(queue, (void *)job.categories);
    gpu_release(queue, job.findings);
    return status;
}
