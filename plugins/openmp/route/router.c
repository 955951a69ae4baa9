#include "route/router.h"

#include "gb_host_memory.h"

#include <assert.h>

bool router_create(router *self, const gb_forest *forest, const gb_plan *plan) {
    const gb_channel *const end = plan->channels + plan->channel_count;
    *self = (router){.forest = forest, .plan = plan};
    for (const gb_channel *channel = plan->channels; channel < end; channel++)
        self->search_count += GB_DIVIDE_UP(channel->cut_count, SEARCH_MOST_CUTS);
    self->searches = gb_plugin_host->allocate(self->search_count, sizeof *self->searches);
    if (!self->searches) return false;

    search *table = self->searches;
    for (const gb_channel *channel = plan->channels; channel < end; channel++) {
        for (uint32_t done = 0; done < channel->cut_count; done += SEARCH_MOST_CUTS, table++) {
            search_prepare(table, plan->cuts + channel->first_cut + done,
                           GB_MIN(channel->cut_count - done, SEARCH_MOST_CUTS));
            table->zero_is_missing = channel->flags & GB_NODE_ZERO_IS_MISSING;
        }
    }
    return true;
}

void router_destroy(router *self) {
    gb_plugin_host->release(self->searches);
}

/* ---- Thresholds ----------------------------------------------------------------------------- */

/* A byte is at most 16 h + l if its high half is below h, or is at most h with a low half of at
 * most l. So any threshold takes two operations on these tables. */
typedef struct half_tables {
    bitmap low_at_most[16];
    bitmap high_below[2][17]; /* Without the rows that are missing, and with them. */
} half_tables;

/* The rows whose four-bit number is at most 0, 1 and so on, given a bitmap for each bit. */
GB_INLINE void tabulate_half(const bitmap *bits, bitmap *at_most) {
    at_most[0] = ~(bitmap){0};
#pragma GCC unroll 4
    for (int bit = 0; bit < 4; bit++) {
        const int known = 1 << bit;
#pragma GCC unroll 8
        for (int rest = 0; rest < known; rest++) {
            at_most[known + rest] = at_most[rest] | ~bits[bit];
            at_most[rest] &= ~bits[bit];
        }
    }
}

static void tabulate(const search *table, const row_run *rows, uint32_t feature,
                     half_tables *halves) {
    bitmap bins[8] = {0};
    search_run(table, rows, feature, (uint8_t *)bins);
    bitmaps_transpose(bins);
    tabulate_half(bins, halves->low_at_most);
    halves->high_below[1][0] = (bitmap){0};
    tabulate_half(bins + 4, halves->high_below[1] + 1);
    const bitmap missing = halves->high_below[1][1] & halves->low_at_most[0];
    for (int high = 0; high <= 16; high++)
        halves->high_below[0][high] = halves->high_below[1][high] & ~missing;
}

/* Returns the search after those of this channel. */
static const search *route_thresholds(const gb_test *tests, const gb_channel *channel,
                                      const search *table, const row_run *rows, bitmap *lefts) {
    size_t test = channel->first_test;
    const size_t end = test + channel->test_count;
    for (uint32_t done = 0; done < channel->cut_count; done += SEARCH_MOST_CUTS, table++) {
        half_tables halves;
        tabulate(table, rows, channel->feature, &halves);
        for (uint32_t bin; test < end && (bin = tests[test].bin - done) <= SEARCH_MOST_CUTS;
             test++) {
            const bitmap *const high = halves.high_below[tests[test].flags] + bin / 16;
            lefts[test] = high[0] | (high[1] & halves.low_at_most[bin % 16]);
        }
    }
    return table;
}

/* ---- Categories ----------------------------------------------------------------------------- */

/* The distinct values of a column within a block, with the rows of each. */
typedef struct value_groups {
    bitmap rows[BLOCK_ROWS];
    double values[BLOCK_ROWS];
    uint32_t count;
} value_groups;

