#include "data/rows.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/columns.h"

/* A window has enough cells to repay a call on a backend, and enough rows for every thread. */
enum { WINDOW_CELLS = 1 << 20, ROWS_A_THREAD = 2048, MOST_WINDOW_CELLS = 1 << 24 };

static gb_status check_width(uint32_t width, const char *noun, gb_error *error) {
    if (width <= GB_MOST_OUTPUTS) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "a row has %u %s; the limit is %d", width, noun,
                   GB_MOST_OUTPUTS);
}

static gb_status accept_rows(gb_rows *rows, const gb_batch *batch, const float *float_labels,
                             gb_error *error) {
    *rows = (gb_rows){
        .labels = batch->labels,
        .weights = batch->weights,
        .offsets = batch->offsets,
        .upper_bounds = batch->upper_bounds,
        .float_labels = float_labels,
        .groups = batch->groups,
        .targets = batch->labels || float_labels ? GB_MAX(batch->targets, 1) : 0,
        .offset_columns = batch->offsets ? GB_MAX(batch->offset_columns, 1) : 0,
    };
    GB_TRY(gb_columns_accept(&rows->matrix, batch->matrix, error));
    if (rows->matrix.rows > 0 && rows->targets == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table needs labels");
    GB_TRY(check_width(rows->targets, "labels", error));
    return check_width(rows->offset_columns, "offsets", error);
}

gb_status gb_rows_accept(gb_rows *rows, const gb_batch *batch, gb_error *error) {
    return accept_rows(rows, batch, NULL, error);
}

gb_status gb_source_accept(gb_dataset_source *source, gb_rows *rows, const gb_dataset_source *given,
                           gb_error *error) {
    *source = (gb_dataset_source){.size = sizeof *source};
    GB_TRY(gb_sized_accept(source, given, "gb_dataset_source", error));
    const gb_batch whole = {sizeof whole,    source->matrix,  source->labels,
                            source->weights, source->offsets, source->upper_bounds,
                            source->groups,  source->targets, source->offset_columns};
    if (source->labels && source->float_labels)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "give `labels` or `float_labels`, not both");
    if (!source->batches) return accept_rows(rows, &whole, source->float_labels, error);
    if (whole.matrix || whole.labels || whole.weights || whole.offsets || whole.upper_bounds ||
        whole.groups || source->float_labels)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "with batches, the matrix and all that is known of its rows come from those");
    return GB_OK;
}

/* Makes what is known of the rows begin `count` rows later. */
static void pass_over(gb_rows *rows, int64_t count) {
    rows->first += (uint32_t)count;
    if (rows->labels) rows->labels += count * rows->targets;
    if (rows->float_labels) rows->float_labels += count * rows->targets;
    if (rows->weights) rows->weights += count;
    if (rows->offsets) rows->offsets += count * rows->offset_columns;
    if (rows->upper_bounds) rows->upper_bounds += count;
    if (rows->groups) rows->groups += count;
}

gb_status gb_rows_visit(const gb_rows *rows, int32_t threads, gb_rows_task *task, void *context,
                        gb_error *error) {
    const gb_matrix *const source = &rows->matrix;
    if (source->rows == 0) return GB_OK;
    if (!source->read) return task(context, rows, error);

    const int64_t enough = GB_MAX(WINDOW_CELLS / source->columns, (int64_t)ROWS_A_THREAD * threads);
    const int64_t most = GB_MIN(enough, MOST_WINDOW_CELLS / source->columns + 1);
    gb_rows window = *rows;
    window.matrix = gb_columns_make_batch(source, GB_MIN(most, source->rows));
    gb_status status = window.matrix.values ? GB_OK : GB_OUT_OF_MEMORY(error);
    for (int64_t row = 0; status == GB_OK && row < source->rows; row += most) {
        window.matrix.rows = GB_MIN(most, source->rows - row);
        gb_columns_read(source, row, &window.matrix, threads);
        status = task(context, &window, error);
        pass_over(&window, window.matrix.rows);
    }
    gb_release((void *)window.matrix.values);
    return status;
}
