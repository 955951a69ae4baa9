#include "data/sample_columns.h"

#include "base/memory.h"
#include "base/sort.h"
#include "data/matrix.h"

enum { ROWS_AHEAD = 16, RUN_ROWS = 1024, WIDEST_GAP = 32 };

/* The row of its matrix that a part drew as its number `index`. */
static int64_t row_of(const gb_sample_columns *self, const gb_sample_part *part, uint32_t index) {
    return self->sample->is_in_place ? part->numbers[index] : index;
}

/* Counts each column's entries, or else writes them at the cursors. */
GB_INLINE void turn_part(const gb_sample_columns *self, const gb_sample_part *part, bool writes,
                         uint64_t *cursors) {
    const gb_matrix *const matrix = &part->matrix;
    const double marker = gb_missing_marker(self->missing, matrix->type);
    for (uint32_t i = 0; matrix->row_starts && i < part->count; i++) {
        const int64_t row = row_of(self, part, i);
        for (int64_t entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1];
             entry++) {
            const int64_t place = (int64_t)cursors[matrix->indices[entry]]++;
            if (writes) gb_store_at(&self->stored, place, gb_stored_at(matrix, entry, marker));
        }
    }
}

/* A counting sort, in which each column's start serves as its cursor and so ends as the next's. */
static bool turn_to_columns(gb_sample_columns *self, size_t features) {
    const gb_sample *const sample = self->sample;
    self->starts = gb_allocate(features + 2, sizeof *self->starts);
    if (!self->starts) return false;
    for (size_t i = 0; i < sample->count; i++)
        turn_part(self, &sample->parts[i], false, self->starts + 2);
    for (size_t column = 0; column < features; column++)
        self->starts[column + 2] += self->starts[column + 1];

    self->stored.values = gb_allocate(self->starts[features + 1], gb_type_size(self->stored.type));
    if (!self->stored.values) return false;
    for (size_t i = 0; i < sample->count; i++)
        turn_part(self, &sample->parts[i], true, self->starts + 1);
    return true;
}

bool gb_sample_columns_open(gb_sample_columns *columns, const gb_sample *sample, uint32_t features,
                            double missing) {
    *columns = (gb_sample_columns){sample, missing, .stored.type = GB_FLOAT32};
    for (size_t i = 0; i < sample->count; i++) {
        const gb_sample_part *const part = &sample->parts[i];
        if (!part->matrix.row_starts) continue;
        columns->sparse_rows += part->count;
        if (part->matrix.type == GB_FLOAT64) columns->stored.type = GB_FLOAT64;
    }
    return columns->sparse_rows == 0 || turn_to_columns(columns, features);
}

void gb_sample_columns_close(gb_sample_columns *columns) {
    gb_release(columns->starts);
    gb_release((void *)columns->stored.values);
    *columns = (gb_sample_columns){0};
}

static uint32_t stored_count(const gb_sample_columns *self, uint32_t column) {
    return self->starts ? (uint32_t)(self->starts[column + 1] - self->starts[column]) : 0;
}

uint32_t gb_sample_columns_most_keys(const gb_sample_columns *columns, uint32_t column) {
    return columns->sample->rows - columns->sparse_rows + stored_count(columns, column);
}

static void note(gb_column_sample *column, double value) {
    column->keys[column->count] = gb_sort_key(value);
    column->count += value < 0 || value > 0;
    column->zeros += value == 0;
}

static void read_dense(const gb_sample_columns *self, const gb_sample_part *part, int64_t first,
                       uint32_t count, gb_column_sample *samples) {
    const gb_matrix matrix = part->matrix;
    const int64_t item = (int64_t)gb_type_size(matrix.type);
    const double marker = gb_missing_marker(self->missing, matrix.type);
    for (uint32_t i = 0; i < part->count; i++) {
        const int64_t row = row_of(self, part, i);
        const int64_t ahead = row_of(self, part, GB_MIN(i + ROWS_AHEAD, part->count - 1));
        const int64_t place = ahead * matrix.row_stride + first * matrix.column_stride;
        __builtin_prefetch((const char *)matrix.values + place * item);
        for (uint32_t j = 0; j < count; j++)
            note(&samples[j], gb_matrix_at(&matrix, row, first + j, marker));
    }
}

/* Rows that lie close together are asked for as one run. */
static void read_separate(const gb_sample_columns *self, const gb_sample_part *part, int64_t column,
                          gb_column_sample *sample) {
    const gb_matrix *const matrix = &part->matrix;
    const double marker = gb_missing_marker(self->missing, matrix->type);
    const uint32_t *const rows = part->numbers;
    union {
        float narrow[RUN_ROWS];
        double wide[RUN_ROWS];
    } values;
    const gb_matrix run = {.values = &values, .type = matrix->type};
    for (uint32_t first = 0, end = 1; first < part->count; first = end++) {
        while (end < part->count && rows[end] - rows[first] < RUN_ROWS &&
               rows[end] - rows[end - 1] <= WIDEST_GAP)
            end++;
        matrix->read(matrix->context, column, rows[first], rows[end - 1] - rows[first] + 1,
                     &values);
        for (uint32_t i = first; i < end; i++)
            note(sample, gb_stored_at(&run, rows[i] - rows[first], marker));
    }
}

static void read_sparse(const gb_sample_columns *self, uint32_t column, gb_column_sample *sample) {
    for (uint64_t entry = self->starts[column]; entry < self->starts[column + 1]; entry++)
        note(sample, gb_stored_at(&self->stored, (int64_t)entry, NAN));
    if (gb_absent_value(gb_missing_marker(self->missing, self->stored.type)) == 0)
        sample->zeros += self->sparse_rows - stored_count(self, column);
}

void gb_sample_columns_read(const gb_sample_columns *columns, uint32_t first, uint32_t count,
                            gb_column_sample *samples) {
    const gb_sample *const sample = columns->sample;
    for (size_t i = 0; columns->sparse_rows < sample->rows && i < sample->count; i++) {
        const gb_sample_part *const part = &sample->parts[i];
        for (uint32_t j = 0; part->matrix.read && j < count; j++)
            read_separate(columns, part, first + j, &samples[j]);
        if (!part->matrix.read && !part->matrix.row_starts)
            read_dense(columns, part, first, count, samples);
    }
    for (uint32_t j = 0; j < count; j++) {
        if (columns->starts) read_sparse(columns, first + j, &samples[j]);
        samples[j].missing = sample->rows - samples[j].count - samples[j].zeros;
    }
}