static void group_values(const row_run *rows, uint32_t feature, value_groups *groups) {
    enum { HASH_BITS = 10, CELLS = 1 << HASH_BITS };
    static_assert(CELLS >= 2 * BLOCK_ROWS, "the hash table must never fill");
    uint16_t cells[CELLS] = {0}; /* One more than the index of a group. */
    groups->count = 0;
    for (uint32_t row = 0; row < rows->count; row++) {
        const double value = gb_matrix_at(rows->matrix, rows->first + row, feature, rows->marker);
        const uint64_t bits = gb_double_bits(value);
        uint64_t cell = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS);
        while (cells[cell] && gb_double_bits(groups->values[cells[cell] - 1]) != bits)
            cell = (cell + 1) % CELLS;
        if (!cells[cell]) {
            groups->values[groups->count] = value;
            groups->rows[groups->count] = (bitmap){0};
            cells[cell] = (uint16_t)++groups->count;
        }
        bitmap_set(&groups->rows[cells[cell] - 1], row);
    }
}

static void route_categories(const router *self, const gb_channel *channel, const row_run *rows,
                             bitmap *lefts) {
    value_groups groups;
    group_values(rows, channel->feature, &groups);
    for (uint32_t test = channel->first_test; test < channel->first_test + channel->test_count;
         test++) {
        const gb_node node = self->forest->nodes[self->plan->tests[test].node];
        bitmap left = {0};
        for (uint32_t group = 0; group < groups.count; group++)
            left |= groups.rows[group] &
                    -(uint32_t)gb_node_goes_left(&node, self->forest->sets, groups.values[group]);
        lefts[test] = left;
    }
}

void router_run(const router *self, const row_run *rows, bitmap *lefts) {
    assert(rows->count <= BLOCK_ROWS);
    const gb_plan *const plan = self->plan;
    const search *table = self->searches;
    for (uint32_t index = 0; index < plan->channel_count; index++) {
        const gb_channel *const channel = &plan->channels[index];
        if (channel->flags & GB_NODE_CATEGORICAL)
            route_categories(self, channel, rows, lefts);
        else
            table = route_thresholds(plan->tests, channel, table, rows, lefts);
    }
}

/* ---- One row -------------------------------------------------------------------------------- */

/* The number of a channel's tests whose threshold is below `value`. */
static uint32_t count_passed(const gb_plan *plan, const gb_channel *channel, double value) {
    const gb_test *const tests = plan->tests + channel->first_test;
    const double *const cuts = plan->cuts + channel->first_cut;
    uint32_t passed = 0;
    for (uint32_t count = channel->test_count, half; count > 0; count = half) {
        half = count / 2;
        passed += (count - half) & -(uint32_t)(cuts[tests[passed + half].bin - 1] < value);
    }
    return passed;
}

void router_run_row(const router *self, const row_run *rows, float *lefts) {
    const gb_plan *const plan = self->plan;
    for (uint32_t index = 0; index < plan->channel_count; index++) {
        const gb_channel *const channel = &plan->channels[index];
        const gb_test *const tests = plan->tests + channel->first_test;
        float *const signs = lefts + channel->first_test;
        const double value =
            gb_matrix_at(rows->matrix, rows->first, channel->feature, rows->marker);
        if (value != value) {
            for (uint32_t test = 0; test < channel->test_count; test++)
                signs[test] = tests[test].flags & GB_NODE_MISSING_LEFT ? -1 : 1;
        } else if (channel->flags & GB_NODE_CATEGORICAL ||
                   (channel->flags && fabs(value) <= GB_ZERO_BAND)) {
            for (uint32_t test = 0; test < channel->test_count; test++)
                signs[test] = gb_node_goes_left(&self->forest->nodes[tests[test].node],
                                                self->forest->sets, value)
                                  ? -1
                                  : 1;
        } else {
            const uint32_t passed = count_passed(plan, channel, value);
            for (uint32_t test = 0; test < channel->test_count; test++)
                signs[test] = test >= passed ? -1 : 1;
        }
    }
}
