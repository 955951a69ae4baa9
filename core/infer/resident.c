#include "infer/resident.h"

#include "data/matrix.h"

/* Enough rows of most tables to fill a device, in 256 or 512 MB. */
enum { WINDOW_CELLS = 1 << 26 };

/* Memory of the call's own, since other threads may be using its engine's device. */
typedef struct workspace {
    const gb_plugin *table;
    gb_device *device;
    gb_buffer *buffer;
} workspace;

/* After a failure too, it is to be closed. */
static gb_status open_workspace(workspace *self, const gb_call *call, size_t bytes,
                                gb_error *error) {
    *self = (workspace){call->backend->table};
    GB_TRY(gb_backend_open(call->backend, &self->device, error));
    GB_TRY(self->table->memory->allocate(self->device, bytes, &self->buffer, error));
    return self->table->device->synchronize(self->device, error);
}

static void close_workspace(const workspace *self) {
    if (self->buffer) self->table->memory->release(self->device, self->buffer);
    if (self->device) self->table->device->close(self->device);
}

static gb_status slide(const workspace *own, const gb_matrix *sparse, int64_t most_rows,
                       double absent, gb_batch_task *task, void *context, gb_error *error) {
    GB_TRY(gb_matrix_check_resident(sparse, own->table, own->device, error));
    gb_matrix part = *sparse;
    gb_matrix window = gb_matrix_dense(own->buffer, sparse->type, 0, sparse->columns);
    window.space = sparse->space;
    window.ordinal = sparse->ordinal;
    window.stream = sparse->stream;
    for (int64_t first = 0; first < sparse->rows; first += most_rows) {
        part.row_starts = sparse->row_starts + first;
        part.rows = window.rows = GB_MIN(most_rows, sparse->rows - first);
        GB_TRY(own->table->resident->spread(own->device, &part, absent, own->buffer, error));
        GB_TRY(task(context, &window, first, error));
    }
    return GB_OK;
}

gb_status gb_call_each_window(const gb_call *call, double absent, gb_batch_task *task,
                              void *context, gb_error *error) {
    const gb_matrix *const sparse = &call->matrix;
    const int64_t rows = GB_MIN(GB_DIVIDE_UP(WINDOW_CELLS, sparse->columns), sparse->rows);
    workspace own;
    gb_status status = open_workspace(
        &own, call, (size_t)(rows * sparse->columns) * gb_type_size(sparse->type), error);
    if (status == GB_OK) status = slide(&own, sparse, rows, absent, task, context, error);
    close_workspace(&own);
    return status;
}

static gb_status run_and_download(gb_call *call, double *margins, gb_error *error) {
    const size_t bytes = (size_t)call->matrix.rows * call->results * sizeof *margins;
    workspace own;
    gb_status status = open_workspace(&own, call, bytes, error);
    if (status == GB_OK) status = gb_call_run(call, own.buffer, error);
    if (status == GB_OK)
        status = own.table->memory->download(own.device, own.buffer, 0, margins, bytes, 1, error);
    close_workspace(&own);
    return status;
}

gb_status gb_margins_on_host(const gb_model *model, const gb_matrix *matrix,
                             const gb_run_options *options, double *margins, gb_error *error) {
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, margins, error));
    if (call.matrix.space == GB_SPACE_HOST || call.matrix.rows == 0)
        return gb_call_run(&call, margins, error);
    call.needs_residence = true;
    GB_TRY(gb_call_start(&call, error));
    return run_and_download(&call, margins, error);
}
