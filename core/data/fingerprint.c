#include "data/fingerprint.h"

#include "data/matrix.h"
#include "gb_backends.h"
#include "gb_random.h"

#include <stdatomic.h>

enum { TASK_ROWS = 256 };

typedef struct hashing {
    const gb_rows *rows;
    _Atomic uint64_t total;
} hashing;

/* A zero adds nothing, so that a sparse matrix need not store it. */
static uint64_t term_of(double value, int64_t column) {
    return value == 0 ? 0 : gb_random(gb_double_bits(value), (uint64_t)column);
}

static uint64_t extend(uint64_t hash, const double *values, int64_t row, uint32_t width) {
    for (uint32_t i = 0; values && i < width; i++)
        hash = gb_random(hash, gb_double_bits(values[row * width + i]));
    return hash;
}

static uint64_t hash_row(const gb_rows *rows, int64_t row, uint64_t terms) {
    uint64_t hash = gb_random(terms, rows->first + (uint64_t)row);
    hash = extend(hash, rows->labels, row, rows->targets);
    hash = extend(hash, rows->weights, row, 1);
    hash = extend(hash, rows->offsets, row, rows->offset_columns);
    hash = extend(hash, rows->upper_bounds, row, 1);
    return rows->groups ? gb_random(hash, (uint64_t)rows->groups[row]) : hash;
}

static void hash_rows(void *context, int64_t index, int32_t worker) {
    (void)worker;
    hashing *const self = context;
    const gb_matrix matrix = self->rows->matrix;
    const int64_t first = index * TASK_ROWS, count = GB_MIN(TASK_ROWS, matrix.rows - first);
    uint64_t terms[TASK_ROWS] = {0};
    for (int64_t column = 0; !matrix.row_starts && column < matrix.columns; column++)
        for (int64_t i = 0; i < count; i++)
            terms[i] += term_of(gb_matrix_at(&matrix, first + i, column, NAN), column);
    for (int64_t i = 0; matrix.row_starts && i < count; i++)
        for (int64_t entry = matrix.row_starts[first + i]; entry < matrix.row_starts[first + i + 1];
             entry++)
            terms[i] += term_of(gb_stored_at(&matrix, entry, NAN), matrix.indices[entry]);

    uint64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        total += hash_row(self->rows, first + i, terms[i]);
    self->total += total;
}

uint64_t gb_fingerprint(const gb_rows *rows, int32_t threads) {
    hashing self = {rows, 0};
    gb_parallel_for(threads, GB_DIVIDE_UP(rows->matrix.rows, TASK_ROWS), hash_rows, &self);
    return self.total;
}
