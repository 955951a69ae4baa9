#include "data/labels.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"

#include <math.h>

static gb_status copy_values(gb_labels *labels, const double *values, gb_error *error) {
    if (!values) return GB_FAIL(error, GB_ERROR_ARGUMENT, "training needs labels");
    labels->values = gb_allocate(labels->rows, sizeof *values);
    if (!labels->values) return GB_OUT_OF_MEMORY(error);

    double lowest = INFINITY, highest = -INFINITY;
    for (uint32_t row = 0; row < labels->rows; row++) {
        const double value = labels->values[row] = values[row] + 0; /* -0 is 0. */
        if (!(fabs(value) <= GB_MOST_MAGNITUDE))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the label of row %u (counting from 1) is %g; labels must be finite and "
                           "within %g of zero",
                           row + 1, value, GB_MOST_MAGNITUDE);
        lowest = GB_MIN(value, lowest);
        highest = GB_MAX(value, highest);
    }
    uint32_t row = 0;
    while (row < labels->rows && (values[row] == lowest) != (values[row] == highest))
        row++;
    labels->lowest = lowest;
    labels->highest = highest;
    labels->two_valued = row == labels->rows;
    return GB_OK;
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

gb_status gb_labels_copy(gb_labels *labels, const gb_dataset_source *source, uint32_t rows,
                         gb_error *error) {
    *labels = (gb_labels){.rows = rows};
    GB_TRY(copy_values(labels, source->labels, error));
    return source->weights ? copy_weights(labels, source->weights, error) : GB_OK;
}

void gb_labels_clear(gb_labels *labels) {
    gb_release(labels->values);
    gb_release(labels->weights);
    *labels = (gb_labels){0};
}
