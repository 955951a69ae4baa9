#include "data/window.h"

#include "base/memory.h"
#include "data/matrix.h"
#include "gb_backends.h"

enum { BATCH_CELLS = 1 << 22, FEWEST_ROWS = 512, MOST_CELLS = 1 << 26, TASK_ROWS = 64 };

static void put(const gb_matrix *batch, int64_t cell, double value) {
    if (batch->type == GB_FLOAT32)
        ((float *)batch->values)[cell] = (float)value;
    else
        ((double *)batch->values)[cell] = value;
}

gb_status gb_window_open(gb_window *window, const gb_matrix *sparse, const uint32_t *places,
                         uint32_t width, double absent, int32_t threads, gb_error *error) {
    const int64_t for_threads = GB_MIN((int64_t)FEWEST_ROWS * threads, MOST_CELLS / width + 1);
    const int64_t rows = GB_MIN(GB_MAX(BATCH_CELLS / width, for_threads), sparse->rows);
    const void *const values = gb_allocate((size_t)rows * width, gb_type_size(sparse->type));
    *window = (gb_window){
        .batch = gb_matrix_dense(values, sparse->type, 0, width),
        .sparse = sparse,
        .places = places,
        .absent = absent,
        .most_rows = rows,
        .threads = threads,
    };
    if (!values) return GB_OUT_OF_MEMORY(error);
    for (int64_t cell = 0; absent != 0 && cell < rows * width; cell++)
        put(&window->batch, cell, absent);
    return GB_OK;
}

/* Writes a row's stored entries to a row of the batch, or erases them from it. */
static void paint(const gb_window *self, int64_t row, int64_t batch_row, bool erase) {
    const gb_matrix *const sparse = self->sparse;
    for (int64_t entry = sparse->row_starts[row]; entry < sparse->row_starts[row + 1]; entry++) {
        const uint32_t column = (uint32_t)sparse->indices[entry];
        const uint32_t place = self->places ? self->places[column] : column;
        if (place == GB_NO_PLACE) continue;
        put(&self->batch, batch_row * self->batch.columns + place,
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
    window->batch.rows = GB_MIN(window->most_rows, window->sparse->rows - window->first_row);
    gb_parallel_for(window->threads, GB_DIVIDE_UP(window->batch.rows, TASK_ROWS), repaint, window);
    return window->batch.rows > 0;
}

void gb_window_close(gb_window *window) {
    gb_release((void *)window->batch.values);
    *window = (gb_window){0};
}
