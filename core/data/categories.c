#include "data/categories.h"

#include "data/matrix.h"
#include "gb_backends.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { TASK_ROWS = 1024 };

typedef struct checker {
    const gb_matrix *matrix;
    const gb_levels *levels;
    double marker;
    _Atomic int64_t first_bad; /* A cell, counted row by row. */
} checker;

static void check_value(checker *self, int64_t row, int64_t column, double value) {
    if (gb_is_category(value, self->levels[column].count)) return;
    const int64_t cell = row * self->matrix->columns + column;
    int64_t seen = self->first_bad;
    while (cell < seen && !atomic_compare_exchange_weak(&self->first_bad, &seen, cell)) {
    }
}

static void check_rows(void *context, int64_t index, int32_t worker) {
    (void)worker;
    checker *const self = context;
    const gb_matrix *const matrix = self->matrix;
    const int64_t first = index * TASK_ROWS, end = GB_MIN(first + TASK_ROWS, matrix->rows);
    for (int64_t column = 0; !matrix->row_starts && column < matrix->columns; column++)
        for (int64_t row = first; self->levels[column].count > 0 && row < end; row++)
            check_value(self, row, column, gb_matrix_at(matrix, row, column, self->marker));
    for (int64_t row = first; matrix->row_starts && row < end; row++)
        for (int64_t entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
            if (self->levels[matrix->indices[entry]].count > 0)
                check_value(self, row, matrix->indices[entry],
                            gb_stored_at(matrix, entry, self->marker));
}

gb_status gb_categories_check(const gb_rows *rows, const gb_levels *levels, double missing,
                              int32_t threads, gb_error *error) {
    if (!levels) return GB_OK;
    const gb_matrix *const matrix = &rows->matrix;
    checker self = {matrix, levels, gb_missing_marker(missing, matrix->type), INT64_MAX};
    gb_parallel_for(threads, GB_DIVIDE_UP(matrix->rows, TASK_ROWS), check_rows, &self);
    if (self.first_bad == INT64_MAX) return GB_OK;

    const int64_t row = self.first_bad / matrix->columns, column = self.first_bad % matrix->columns;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "row %" PRId64 " of column %" PRId64
                   " (counting from 1) is %g, but that column's "
                   "categories are the whole numbers below %u",
                   rows->first + row + 1, column + 1, gb_entry_at(matrix, row, column, NAN),
                   levels[column].count);
}
