#include "data/parcel.h"

#include "base/memory.h"
#include "data/matrix.h"

#include <stdlib.h>

/* Arrays are placed one after another. Without a block to place them in, they are only measured. */
typedef struct layout {
    const char *block;
    size_t bytes;
} layout;

static const void *place(layout *self, bool is_present, size_t count, size_t item_size) {
    if (!is_present) return NULL;
    const size_t start = self->bytes;
    self->bytes += GB_ROUND_UP(count * item_size, sizeof(uint64_t));
    return self->block ? self->block + start : NULL;
}

static gb_rows lay_out(layout *self, const gb_parcel *parcel) {
    const size_t count = parcel->rows;
    const size_t cells = parcel->is_sparse ? parcel->entries : count * parcel->columns;
    place(self, true, 1, sizeof *parcel);
    gb_rows rows = {.targets = parcel->targets, .offset_columns = parcel->offset_columns};
    rows.matrix = gb_matrix_dense(place(self, true, cells, gb_type_size(parcel->type)),
                                  parcel->type, parcel->rows, parcel->columns);
    if (parcel->is_by_column) {
        rows.matrix.row_stride = 1;
        rows.matrix.column_stride = parcel->rows;
    }
    rows.matrix.row_starts = place(self, parcel->is_sparse, count + 1, sizeof(int64_t));
    rows.matrix.indices = place(self, parcel->is_sparse, cells, sizeof(int32_t));
    rows.labels = place(self, rows.targets, count * rows.targets, sizeof(double));
    rows.weights = place(self, parcel->has_weights, count, sizeof(double));
    rows.offsets = place(self, rows.offset_columns, count * rows.offset_columns, sizeof(double));
    rows.upper_bounds = place(self, parcel->has_bounds, count, sizeof(double));
    rows.groups = place(self, parcel->has_groups, count, sizeof(int64_t));
    return rows;
}

gb_rows gb_parcel_open(const gb_parcel *parcel) {
    return lay_out(&(layout){(const char *)parcel}, parcel);
}

static void copy(const void *to, const void *from, size_t count, size_t item_size) {
    if (to && from) memcpy((void *)to, from, count * item_size);
}

/* In all of these, `picked` is NULL for every row. */
static int64_t row_at(const uint32_t *picked, int64_t index) {
    return picked ? picked[index] : index;
}

static void copy_sparse(const gb_matrix *to, const gb_matrix *from, const uint32_t *picked) {
    const size_t item = gb_type_size(from->type);
    int64_t *const starts = (int64_t *)to->row_starts;
    for (int64_t i = 0; i < to->rows; i++) {
        const int64_t first = from->row_starts[row_at(picked, i)];
        const int64_t count = from->row_starts[row_at(picked, i) + 1] - first;
        starts[i + 1] = starts[i] + count;
        if (count == 0) continue;
        copy(to->indices + starts[i], from->indices + first, (size_t)count, sizeof(int32_t));
        copy((const char *)to->values + (size_t)starts[i] * item,
             (const char *)from->values + (size_t)first * item, (size_t)count, item);
    }
}

/* Copies a row or a column, whose items lie `stride` apart. */
static void copy_line(char *to, const char *from, int64_t stride, const uint32_t *picked,
                      int64_t count, int64_t item) {
    if (stride == 1 && !picked)
        memcpy(to, from, (size_t)(count * item));
    else if (item == sizeof(float))
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = ((const float *)from)[row_at(picked, i) * stride];
    else
        for (int64_t i = 0; i < count; i++)
            ((double *)to)[i] = ((const double *)from)[row_at(picked, i) * stride];
}

static void copy_dense(const gb_matrix *to, const gb_matrix *from, const uint32_t *picked,
                       bool is_by_column) {
    const int64_t item = (int64_t)gb_type_size(from->type);
    char *const target = (char *)to->values;
    const char *const source = from->values;
    for (int64_t column = 0; is_by_column && column < to->columns; column++)
        copy_line(target + column * to->rows * item, source + column * from->column_stride * item,
                  from->row_stride, picked, to->rows, item);
    for (int64_t i = 0; !is_by_column && i < to->rows; i++)
        copy_line(target + i * to->columns * item,
                  source + row_at(picked, i) * from->row_stride * item, from->column_stride, NULL,
                  to->columns, item);
}

/* `head` says what there is to be room for besides the values. */
static gb_parcel *pack(gb_parcel head, const gb_matrix *matrix, const uint32_t *picked) {
    const int64_t *const starts = matrix->row_starts;
    head.columns = (uint32_t)matrix->columns;
    head.type = matrix->type;
    head.is_sparse = starts;
    head.is_by_column = !starts && llabs(matrix->row_stride) < llabs(matrix->column_stride);
    for (int64_t i = 0; starts && i < head.rows; i++)
        head.entries += (uint64_t)(starts[row_at(picked, i) + 1] - starts[row_at(picked, i)]);
    layout measured = {0};
    lay_out(&measured, &head);
    head.bytes = measured.bytes;

    gb_parcel *const parcel = gb_allocate(head.bytes, 1);
    if (!parcel) return NULL;
    *parcel = head;
    const gb_matrix values = gb_parcel_open(parcel).matrix;
    if (starts)
        copy_sparse(&values, matrix, picked);
    else
        copy_dense(&values, matrix, picked, head.is_by_column);
    return parcel;
}

gb_parcel *gb_parcel_of_values(const gb_matrix *matrix, const uint32_t *picked, uint32_t count) {
    return pack((gb_parcel){.rows = count}, matrix, picked);
}

gb_parcel *gb_parcel_of_rows(const gb_rows *rows) {
    const size_t count = (size_t)rows->matrix.rows;
    const gb_parcel head = {
        .rows = (uint32_t)count,
        .targets = rows->targets,
        .offset_columns = rows->offset_columns,
        .has_weights = rows->weights,
        .has_bounds = rows->upper_bounds,
        .has_groups = rows->groups,
    };
    gb_parcel *const parcel = pack(head, &rows->matrix, NULL);
    if (!parcel) return NULL;
    const gb_rows own = gb_parcel_open(parcel);
    copy(own.labels, rows->labels, count * rows->targets, sizeof(double));
    copy(own.weights, rows->weights, count, sizeof(double));
    copy(own.offsets, rows->offsets, count * rows->offset_columns, sizeof(double));
    copy(own.upper_bounds, rows->upper_bounds, count, sizeof(double));
    copy(own.groups, rows->groups, count, sizeof(int64_t));
    return parcel;
}
