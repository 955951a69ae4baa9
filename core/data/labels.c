#include "data/labels.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"
#include "workers/team.h"

#include <math.h>

/* Sets `*array`, unless `width` is zero. Returns false if memory ran out. */
static bool make_room(void *array, uint32_t rows, uint32_t width) {
    if (width == 0) return true;
    void *const made = gb_allocate((size_t)rows * width, sizeof(double));
    memcpy(array, &made, sizeof made);
    return made;
}

gb_status gb_labels_begin(gb_labels *labels, gb_shape *all, const gb_shape *own,
                          const gb_workers *team, gb_error *error) {
    const uint32_t rows = own->rows;
    *labels = (gb_labels){.rows = rows, .team = *team};
    GB_TRY(gb_shape_unite(all, &labels->first_row, own, team, error));
    labels->all_rows = all->rows;
    labels->targets = all->targets;
    labels->offset_columns = all->offset_columns;
    const bool made = make_room(&labels->values, rows, all->targets) &&
                      make_room(&labels->weights, rows, all->has_weights) &&
                      make_room(&labels->upper_bounds, rows, all->has_bounds) &&
                      make_room(&labels->offsets, rows, all->offset_columns) &&
                      make_room(&labels->group_numbers, rows, all->has_groups);
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

/* ---- A run of rows -------------------------------------------------------------------------- */

/* Turns values[row][column] into copy[column][row]. `noun` is what a message calls one. */
static gb_status copy_columns(const gb_labels *self, double *copy, const gb_rows *rows,
                              const double *values, uint32_t columns, const char *noun,
                              gb_error *error) {
    const uint32_t end = rows->first + (uint32_t)rows->matrix.rows;
    for (uint32_t row = rows->first; columns > 0 && row < end; row++)
        for (size_t column = 0; column < columns; column++) {
            const double value = copy[column * self->rows + row] = *values++ + 0; /* -0 is 0. */
            if (!(fabs(value) <= GB_MOST_MAGNITUDE))
                return GB_FAIL(error, GB_ERROR_ARGUMENT,
                               "the %s of row %u (counting from 1) is %g; %ss must be finite and "
                               "within %g of zero",
                               noun, row + 1, value, noun, GB_MOST_MAGNITUDE);
        }
    return GB_OK;
}

gb_status gb_labels_add(gb_labels *labels, const gb_rows *rows, gb_error *error) {
    const size_t first = rows->first, bytes = (size_t)rows->matrix.rows * sizeof(double);
    if (labels->weights) memcpy(labels->weights + first, rows->weights, bytes);
    if (labels->upper_bounds) memcpy(labels->upper_bounds + first, rows->upper_bounds, bytes);
    if (labels->group_numbers) memcpy(labels->group_numbers + first, rows->groups, bytes);
    GB_TRY(copy_columns(labels, labels->values, rows, rows->labels, rows->targets, "label", error));
    return copy_columns(labels, labels->offsets, rows, rows->offsets, rows->offset_columns,
                        "offset", error);
}

/* ---- The whole table ------------------------------------------------------------------------ */

static gb_status find_range(gb_labels *self, gb_error *error) {
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < (size_t)self->rows * self->targets; i++) {
        lowest = GB_MIN(self->values[i], lowest);
        highest = GB_MAX(self->values[i], highest);
    }
    const double own[] = {lowest, highest};
    gb_gathered all;
    const gb_status status = gb_team_gather(&self->team, own, sizeof own, &all, error);
    for (size_t rank = 0; status == GB_OK && rank < self->team.count; rank++) {
        const double *const range = (const double *)all.bytes + 2 * rank;
        lowest = GB_MIN(range[0], lowest);
        highest = GB_MAX(range[1], highest);
    }
    gb_gathered_clear(&all);
    self->lowest = lowest;
    self->highest = highest;
    return status;
}

static bool has_only_extremes(const gb_labels *self) {
    for (size_t i = 0; i < (size_t)self->rows * self->targets; i++)
        if ((self->values[i] == self->lowest) == (self->values[i] == self->highest)) return false;
    return true;
}

/* Of how many workers each is true. */
typedef struct findings {
    int64_t more_labels, some_weight, uneven_weights;
} findings;

static gb_status check_weights(const gb_labels *self, findings *found, gb_error *error) {
    const double widest = GB_MAX(fabs(self->lowest), fabs(self->highest));
    const double most = GB_MOST_MAGNITUDE / GB_MAX(widest, 1);
    for (uint32_t row = 0; row < self->rows; row++) {
        const double weight = self->weights[row];
        if (!(weight >= 0 && weight <= most))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the weight of row %u (counting from 1) is %g; weights must be from 0 "
                           "to %g",
                           row + 1, weight, most);
        found->some_weight |= weight != 0;
        found->uneven_weights |= weight != 1;
    }
    return GB_OK;
}

static gb_status check_upper_bounds(const gb_labels *self, gb_error *error) {
    for (uint32_t row = 0; row < self->rows; row++)
        if (!(self->upper_bounds[row] >= self->values[row]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the upper bound of row %u (counting from 1) is %g, but must be at "
                           "least its label, %g",
                           row + 1, self->upper_bounds[row], self->values[row]);
    return GB_OK;
}

static gb_status summarise(gb_labels *self, gb_error *error) {
    GB_TRY(find_range(self, error));
    findings found = {.more_labels = !has_only_extremes(self)};
    if (self->weights) GB_TRY(check_weights(self, &found, error));
    GB_TRY(gb_team_sum(&self->team, &found, sizeof found / sizeof(int64_t), error));
    self->two_valued = !found.more_labels;
    if (self->weights && !found.some_weight)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "every weight is zero");
    if (found.uneven_weights) return GB_OK;
    gb_release(self->weights);
    self->weights = NULL;
    return GB_OK;
}

gb_status gb_labels_finish(gb_labels *labels, gb_error *error) {
    GB_TRY(summarise(labels, error));
    if (labels->upper_bounds) GB_TRY(check_upper_bounds(labels, error));
    if (!labels->group_numbers) return GB_OK;
    GB_TRY(gb_grouping_by_number(&labels->groups, labels->group_numbers, labels->values,
                                 labels->rows, &labels->team, error));
    gb_release(labels->group_numbers);
    labels->group_numbers = NULL;
    return GB_OK;
}

gb_status gb_labels_copy(gb_labels *labels, const gb_rows *rows, gb_error *error) {
    gb_workers alone;
    gb_shape own = {0}, all;
    GB_TRY(gb_team_accept(&alone, NULL, error));
    GB_TRY(gb_shape_extend(&own, rows, error));
    GB_TRY(gb_labels_begin(labels, &all, &own, &alone, error));
    GB_TRY(gb_labels_add(labels, rows, error));
    return gb_labels_finish(labels, error);
}

void gb_labels_clear(gb_labels *labels) {
    gb_release(labels->values);
    gb_release(labels->weights);
    gb_release(labels->upper_bounds);
    gb_release(labels->offsets);
    gb_release(labels->group_numbers);
    gb_grouping_clear(&labels->groups);
    *labels = (gb_labels){0};
}
