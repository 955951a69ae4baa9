#include "data/binned.h"

#include "base/memory.h"
#include "gb_support.h"

enum { CELLS_A_BATCH = 1 << 22 };

static gb_status create(gb_binned *binned, const gb_backend *backend, const gb_cuts *cuts,
                        uint32_t rows, gb_error *error) {
    binned->backend = backend;
    GB_TRY(gb_backend_open(backend, &binned->device, error));
    return backend->table->histogram->create_bins(binned->device, cuts, rows, &binned->bins, error);
}

gb_status gb_binned_make(gb_binned *binned, const gb_backend *backend, const gb_cuts *cuts,
                         const gb_matrix *matrix, int32_t threads, gb_error *error) {
    GB_TRY(create(binned, backend, cuts, (uint32_t)matrix->rows, error));
    GB_TRY(backend->table->histogram->bin(binned->device, binned->bins, 0, matrix, threads, error));
    return backend->table->device->synchronize(binned->device, error);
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
    uint32_t batch_rows;
    uint32_t *numbers;
    float *values;
} relay;

static gb_status relay_rows(gb_binned *binned, const relay *from, uint32_t rows, int32_t threads,
                            gb_error *error) {
    const gb_plugin *const reader = from->source->backend->table;
    const gb_plugin *const writer = binned->backend->table;
    const uint32_t features = binned->numbering.features;
    for (uint32_t first = 0; first < rows; first += from->batch_rows) {
        const uint32_t count = GB_MIN(from->batch_rows, rows - first);
        GB_TRY(reader->histogram->read_bins(from->reader, from->source->bins, first, count,
                                            from->numbers, error));
        for (size_t i = 0; i < (size_t)count * features; i++)
            from->values[i] = (float)from->numbers[i];
        const gb_matrix batch = gb_matrix_dense(from->values, GB_FLOAT32, count, features);
        GB_TRY(writer->histogram->bin(binned->device, binned->bins, first, &batch, threads, error));
    }
    return writer->device->synchronize(binned->device, error);
}

gb_status gb_binned_copy(gb_binned *binned, const gb_backend *backend, const gb_cuts *cuts,
                         const gb_binned *source, uint32_t rows, int32_t threads, gb_error *error) {
    if (gb_backend_is_inherited(source->backend))
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the dataset is on %s, which a forked process cannot reach; make it again",
                       source->backend->name);
    GB_TRY(make_numbering(&binned->numbering, cuts, error));
    GB_TRY(create(binned, backend, &binned->numbering, rows, error));

    relay from = {.source = source};
    GB_TRY(gb_backend_open(source->backend, &from.reader, error));
    from.batch_rows = GB_MIN(GB_DIVIDE_UP(CELLS_A_BATCH, cuts->features), rows);
    from.numbers = gb_allocate((size_t)from.batch_rows * cuts->features, sizeof *from.numbers);
    from.values = gb_allocate((size_t)from.batch_rows * cuts->features, sizeof *from.values);
    const gb_status status = from.numbers && from.values
                                 ? relay_rows(binned, &from, rows, threads, error)
                                 : GB_OUT_OF_MEMORY(error);
    gb_release(from.numbers);
    gb_release(from.values);
    source->backend->table->device->close(from.reader);
    return status;
}

void gb_binned_clear(gb_binned *binned) {
    if (binned->device && !gb_backend_is_inherited(binned->backend)) {
        const gb_plugin *const table = binned->backend->table;
        if (binned->bins) table->histogram->destroy_bins(binned->device, binned->bins);
        table->device->close(binned->device);
    }
    gb_release((void *)binned->numbering.values);
    *binned = (gb_binned){0};
}
