#include "data/sample.h"

#include "base/memory.h"
#include "base/sort.h"
#include "data/matrix.h"
#include "gb_random.h"

enum { ROWS_AHEAD = 16 };

/* A row is in the sample by a hash of its number, so the choice does not depend on how the table is
 * laid out, or divided into batches. */
static bool draw_rows(gb_sample *self, const double *weights, uint32_t wanted) {
    const uint32_t rows = (uint32_t)self->matrix->rows;
    uint32_t eligible = weights ? 0 : rows;
    for (uint32_t row = 0; weights && row < rows; row++)
        eligible += weights[row] > 0;
    const uint64_t bar = eligible > wanted ? UINT64_MAX / eligible * wanted : UINT64_MAX;

    for (uint32_t row = 0; row < rows; row++) {
        if (gb_random(0, row) > bar || (weights && weights[row] == 0)) continue;
        if (!gb_reserve(&self->rows, &self->room, self->count + 1, sizeof row)) return false;
        self->rows[self->count++] = row;
    }
    return true;
}

/* A counting sort, in which each column's start serves as its cursor and so ends as the next's. */
static bool turn_to_columns(gb_sample *self) {
    const gb_matrix *const matrix = self->matrix;
    const int64_t *const row_starts = matrix->row_starts;
    self->starts = gb_allocate((size_t)matrix->columns + 2, sizeof *self->starts);
    if (!self->starts) return false;
    for (const uint32_t *row = self->rows; row < self->rows + self->count; row++)
        for (int64_t entry = row_starts[*row]; entry < row_starts[*row + 1]; entry++)
            self->starts[matrix->indices[entry] + 2]++;
    for (int64_t column = 0; column < matrix->columns; column++)
        self->starts[column + 2] += self->starts[column + 1];

    self->values = gb_allocate(self->starts[matrix->columns + 1], gb_type_size(matrix->type));
    if (!self->values) return false;
    for (const uint32_t *row = self->rows; row < self->rows + self->count; row++)
        for (int64_t entry = row_starts[*row]; entry < row_starts[*row + 1]; entry++) {
            const uint64_t place = self->starts[matrix->indices[entry] + 1]++;
            if (matrix->type == GB_FLOAT32)
                ((float *)self->values)[place] = ((const float *)matrix->values)[entry];
            else
                ((double *)self->values)[place] = ((const double *)matrix->values)[entry];
        }
    return true;
}

bool gb_sample_draw(gb_sample *sample, const gb_matrix *matrix, const double *weights,
                    double missing, uint32_t wanted) {
    *sample = (gb_sample){.matrix = matrix, .marker = gb_missing_marker(missing, matrix->type)};
    return draw_rows(sample, weights, wanted) && (!matrix->row_starts || turn_to_columns(sample));
}

void gb_sample_clear(gb_sample *sample) {
    gb_release(sample->rows);
    gb_release(sample->starts);
    gb_release(sample->values);
    *sample = (gb_sample){0};
}

uint32_t gb_sample_most_keys(const gb_sample *sample, uint32_t column) {
    if (!sample->starts) return sample->count;
    return (uint32_t)(sample->starts[column + 1] - sample->starts[column]);
}

static void note(gb_column_sample *column, double value) {
    column->keys[column->count] = gb_sort_key(value);
    column->count += value < 0 || value > 0;
    column->zeros += value == 0;
}

static void read_dense(const gb_sample *self, int64_t first, uint32_t count,
                       gb_column_sample *columns) {
    const gb_matrix matrix = *self->matrix;
    const int64_t item = (int64_t)gb_type_size(matrix.type);
    for (uint32_t i = 0; i < self->count; i++) {
        const int64_t ahead = self->rows[GB_MIN(i + ROWS_AHEAD, self->count - 1)];
        const int64_t place = ahead * matrix.row_stride + first * matrix.column_stride;
        __builtin_prefetch((const char *)matrix.values + place * item);
        for (uint32_t j = 0; j < count; j++)
            note(&columns[j], gb_matrix_at(&matrix, self->rows[i], first + j, self->marker));
    }
}

static void read_sparse(const gb_sample *self, uint32_t index, gb_column_sample *column) {
    const gb_matrix turned = {.values = self->values, .type = self->matrix->type};
    for (uint64_t entry = self->starts[index]; entry < self->starts[index + 1]; entry++)
        note(column, gb_stored_at(&turned, (int64_t)entry, self->marker));
    if (gb_absent_value(self->marker) == 0)
        column->zeros += self->count - gb_sample_most_keys(self, index);
}

void gb_sample_read(const gb_sample *sample, uint32_t first, uint32_t count,
                    gb_column_sample *columns) {
    if (!sample->starts) read_dense(sample, first, count, columns);
    for (uint32_t j = 0; j < count; j++) {
        if (sample->starts) read_sparse(sample, first + j, &columns[j]);
        columns[j].missing = sample->count - columns[j].count - columns[j].zeros;
    }
}
