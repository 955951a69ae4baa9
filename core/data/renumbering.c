#include "data/renumbering.h"

#include "base/memory.h"
#include "data/matrix.h"

static gb_status check_numbers(gb_renumbering own, gb_error *error) {
    if (own.count == 0 || own.numbers) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "a renumbering has a count but no numbers");
}

gb_status gb_renumberer_make(gb_renumberer *renumberer, const gb_late_names *late,
                             uint32_t features, double missing, gb_error *error) {
    *renumberer = (gb_renumberer){
        .categories = late->categories, .classes = late->classes, .missing = missing};
    GB_TRY(check_numbers(late->classes, error));
    if (!late->categories) return GB_OK;
    renumberer->features = gb_allocate(features, sizeof *renumberer->features);
    if (!renumberer->features) return GB_OUT_OF_MEMORY(error);
    for (uint32_t feature = 0; feature < features; feature++) {
        GB_TRY(check_numbers(late->categories[feature], error));
        if (late->categories[feature].count > 0)
            renumberer->features[renumberer->feature_count++] = feature;
    }
    return GB_OK;
}

void gb_renumberer_clear(gb_renumberer *renumberer) {
    gb_release(renumberer->features);
    *renumberer = (gb_renumberer){0};
}

/* Returns false for a value that has no new number. */
static bool look_up(gb_renumbering own, double *value) {
    if (isnan(*value)) return true;
    if (!(*value >= 0 && *value < own.count && *value == (uint32_t)*value)) return false;
    *value = own.numbers[(uint32_t)*value];
    return true;
}

static gb_status renumber_cell(const gb_renumberer *self, const gb_matrix *matrix, int64_t cell,
                               uint32_t feature, gb_error *error) {
    double value = gb_stored_at(matrix, cell, gb_missing_marker(self->missing, matrix->type));
    if (!look_up(self->categories[feature], &value))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "column %u (counting from 1) has the value %g, but its renumbering is of "
                       "the whole numbers below %u",
                       feature + 1, value, self->categories[feature].count);
    gb_store_at(matrix, cell, value);
    return GB_OK;
}

static gb_status renumber_dense(const gb_renumberer *self, const gb_matrix *matrix,
                                gb_error *error) {
    for (int64_t row = 0; row < matrix->rows; row++)
        for (uint32_t i = 0; i < self->feature_count; i++) {
            const uint32_t feature = self->features[i];
            const int64_t cell = row * matrix->row_stride + feature * matrix->column_stride;
            GB_TRY(renumber_cell(self, matrix, cell, feature, error));
        }
    return GB_OK;
}

static gb_status renumber_sparse(const gb_renumberer *self, const gb_matrix *matrix,
                                 gb_error *error) {
    int64_t stored = 0;
    for (int64_t entry = 0; entry < matrix->row_starts[matrix->rows]; entry++) {
        const uint32_t feature = (uint32_t)matrix->indices[entry];
        if (self->categories[feature].count == 0) continue;
        GB_TRY(renumber_cell(self, matrix, entry, feature, error));
        stored++;
    }
    if (stored == matrix->rows * self->feature_count || self->missing == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "a sparse batch must store every value of a column that is renumbered");
}

gb_status gb_renumber(const gb_renumberer *renumberer, gb_parcel *parcel, gb_error *error) {
    const gb_rows rows = gb_parcel_open(parcel);
    double *const labels = (double *)rows.labels;
    const size_t count = renumberer->classes.count > 0 ? (size_t)parcel->rows * rows.targets : 0;
    for (size_t i = 0; i < count; i++)
        if (!look_up(renumberer->classes, &labels[i]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "a label is %g, but the renumbering is of the whole numbers below %u",
                           labels[i], renumberer->classes.count);
    if (renumberer->feature_count == 0) return GB_OK;
    return (parcel->is_sparse ? renumber_sparse : renumber_dense)(renumberer, &rows.matrix, error);
}
