#include "train/tally.h"

#include <stdlib.h>

static tile_cells narrow_tile(const tally *self, uint32_t tile) {
    return (tile_cells){self->narrow + panel_bins_before(self->bins, self->panel, tile),
                        tile_bins(self->bins, self->panel->first_tile + tile), false};
}

static tile_cells settled_tile(const tally *self, uint32_t tile) {
    const tile_cells narrow = narrow_tile(self, tile);
    if (self->panel->row_starts) listed_settle(self, tile, narrow);
    return narrow;
}

static wide_bin *wide_tile(const tally *self, uint32_t tile) {
    return self->wide + panel_bins_before(self->bins, self->panel, tile);
}

tile_cells tally_tile(tally *self, uint32_t tile) {
    if (!self->spilled) return settled_tile(self, tile);
    return (tile_cells){wide_tile(self, tile), narrow_tile(self, tile).count, true};
}

void tally_clear(tally *self, uint32_t tile) {
    const tile_cells narrow = narrow_tile(self, tile);
    if (!self->spilled) memset(narrow.bins, 0, tile_bytes(narrow));
}

void tally_spill(tally *self) {
    if (self->spilled && gb_sum_is_zero(self->magnitudes)) return;
    dense_unstack(self);
    for (uint32_t tile = 0; tile < self->panel->tiles; tile++) {
        const tile_cells narrow = settled_tile(self, tile);
        (self->spilled ? cells_add : cells_widen)(wide_tile(self, tile), narrow);
        memset(narrow.bins, 0, tile_bytes(narrow));
    }
    self->spilled = true;
    self->magnitudes = (gb_sum){0, 0};
    self->total = 0;
}

static bool fits(gb_sum magnitudes) {
    return GB_MAX(magnitudes.gradient, magnitudes.hessian) <= INT32_MAX;
}

/* Any one row fits narrow cells. Since the mean magnitude is near 2^16, spills come about once in
 * 2^15 rows, however the large ones are spread. */
static void add_rows(tally *self, size_t begin, size_t end) {
    gb_sum magnitudes = {0, 0};
    narrow_cell total = 0;
    for (size_t i = begin; i < end; i++) {
        magnitudes.gradient += abs((int32_t)(self->values[i] >> 32));
        magnitudes.hessian += (uint32_t)self->values[i];
        total += self->values[i];
    }
    if (!fits(magnitudes)) {
        add_rows(self, begin, (begin + end) / 2);
        add_rows(self, (begin + end) / 2, end);
        return;
    }
    if (!fits(gb_sum_add(self->magnitudes, magnitudes))) tally_spill(self);
    self->magnitudes = gb_sum_add(self->magnitudes, magnitudes);
    self->total += total;
    self->magnitude += magnitudes.gradient;
    (self->panel->stack_count ? dense_add : listed_add)(self, begin, end);
}

void tally_rows(tally *self, const panel *part, row_cursor rows, const narrow_cell *values,
                wide_bin *wide) {
    self->panel = part;
    self->all_values = values;
    self->wide = wide;
    self->spilled = false;
    self->magnitudes = (gb_sum){0, 0};
    self->total = 0;
    self->magnitude = 0;

    uint32_t count = rows_take(&rows, self->rows[self->turn], BLOCK_ROWS);
    while (count > 0) {
        const uint32_t next_count = rows_take(&rows, self->rows[!self->turn], BLOCK_ROWS);
        (part->stack_count ? dense_gather : listed_gather)(self, count);
        add_rows(self, 0, count);
        self->turn = !self->turn;
        count = next_count;
    }
    (self->spilled ? tally_spill : dense_unstack)(self);
}
