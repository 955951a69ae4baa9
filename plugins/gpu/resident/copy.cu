/* Copies of a matrix in another form: a sparse one made dense, and some rows for the host. */
#include "resident/entries.h"
#include "runtime/pack.h"

GPU_INLINE void put(void *values, gb_type type, int64_t index, double value) {
    if (type == GB_FLOAT32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

/* ---- Spreading ------------------------------------------------------------------------------ */

struct spread_arguments {
    gb_matrix matrix;
    double absent;
    void *values;
};

GPU_KERNEL(GPU_WALKERS) void fill_cells(const spread_arguments job) {
    for (int64_t cell = gpu_block() * GPU_WALKERS + gpu_thread();
         cell < job.matrix.rows * job.matrix.columns; cell += gpu_blocks() * GPU_WALKERS)
        put(job.values, job.matrix.type, cell, job.absent);
}

GPU_KERNEL(GPU_WALKERS) void spread_entries(const spread_arguments job) {
    const gb_matrix &matrix = job.matrix;
    for (int64_t row = gpu_first_row(); row < matrix.rows; row += gpu_row_step()) {
        const gpu_span span = gpu_entries_of(matrix, row);
        for (int64_t entry = span.first + gpu_lane(); entry < span.end; entry += GPU_WAVE)
            put(job.values, matrix.type, row * matrix.columns + matrix.indices[entry],
                gb_stored_at(&matrix, entry, NAN));
    }
}

gb_status gpu_spread(gb_device *, const gb_matrix *matrix, double absent, gb_buffer *values,
                     gb_error *error) {
    const gpu_queue queue = gpu_queue_of(matrix);
    const spread_arguments job = {*matrix, absent, values};
    const uint64_t stretches = GB_DIVIDE_UP(matrix->rows * matrix->columns, GPU_WALKERS);
    GB_TRY(gpu_launch(queue, fill_cells, gpu_walking_shape(stretches), job, error));
    GB_TRY(gpu_launch(queue, spread_entries, gpu_walking_shape(matrix->rows), job, error));
    return gpu_wait(queue, error);
}

/* ---- Fetching ------------------------------------------------------------------------------- */

struct fetch_arguments {
    gb_matrix matrix;
    gb_selection selection;
    int64_t *starts; /* Of a sparse matrix's rows in the copy; at first, their lengths. */
    int32_t *indices;
    void *values;
};

GPU_KERNEL(GPU_WALKERS) void measure_rows(const fetch_arguments job) {
    for (int64_t place = gpu_first_row(); place < job.selection.count; place += gpu_row_step()) {
        const gpu_span span = gpu_entries_of(job.matrix, job.selection.rows[place]);
        if (gpu_lane() == 0) job.starts[place] = span.end - span.first;
    }
}

GPU_KERNEL(GPU_WALKERS) void copy_rows(const fetch_arguments job) {
    const gb_matrix &matrix = job.matrix;
    for (int64_t place = gpu_first_row(); place < job.selection.count; place += gpu_row_step()) {
        const int64_t row = job.selection.rows[place];
        const gpu_span span = gpu_entries_of(matrix, row);
        const int64_t shift = job.starts ? job.starts[place] - span.first : place * matrix.columns;
        for (int64_t entry = span.first + gpu_lane(); entry < span.end; entry += GPU_WAVE) {
            put(job.values, matrix.type, entry + shift, gpu_value_of(matrix, row, entry, NAN));
            if (job.indices) job.indices[entry + shift] = matrix.indices[entry];
        }
    }
}

static gb_status place_rows(gpu_queue queue, fetch_arguments *job, gb_matrix *copy,
                            gb_error *error) {
    const size_t rows = job->selection.count, bytes = rows * sizeof(int64_t);
    int64_t *const starts = (int64_t *)gb_plugin_host->allocate(rows + 1, sizeof *starts);
    copy->row_starts = starts;
    if (!starts) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_allocate(queue, bytes, &job->starts, error));
    GB_TRY(gpu_launch(queue, measure_rows, gpu_walking_shape(rows), *job, error));
    GB_TRY(gpu_download(queue, starts + 1, job->starts, bytes, error));
    for (size_t row = 0; row < rows; row++)
        starts[row + 1] += starts[row];
    GB_TRY(gpu_upload(queue, job->starts, starts, bytes, error));

    copy->indices = (int32_t *)gb_plugin_host->allocate(starts[rows], sizeof(int32_t));
    if (!copy->indices) return GB_OUT_OF_MEMORY(error);
    return gpu_allocate(queue, starts[rows] * sizeof(int32_t), &job->indices, error);
}

static gb_status fetch(gpu_queue queue, fetch_arguments *job, gb_matrix *copy, gb_error *error) {
    if (job->matrix.row_starts) GB_TRY(place_rows(queue, job, copy, error));
    const size_t entries =
        copy->row_starts ? copy->row_starts[copy->rows] : copy->rows * copy->columns;
    const size_t bytes = entries * gpu_value_bytes(copy);
    copy->values = gb_plugin_host->allocate(bytes, 1);
    if (!copy->values) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_allocate(queue, bytes, &job->values, error));
    GB_TRY(gpu_launch(queue, copy_rows, gpu_walking_shape(copy->rows), *job, error));
    if (job->indices)
        GB_TRY(gpu_download(queue, (void *)copy->indices, job->indices, entries * sizeof(int32_t),
                            error));
    return gpu_download(queue, (void *)copy->values, job->values, bytes, error);
}

gb_status gpu_fetch_rows(gb_device *, const gb_matrix *matrix, const gb_selection *selection,
                         gb_matrix *copy, gb_error *error) {
    const gpu_queue queue = gpu_queue_of(matrix);
    fetch_arguments job = {*matrix, *selection};
    GB_TRY(gpu_allocate_copy(queue, selection->rows, selection->count * sizeof(uint32_t),
                             &job.selection.rows, error));
    gb_matrix made = {sizeof made,     NULL, matrix->type, selection->count, matrix->columns,
                      matrix->columns, 1};
    const gb_status status = fetch(queue, &job, &made, error);
    const void *const on_device[] = {job.selection.rows, job.starts, job.indices, job.values};
    for (const void *const array : on_device)
        gpu_release(queue, (void *)array);

    if (status == GB_OK) {
        gb_sized_copy(copy, &made);
        return GB_OK;
    }
    const void *const on_host[] = {made.row_starts, made.indices, made.values};
    for (const void *const array : on_host)
        gb_plugin_host->release((void *)array);
    return status;
}
