#include "data/grouping.h"

#include "base/memory.h"
#include "base/order.h"

/* `order` is already that of the keys. */
static gb_status find_groups(gb_grouping *self, const uint64_t *keys, uint32_t rows,
                             gb_error *error) {
    self->group_of = gb_allocate(rows, sizeof *self->group_of);
    if (!self->group_of) return GB_OUT_OF_MEMORY(error);
    for (uint32_t place = 0; place < rows; place++) {
        self->count += place == 0 || keys[self->order[place]] != keys[self->order[place - 1]];
        self->group_of[self->order[place]] = self->count - 1;
    }
    self->starts = gb_allocate(self->count + 1, sizeof *self->starts);
    if (!self->starts) return GB_OUT_OF_MEMORY(error);
    for (uint32_t place = 0; place < rows; place++)
        self->starts[self->group_of[self->order[place]] + 1] = place + 1;
    for (uint32_t group = 0; group < self->count; group++)
        self->largest = GB_MAX(self->starts[group + 1] - self->starts[group], self->largest);
    return GB_OK;
}

/* Without `numbers`, the labels are times. */
static gb_status gather(gb_grouping *self, uint64_t *keys, const int64_t *numbers,
                        const double *labels, uint32_t rows, gb_error *error) {
    for (uint32_t row = 0; row < rows; row++)
        keys[row] = gb_sort_key(numbers ? -labels[row] : fabs(labels[row]));
    GB_TRY(gb_order_all(keys, rows, &self->order, error));
    if (numbers) {
        memcpy(keys, numbers, rows * sizeof *keys);
        GB_TRY(gb_order_by(keys, self->order, rows, error));
    }
    return find_groups(self, keys, rows, error);
}

gb_status gb_grouping_by_number(gb_grouping *grouping, const int64_t *numbers, const double *labels,
                                uint32_t rows, gb_error *error) {
    uint64_t *const keys = gb_allocate(rows, sizeof *keys);
    const gb_status status =
        keys ? gather(grouping, keys, numbers, labels, rows, error) : GB_OUT_OF_MEMORY(error);
    gb_release(keys);
    return status;
}

gb_status gb_grouping_by_time(gb_grouping *grouping, const double *labels, uint32_t rows,
                              gb_error *error) {
    return gb_grouping_by_number(grouping, NULL, labels, rows, error);
}

void gb_grouping_clear(gb_grouping *grouping) {
    gb_release(grouping->order);
    gb_release(grouping->starts);
    gb_release(grouping->group_of);
    *grouping = (gb_grouping){0};
}
