/* Rows go a block at a time. A block's scattered bins and derivatives are first gathered; then each
 * tile takes the whole block, so that its cells stay in the first-level cache. While that goes on,
 * the next block is fetched from memory. */
#include "train/tally.h"

#include <stdlib.h>

static uint32_t tile_count(const tally *self) {
    return GB_DIVIDE_UP(panel_places(self->bins, self->panel), TILE_LANES);
}

static tile_cells narrow_tile(tally *self, uint32_t tile) {
    const uint32_t count = tile_bins(self->bins, self->panel * PANEL_TILES + tile);
    return (tile_cells){self->narrow[tile], count, false};
}

tile_cells tally_tile(tally *self, uint32_t tile) {
    const tile_cells narrow = narrow_tile(self, tile);
    return self->spilled ? (tile_cells){self->wide->tiles[tile], narrow.count, true} : narrow;
}

void tally_clear(tally *self, uint32_t tile) {
    if (!self->spilled) memset(self->narrow[tile], 0, tile_bytes(narrow_tile(self, tile)));
}

void tally_spill(tally *self) {
    if (self->spilled && gb_sum_is_zero(self->magnitudes)) return;
    for (uint32_t tile = 0; tile < tile_count(self); tile++) {
        const tile_cells narrow = narrow_tile(self, tile);
        (self->spilled ? cells_add : cells_widen)(self->wide->tiles[tile], narrow);
        memset(narrow.bins, 0, tile_bytes(narrow));
    }
    self->spilled = true;
    self->magnitudes = (gb_sum){0, 0};
}

/* `width` is a constant. */
GB_INLINE void gather_width(tally *self, size_t count, size_t width) {
    const uint8_t *const panel = panel_rows(self->bins, self->panel);
    const uint32_t *const rows = self->rows[self->turn];
    const narrow_cell *const values = self->all_values;
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        for (size_t tile = 0; tile < width / TILE_LANES; tile++)
            memcpy(&self->block[tile][i], panel + row * width + tile * TILE_LANES, TILE_LANES);
        self->values[i] = values[row];
    }
}

static void gather(tally *self, size_t count) {
    switch (panel_width(self->bins, self->panel)) {
    case TILE_LANES: gather_width(self, count, TILE_LANES); break;
    case 2 * TILE_LANES: gather_width(self, count, 2 * TILE_LANES); break;
    default: gather_width(self, count, PANEL_PLACES); break;
    }
}

/* One tile's view of a block. */
typedef struct pass {
    narrow_bin *cells;
    const uint64_t *bins;
    const narrow_cell *values;
    const uint32_t *upcoming; /* This tile's share of the next block. */
    const uint8_t *all_bins;
    size_t width;
    const narrow_cell *all_values;
} pass;

GB_INLINE void add_row(const pass *tile, size_t i, int lanes) {
    const narrow_cell value = tile->values[i];
    const uint64_t bins = tile->bins[i];
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; lane++) {
        const int turn = (8 * lane + 58) % 64; /* Leaves the lane's byte times 64. */
        const size_t offset = (bins >> turn | bins << (64 - turn)) & 255 * sizeof(narrow_bin);
        ((narrow_bin *)((char *)tile->cells + offset))->cells[lane] += value;
    }
}

/* `lanes` is a constant. A full panel's four tiles fetch the next block at an even pace. */
GB_INLINE void add_lanes(pass tile, size_t begin, size_t end, int lanes) {
    size_t i = begin;
    for (; i + PANEL_TILES <= end; i += PANEL_TILES) {
        const size_t ahead = tile.upcoming[i / PANEL_TILES];
        __builtin_prefetch(tile.all_bins + ahead * tile.width, 0, 2);
        add_row(&tile, i, lanes);
        add_row(&tile, i + 1, lanes);
        __builtin_prefetch(tile.all_values + ahead, 0, 2);
        add_row(&tile, i + 2, lanes);
        add_row(&tile, i + 3, lanes);
    }
    for (; i < end; i++)
        add_row(&tile, i, lanes);
}

__attribute__((noinline)) static void add_tile(const pass *tile, size_t begin, size_t end,
                                               uint32_t lanes) {
    switch (lanes) {
    case 1: add_lanes(*tile, begin, end, 1); break;
    case 2: add_lanes(*tile, begin, end, 2); break;
    case 3: add_lanes(*tile, begin, end, 3); break;
    case 4: add_lanes(*tile, begin, end, 4); break;
    case 5: add_lanes(*tile, begin, end, 5); break;
    case 6: add_lanes(*tile, begin, end, 6); break;
    case 7: add_lanes(*tile, begin, end, 7); break;
    default: add_lanes(*tile, begin, end, TILE_LANES); break;
    }
}

static void add_run(tally *self, size_t begin, size_t end) {
    for (size_t i = 0; i < tile_count(self); i++) {
        const pass tile = {
            .cells = self->narrow[i],
            .bins = self->block[i],
            .all_bins = panel_rows(self->bins, self->panel),
            .width = panel_width(self->bins, self->panel),
            .values = self->values,
            .upcoming = self->rows[!self->turn] + i * (BLOCK_ROWS / PANEL_TILES),
            .all_values = self->all_values,
        };
        add_tile(&tile, begin, end,
                 panel_places(self->bins, self->panel) - (uint32_t)i * TILE_LANES);
    }
}

static gb_sum magnitudes_of(const narrow_cell *values, size_t count) {
    int64_t gradient = 0, hessian = 0;
    for (size_t i = 0; i < count; i++) {
        gradient += abs((int32_t)(values[i] >> 32));
        hessian += (uint32_t)values[i];
    }
    return (gb_sum){gradient, hessian};
}

static bool fits(gb_sum magnitudes) {
    return GB_MAX(magnitudes.gradient, magnitudes.hessian) <= INT32_MAX;
}

/* Any one row fits narrow cells. Since the mean magnitude is near 2^16, spills come about once in
 * 2^15 rows, however the large ones are spread. */
static void add_rows(tally *self, size_t begin, size_t end) {
    const gb_sum run = magnitudes_of(self->values + begin, end - begin);
    if (!fits(run)) {
        add_rows(self, begin, (begin + end) / 2);
        add_rows(self, (begin + end) / 2, end);
        return;
    }
    if (!fits(gb_sum_add(self->magnitudes, run))) tally_spill(self);
    self->magnitudes = gb_sum_add(self->magnitudes, run);
    add_run(self, begin, end);
}

void tally_rows(tally *self, const gb_bins *bins, uint32_t panel, row_cursor rows,
                const narrow_cell *values, wide_panel *wide) {
    self->bins = bins;
    self->panel = panel;
    self->all_values = values;
    self->wide = wide;
    self->spilled = false;
    self->magnitudes = (gb_sum){0, 0};

    uint32_t count = rows_take(&rows, self->rows[self->turn], BLOCK_ROWS);
    while (count > 0) {
        const uint32_t next_count = rows_take(&rows, self->rows[!self->turn], BLOCK_ROWS);
        gather(self, count);
        add_rows(self, 0, count);
        self->turn = !self->turn;
        count = next_count;
    }
    if (self->spilled) tally_spill(self);
}
