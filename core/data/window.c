#include "data/window.h"

#include "base/memory.h"
#include "data/columns.h"
#include "data/matrix.h"
#include "gb_backends.h"

enum { BATCH_CELLS = 1 << 22, FEWEST_ROWS = 512, MOST_CELLS = 1 << 26, TASK_ROWS = 64 };

static gb_matrix make_batch(const gb_matrix *source, uint32_t width, int32_t threads) {
    if (source->read) return gb_columns_make_batch(source, gb_columns_batch_rows(source, threads));
    const int64_t for_threads = GB_MIN((int64_t)FEWEST_ROWS * threads, MOST_CELLS / width + 1);
    const int64_t rows = GB_MIN(GB_MAX(BATCH_CELLS / width, for_threads), source->rows);
    const void *const values = gb_allocate((size_t)rows * width, gb_type_size(source->type));
    return gb_matrix_dense(values, source->type, rows, width);
}

gb_status gb_window_open(gb_window *window, const gb_matrix *source, const uint32_t *places,
                         uint32_t width, double absent, int32_t threads, gb_error *error) {
    const gb_matrix batch = make_batch(source, width, threads);
    *window = (gb_window){
        .batch = batch,
        .source = source,
        .places = places,
        .absent = absent,
        .most_rows = batch.rows,
        .threads = threads,
    };
    window->batch.rows = 0;
    if (!batch.values) return GB_OUT_OF_MEMORY(error);
    for (int64_t cell = 0; absent != 0 && !source->read && cell < batch.rows * width; cell++)
        gb_store_at(&batch, cell, absent);
    return GB_OK;
}

/* Writes a row's stored entries to a row of the batch, or erases them from it. */
static void paint(const gb_window *self, int64_t row, int64_t batch_row, bool erase) {
    const gb_matrix *const sparse = self->source;
    for (int64_t entry = sparse->row_starts[row]; entry < sparse->row_starts[row + 1]; entry++) {
        const uint32_t column = (uint32_t)sparse->indices[entry];
        const uint32_t place = self->places ? self->places[column] : column;
        if (place == GB_NO_PLACE) continue;
        gb_store_at(&self->batch, batch_row * self->batch.columns + place,
                    erase ? self->absent : gb_stored_at(sparse, entry, NAN));
    }
}

static void repaint(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const gb_window *const self = context;
    for (int64_t i = index * TASK_ROWS; i < GB_MIN((index + 1) * TASK_ROWS, self->batch.rows);
         i++) {
        if (self->first_row > 0) paint(self, self->first_row - self->most_rows + i, i, true);
        paint(self, self->first_row + i, i, false);
    }
}

bool gb_window_next(gb_window *window) {
    window->first_row += window->batch.rows;
    window->batch.rows = GB_MIN(window->most_rows, window->source->rows - window->first_row);
    const int64_t tasks = GB_DIVIDE_UP(window->batch.rows, TASK_ROWS);
    if (window->source->read)
        gb_columns_read(window->source, window->first_row, &window->batch, window->threads);
    else
        gb_parallel_for(window->threads, tasks, repaint, window);
    return window->batch.rows > 0;
}

void gb_window_close(gb_window *window) {
    gb_release((void *)window->batch.values);
    *window = (gb_window){0};
}
