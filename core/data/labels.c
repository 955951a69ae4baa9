#include "data/labels.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/columns.h"

#include <inttypes.h>
#include <math.h>

gb_status gb_source_accept(gb_dataset_source *source, gb_matrix *matrix,
                           const gb_dataset_source *given, gb_error *error) {
    *source = (gb_dataset_source){.size = sizeof *source};
    GB_TRY(gb_sized_accept(source, given, "gb_dataset_source", error));
    GB_TRY(gb_columns_accept(matrix, source->matrix, error));
    if (matrix->rows < 1 || matrix->rows > GB_MOST_ROWS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " rows; it needs from 1 to %d", matrix->rows,
                       GB_MOST_ROWS);
    if (matrix->space != GB_SPACE_HOST)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "a table with labels must be in host memory");
    return GB_OK;
}

/* Turns values[row][column] into (*copy)[column][row]. `noun` is what a message calls one. */
static gb_status copy_columns(double **copy, const double *values, uint32_t rows, uint32_t columns,
                              const char *noun, gb_error *error) {
    if (columns > GB_MOST_OUTPUTS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "a row has %u %ss; the limit is %d", columns, noun,
                       GB_MOST_OUTPUTS);
    *copy = gb_allocate((size_t)rows * columns, sizeof **copy);
    if (!*copy) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++) {
            const double value = (*copy)[column * rows + row] = *values++ + 0; /* -0 is 0. */
            if (!(fabs(value) <= GB_MOST_MAGNITUDE))
                return GB_FAIL(error, GB_ERROR_ARGUMENT,
                               "the %s of row %u (counting from 1) is %g; %ss must be finite and "
                               "within %g of zero",
                               noun, row + 1, value, noun, GB_MOST_MAGNITUDE);
        }
    return GB_OK;
}

static void summarise(gb_labels *labels) {
    const double *const values = labels->values;
    const size_t count = (size_t)labels->rows * labels->targets;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        lowest = GB_MIN(values[i], lowest);
        highest = GB_MAX(values[i], highest);
    }
    size_t extremes = 0;
    while (extremes < count && (values[extremes] == lowest) != (values[extremes] == highest))
        extremes++;
    labels->lowest = lowest;
    labels->highest = highest;
    labels->two_valued = extremes == count;
}

static gb_status copy_weights(gb_labels *labels, const double *weights, gb_error *error) {
    const double widest = GB_MAX(fabs(labels->lowest), fabs(labels->highest));
    const double most = GB_MOST_MAGNITUDE / GB_MAX(widest, 1);
    bool all_one = true, all_zero = true;
    for (uint32_t row = 0; row < labels->rows; row++) {
        if (!(weights[row] >= 0 && weights[row] <= most))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the weight of row %u (counting from 1) is %g; weights must be from 0 "
                           "to %g",
                           row + 1, weights[row], most);
        all_one &= weights[row] == 1;
        all_zero &= weights[row] == 0;
    }
    if (all_zero) return GB_FAIL(error, GB_ERROR_ARGUMENT, "every weight is zero");
    if (all_one) return GB_OK;
    labels->weights = gb_duplicate(weights, labels->rows, sizeof *weights);
    return labels->weights ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static gb_status copy_upper_bounds(gb_labels *labels, const double *bounds, gb_error *error) {
    for (uint32_t row = 0; row < labels->rows; row++)
        if (!(bounds[row] >= labels->values[row]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the upper bound of row %u (counting from 1) is %g, but must be at "
                           "least its label, %g",
                           row + 1, bounds[row], labels->values[row]);
    labels->upper_bounds = gb_duplicate(bounds, labels->rows, sizeof *bounds);
    return labels->upper_bounds ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status gb_labels_copy(gb_labels *labels, const gb_dataset_source *source, uint32_t rows,
                         gb_error *error) {
    *labels = (gb_labels){
        .rows = rows,
        .targets = GB_MAX(source->targets, 1),
        .offset_columns = source->offsets ? GB_MAX(source->offset_columns, 1) : 0,
    };
    if (!source->labels) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table needs labels");
    GB_TRY(copy_columns(&labels->values, source->labels, rows, labels->targets, "label", error));
    summarise(labels);
    if (source->weights) GB_TRY(copy_weights(labels, source->weights, error));
    if (source->upper_bounds) GB_TRY(copy_upper_bounds(labels, source->upper_bounds, error));
    if (source->offsets)
        GB_TRY(copy_columns(&labels->offsets, source->offsets, rows, labels->offset_columns,
                            "offset", error));
    if (!source->groups) return GB_OK;
    return gb_grouping_by_number(&labels->groups, source->groups, labels->values, rows, error);
}

void gb_labels_clear(gb_labels *labels) {
    gb_release(labels->values);
    gb_release(labels->weights);
    gb_release(labels->upper_bounds);
    gb_release(labels->offsets);
    gb_grouping_clear(&labels->groups);
    *labels = (gb_labels){0};
}

uint64_t gb_labels_digest(uint64_t digest, const gb_labels *labels) {
    const size_t column = labels->rows * sizeof(double);
    digest = gb_digest(digest, labels->values, labels->targets * column);
    digest = gb_digest(digest, labels->weights, column);
    digest = gb_digest(digest, labels->upper_bounds, column);
    digest = gb_digest(digest, labels->offsets, labels->offset_columns * column);
    return gb_digest(digest, labels->groups.group_of, labels->rows * sizeof(uint32_t));
}
