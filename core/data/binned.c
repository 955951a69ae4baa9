#include "data/binned.h"

#include "base/memory.h"
#include "data/window.h"
#include "gb_route.h"

enum { CELLS_A_BATCH = 1 << 22 };

static gb_status create(gb_binned *self, const gb_backend *backend, gb_error *error) {
    self->backend = backend;
    GB_TRY(gb_backend_open(backend, &self->device, error));
    return backend->table->histogram->create_bins(self->device, &self->job, &self->bins, error);
}

static gb_status feed(const gb_binned *self, int64_t first_row, const gb_matrix *batch,
                      gb_error *error) {
    return self->backend->table->histogram->bin(self->device, self->bins, (uint32_t)first_row,
                                                batch, self->job.threads, error);
}

static gb_status feed_sparse(const gb_binned *self, uint32_t first_row, const gb_matrix *matrix,
                             gb_error *error) {
    uint32_t *const places = gb_allocate((size_t)matrix->columns, sizeof *places);
    if (!places) return GB_OUT_OF_MEMORY(error);
    uint32_t width = 0;
    for (uint32_t feature = 0; feature < matrix->columns; feature++)
        places[feature] = gb_is_listed(self->job.listing, feature) ? GB_NO_PLACE : width++;

    gb_window window;
    gb_status status = gb_window_open(&window, matrix, places, width, 0, self->job.threads, error);
    while (status == GB_OK && gb_window_next(&window))
        status = feed(self, first_row + window.first_row, &window.batch, error);
    gb_window_close(&window);
    gb_release(places);
    return status;
}

gb_status gb_binned_begin(gb_binned *binned, const gb_backend *backend, const gb_survey *survey,
                          uint32_t rows, int32_t threads, gb_error *error) {
    const gb_plugin *const table = backend->table;
    if (table->bin_layouts & GB_BINS_LISTED)
        GB_TRY(gb_lister_create(survey, gb_listed_share(survey, table), threads, &binned->lister,
                                error));
    binned->job = (gb_bins_job){sizeof binned->job, threads, GB_MAX(rows, 1), &survey->cuts,
                                gb_lister_listing(binned->lister)};
    GB_TRY(create(binned, backend, error));
    if (rows > 0) return GB_OK;
    gb_matrix blank = gb_matrix_dense(NULL, GB_FLOAT32, 1, survey->cuts.features);
    blank.row_starts = (const int64_t[2]){0};
    return gb_binned_add(binned, &blank, 0, error);
}

gb_status gb_binned_add(gb_binned *binned, const gb_matrix *matrix, uint32_t first_row,
                        gb_error *error) {
    binned->is_resident = matrix->space != GB_SPACE_HOST;
    if (binned->is_resident)
        return binned->backend->table->resident->bin(binned->device, binned->bins, first_row,
                                                     matrix, error);
    if (binned->lister) GB_TRY(gb_lister_add(binned->lister, matrix, first_row, error));
    if (gb_dense_count(&binned->job) == 0) return GB_OK;
    return matrix->row_starts ? feed_sparse(binned, first_row, matrix, error)
                              : feed(binned, first_row, matrix, error);
}

gb_status gb_binned_finish(gb_binned *binned, gb_error *error) {
    const gb_plugin *const table = binned->backend->table;
    if (binned->lister && !binned->is_resident) GB_TRY(gb_lister_finish(binned->lister, error));
    if (binned->job.listing) GB_TRY(table->histogram->list(binned->device, binned->bins, error));
    return table->device->synchronize(binned->device, error);
}

/* Cuts of the same counts under which the value n falls in bin n. */
static gb_status make_numbering(gb_cuts *numbering, const gb_cuts *cuts, gb_error *error) {
    double *const values = gb_allocate(cuts->starts[cuts->features], sizeof *values);
    if (!values) return GB_OUT_OF_MEMORY(error);
    for (uint32_t feature = 0; feature < cuts->features; feature++)
        for (uint64_t i = cuts->starts[feature]; i < cuts->starts[feature + 1]; i++)
            values[i] = (double)(i - cuts->starts[feature] + 1);
    *numbering = *cuts;
    numbering->values = values;
    numbering->missing = 0;
    return GB_OK;
}

typedef struct relay {
    const gb_binned *source;
    gb_device *reader;
    uint32_t width, batch_rows;
    uint32_t *numbers;
    float *values;
} relay;

static gb_status relay_rows(const gb_binned *self, const relay *from, gb_error *error) {
    const gb_histogram_slots *const reader = from->source->backend->table->histogram;
    for (uint32_t first = 0; first < self->job.rows; first += from->batch_rows) {
        const uint32_t count = GB_MIN(from->batch_rows, self->job.rows - first);
        GB_TRY(reader->read_bins(from->reader, from->source->bins, first, count, from->numbers,
                                 error));
        for (size_t i = 0; i < (size_t)count * from->width; i++)
            from->values[i] = (float)from->numbers[i];
        const gb_matrix batch = gb_matrix_dense(from->values, GB_FLOAT32, count, from->width);
        GB_TRY(feed(self, first, &batch, error));
    }
    return GB_OK;
}

static gb_status copy_dense(const gb_binned *self, const gb_binned *source, gb_error *error) {
    relay from = {.source = source, .width = gb_dense_count(&self->job)};
    if (from.width == 0) return GB_OK;
    GB_TRY(gb_backend_open(source->backend, &from.reader, error));
    from.batch_rows = GB_MIN(GB_DIVIDE_UP(CELLS_A_BATCH, from.width), self->job.rows);
    from.numbers = gb_allocate((size_t)from.batch_rows * from.width, sizeof *from.numbers);
    from.values = gb_allocate((size_t)from.batch_rows * from.width, sizeof *from.values);
    const gb_status status =
        from.numbers && from.values ? relay_rows(self, &from, error) : GB_OUT_OF_MEMORY(error);
    gb_release(from.numbers);
    gb_release(from.values);
    source->backend->table->device->close(from.reader);
    return status;
}

gb_status gb_binned_copy(gb_binned *binned, const gb_backend *backend, const gb_binned *source,
                         int32_t threads, gb_error *error) {
    if (gb_backend_is_inherited(source->backend))
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the dataset is on %s, which a forked process cannot reach; make it again",
                       source->backend->name);
    if (source->is_resident)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "a dataset was made from device memory on %s, and cannot move to %s",
                       source->backend->name, backend->name);
    GB_TRY(make_numbering(&binned->numbering, source->job.cuts, error));
    binned->job = source->job;
    binned->job.threads = threads;
    binned->job.cuts = &binned->numbering;
    GB_TRY(create(binned, backend, error));
    GB_TRY(copy_dense(binned, source, error));
    return gb_binned_finish(binned, error);
}

void gb_binned_clear(gb_binned *binned) {
    if (binned->device && !gb_backend_is_inherited(binned->backend)) {
        const gb_plugin *const table = binned->backend->table;
        if (binned->bins) table->histogram->destroy_bins(binned->device, binned->bins);
        table->device->close(binned->device);
    }
    gb_lister_destroy(binned->lister);
    gb_release((void *)binned->numbering.values);
    *binned = (gb_binned){0};
}
