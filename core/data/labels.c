#include "data/labels.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_backends.h"
#include "gb_route.h"
#include "workers/team.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

/* A device bins a table faster than one thread reads its labels, so the loops are parallel. */
enum { TASK_VALUES = 1 << 16 };

/* Sets `*array`, unless `width` is zero. Returns false if memory ran out. */
static bool make_room(void *array, uint32_t rows, uint32_t width) {
    if (width == 0) return true;
    void *const made = gb_allocate_uncleared((size_t)rows * width, sizeof(double));
    memcpy(array, &made, sizeof made);
    return made;
}

gb_status gb_labels_begin(gb_labels *labels, gb_shape *all, const gb_shape *own,
                          const gb_workers *team, int32_t threads, gb_error *error) {
    const uint32_t rows = own->rows;
    *labels = (gb_labels){.rows = rows, .team = *team, .threads = threads};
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

static bool is_in_range(double value) {
    return fabs(value) <= GB_MOST_MAGNITUDE;
}

typedef struct turning {
    gb_matrix values;
    double *copy;
    int64_t pitch, parts;
    atomic_bool out_of_range;
} turning;

static void turn_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    turning *const self = context;
    const gb_matrix values = self->values;
    const int64_t end = values.rows * (part + 1) / self->parts;
    bool in_range = true;
    for (int64_t column = 0; column < values.columns; column++) {
        double *const copy = self->copy + column * self->pitch;
        for (int64_t row = values.rows * part / self->parts; row < end; row++) {
            copy[row] = gb_matrix_at(&values, row, column, NAN) + 0; /* -0 is 0. */
            in_range &= is_in_range(copy[row]);
        }
    }
    if (!in_range) self->out_of_range = true;
}

/* Turns `values` into copy[column][row] from `first` on. `noun` is what a message calls one. A
 * thread has one long part, so that few meet on a page that is yet to be faulted in. */
static gb_status copy_columns(const gb_labels *self, double *copy, uint32_t first, gb_matrix values,
                              const char *noun, gb_error *error) {
    if (values.columns == 0) return GB_OK;
    turning job = {values, copy + first, self->rows,
                   GB_MIN(GB_DIVIDE_UP(values.rows, TASK_VALUES), self->threads)};
    gb_parallel_for(self->threads, job.parts, turn_part, &job);
    if (!job.out_of_range) return GB_OK;
    int64_t cell = 0;
    while (is_in_range(gb_matrix_at(&values, 0, cell, NAN)))
        cell++;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the %s of row %" PRId64 " (counting from 1) is %g; %ss must be finite and "
                   "within %g of zero",
                   noun, first + cell / values.columns + 1, gb_matrix_at(&values, 0, cell, NAN),
                   noun, GB_MOST_MAGNITUDE);
}

gb_status gb_labels_add(gb_labels *labels, const gb_rows *rows, gb_error *error) {
    const size_t first = rows->first, bytes = (size_t)rows->matrix.rows * sizeof(double);
    if (labels->weights) memcpy(labels->weights + first, rows->weights, bytes);
    if (labels->upper_bounds) memcpy(labels->upper_bounds + first, rows->upper_bounds, bytes);
    if (labels->group_numbers) memcpy(labels->group_numbers + first, rows->groups, bytes);
    const int64_t count = rows->matrix.rows;
    const gb_matrix values =
        rows->labels ? gb_matrix_dense(rows->labels, GB_FLOAT64, count, rows->targets)
                     : gb_matrix_dense(rows->float_labels, GB_FLOAT32, count, rows->targets);
    const gb_matrix offsets =
        gb_matrix_dense(rows->offsets, GB_FLOAT64, count, rows->offset_columns);
    GB_TRY(copy_columns(labels, labels->values, rows->first, values, "label", error));
    return copy_columns(labels, labels->offsets, rows->first, offsets, "offset", error);
}

/* ---- The whole table ------------------------------------------------------------------------ */

/* Of some labels, of which there may be none. */
typedef struct extent {
    double lowest, highest;
    int64_t has_others; /* Than those two. */
} extent;

static const extent no_extent = {INFINITY, -INFINITY, false};

static bool is_inside(extent outer, double value) {
    return (value > outer.lowest) & (value < outer.highest);
}

static extent join_extents(const extent *parts, size_t count) {
    extent all = no_extent;
    for (const extent *part = parts; part < parts + count; part++) {
        all.lowest = GB_MIN(part->lowest, all.lowest);
        all.highest = GB_MAX(part->highest, all.highest);
    }
    for (const extent *part = parts; part < parts + count; part++)
        all.has_others |=
            part->has_others || is_inside(all, part->lowest) || is_inside(all, part->highest);
    return all;
}

typedef struct measuring {
    const double *values;
    size_t count;
    extent *parts;
} measuring;

static void measure_part(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const measuring *const self = context;
    const size_t first = (size_t)index * TASK_VALUES,
                 end = GB_MIN(first + TASK_VALUES, self->count);
    extent own = no_extent;
    for (size_t i = first; i < end; i++) {
        own.lowest = GB_MIN(self->values[i], own.lowest);
        own.highest = GB_MAX(self->values[i], own.highest);
    }
    for (size_t i = first; i < end && !own.has_others; i++)
        own.has_others = is_inside(own, self->values[i]);
    self->parts[index] = own;
}

static gb_status find_range(gb_labels *self, gb_error *error) {
    const size_t count = (size_t)self->rows * self->targets;
    const size_t tasks = GB_DIVIDE_UP(count, TASK_VALUES);
    measuring job = {self->values, count, gb_allocate(tasks, sizeof *job.parts)};
    if (!job.parts) return GB_OUT_OF_MEMORY(error);
    gb_parallel_for(self->threads, (int64_t)tasks, measure_part, &job);
    const extent own = join_extents(job.parts, tasks);
    gb_release(job.parts);

    gb_gathered extents;
    const gb_status status = gb_team_gather(&self->team, &own, sizeof own, &extents, error);
    const extent all = status == GB_OK ? join_extents(extents.bytes, self->team.count) : own;
    gb_gathered_clear(&extents);
    self->lowest = all.lowest;
    self->highest = all.highest;
    self->two_valued = all.lowest < all.highest && !all.has_others;
    return status;
}

/* Of how many workers each is true. */
typedef struct findings {
    int64_t some_weight, uneven_weights;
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
    findings found = {0};
    if (self->weights) GB_TRY(check_weights(self, &found, error));
    GB_TRY(gb_team_sum(&self->team, &found, sizeof found / sizeof(int64_t), error));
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
    GB_TRY(gb_labels_begin(labels, &all, &own, &alone, 1, error));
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
