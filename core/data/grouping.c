#include "data/grouping.h"

#include "base/memory.h"
#include "base/order.h"
#include "workers/team.h"

#include <inttypes.h>

/* Fills in `starts` and `largest` from `group_of`. */
static gb_status measure_groups(gb_grouping *self, uint32_t rows, gb_error *error) {
    self->starts = gb_allocate(self->count + 1, sizeof *self->starts);
    if (!self->starts) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < rows; row++)
        self->starts[self->group_of[row] + 1]++;
    for (uint32_t group = 0; group < self->count; group++) {
        self->largest = GB_MAX(self->starts[group + 1], self->largest);
        self->starts[group + 1] += self->starts[group];
    }
    self->all_count = self->count;
    return GB_OK;
}

/* Numbers the groups in the order of their first rows. Most tables have each group's rows together,
 * so only the *heads*, which begin a run of one number, are sorted. `heads` is room for all rows.
 */
static gb_status number_groups(gb_grouping *self, const int64_t *numbers, uint32_t *heads,
                               uint32_t rows, gb_error *error) {
    uint32_t count = 0, *const group_of = self->group_of;
    for (uint32_t row = 0; row < rows; row++)
        if (row == 0 || numbers[row] != numbers[row - 1]) heads[count++] = row;
    GB_TRY(gb_order_by((const uint64_t *)numbers, heads, count, error));
    for (uint32_t place = 0, first = 0; place < count; place++) {
        if (numbers[heads[place]] != numbers[heads[first]]) first = place;
        group_of[heads[place]] = heads[first]; /* For now, the group's first row. */
    }
    for (uint32_t row = 0; row < rows; row++) {
        const uint32_t earlier =
            row > 0 && numbers[row] == numbers[row - 1] ? row - 1 : group_of[row];
        group_of[row] = earlier == row ? self->count++ : group_of[earlier];
    }
    return measure_groups(self, rows, error);
}

/* Deals the rows to their groups, in the order of `keys`. `sorted` is room for all rows. */
static gb_status deal_rows(gb_grouping *self, const uint64_t *keys, uint32_t *sorted, uint32_t rows,
                           gb_error *error) {
    for (uint32_t row = 0; row < rows; row++)
        sorted[row] = row;
    GB_TRY(gb_order_by(keys, sorted, rows, error));
    uint32_t *const next = gb_duplicate(self->starts, self->count, sizeof *next);
    if (!next) return GB_OUT_OF_MEMORY(error);
    for (uint32_t place = 0; place < rows; place++)
        self->order[next[self->group_of[sorted[place]]]++] = sorted[place];
    gb_release(next);
    return GB_OK;
}

static gb_status group_by_number(gb_grouping *self, const uint64_t *keys, const int64_t *numbers,
                                 uint32_t rows, gb_error *error) {
    uint32_t *const room = gb_allocate_uncleared(rows, sizeof *room);
    self->order = gb_allocate_uncleared(rows, sizeof *self->order);
    gb_status status = room && self->order ? number_groups(self, numbers, room, rows, error)
                                           : GB_OUT_OF_MEMORY(error);
    if (status == GB_OK) status = deal_rows(self, keys, room, rows, error);
    gb_release(room);
    return status;
}

static gb_status group_by_key(gb_grouping *self, const uint64_t *keys, uint32_t rows,
                              gb_error *error) {
    GB_TRY(gb_order_all(keys, rows, &self->order, error));
    for (uint32_t place = 0; place < rows; place++) {
        self->count += place == 0 || keys[self->order[place]] != keys[self->order[place - 1]];
        self->group_of[self->order[place]] = self->count - 1;
    }
    return measure_groups(self, rows, error);
}

/* Without `numbers`, the labels are times. */
static gb_status make(gb_grouping *self, const int64_t *numbers, const double *labels,
                      uint32_t rows, gb_error *error) {
    self->group_of = gb_allocate_uncleared(rows, sizeof *self->group_of);
    uint64_t *const keys = self->group_of ? gb_allocate_uncleared(rows, sizeof *keys) : NULL;
    if (!keys) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < rows; row++)
        keys[row] = gb_sort_key(numbers ? -labels[row] : fabs(labels[row]));
    const gb_status status = numbers ? group_by_number(self, keys, numbers, rows, error)
                                     : group_by_key(self, keys, rows, error);
    gb_release(keys);
    return status;
}

/* `all` holds the numbers of every worker's groups. Of two workers with one group, the later tells,
 * because it can point to a row: the number may stand for a text that only the user knows. */
static gb_status refuse_parted(const gb_grouping *self, const gb_gathered *all, gb_error *error) {
    const uint64_t *const numbers = all->bytes;
    const uint32_t end = self->first + self->count;
    uint32_t *order;
    gb_status status = gb_order_all(numbers, end, &order, error);
    for (uint32_t place = 1; status == GB_OK && place < end; place++) {
        const uint32_t group = order[place], earlier = order[place - 1];
        if (group < self->first || numbers[group] != numbers[earlier]) continue;
        uint32_t rank = 0, row = 0;
        while (all->starts[rank + 1] <= earlier * sizeof *numbers)
            rank++;
        while (self->first + self->group_of[row] != group)
            row++;
        status = GB_FAIL(error, GB_ERROR_ARGUMENT,
                         "group %" PRId64 ", which row %u (counting from 1) is in, also has rows "
                         "on worker %u; each group must lie on one worker",
                         (int64_t)numbers[group], row + 1, rank);
    }
    gb_release(order);
    return status;
}

static gb_status share(gb_grouping *self, const int64_t *numbers, const gb_workers *team,
                       gb_error *error) {
    int64_t *const own = gb_allocate(self->count, sizeof *own);
    if (!own) return GB_OUT_OF_MEMORY(error);
    for (uint32_t group = 0; group < self->count; group++)
        own[group] = numbers[self->order[self->starts[group]]];
    gb_gathered all;
    gb_status status = gb_team_gather(team, own, self->count * sizeof *own, &all, error);
    if (status == GB_OK) {
        self->first = (uint32_t)(all.starts[team->rank] / sizeof *own);
        self->all_count = (uint32_t)(all.starts[team->count] / sizeof *own);
        if (self->first > 0) status = refuse_parted(self, &all, error);
    }
    gb_gathered_clear(&all);
    gb_release(own);
    return status;
}

gb_status gb_grouping_by_number(gb_grouping *grouping, const int64_t *numbers, const double *labels,
                                uint32_t rows, const gb_workers *team, gb_error *error) {
    GB_TRY(make(grouping, numbers, labels, rows, error));
    return share(grouping, numbers, team, error);
}

gb_status gb_grouping_by_time(gb_grouping *grouping, const double *labels, uint32_t rows,
                              gb_error *error) {
    return make(grouping, NULL, labels, rows, error);
}

void gb_grouping_clear(gb_grouping *grouping) {
    gb_release(grouping->order);
    gb_release(grouping->starts);
    gb_release(grouping->group_of);
    *grouping = (gb_grouping){0};
}
