/* Rows go a block at a time. A block's scattered bins and derivatives are first gathered; then each
 * tile takes the whole block, so that its cells stay in the first-level cache. While that goes on,
 * the next block is fetched from memory. */
#include "train/tally.h"

#include <stdlib.h>

static uint32_t tile_count(const tally *self) {
    return GB_DIVIDE_UP(panel_places(self->bins, self->panel), LANES);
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
GB_INLINE void gather_width(tally *restrict self, const uint32_t *rows, size_t count,
                            const narrow_cell *values, size_t width) {
    const uint8_t *const panel = panel_rows(self->bins, self->panel);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *const bins = panel + rows[i] * width;
#pragma omp simd
        for (size_t place = 0; place < width; place++)
            self->offsets[i][place] = bins[place] * LANES;
        self->values[i] = values[rows[i]];
    }
}

static void gather(tally *self, const uint32_t *rows, size_t count, const narrow_cell *values) {
    switch (panel_width(self->bins, self->panel)) {
    case LANES: gather_width(self, rows, count, values, LANES); break;
    case 2 * LANES: gather_width(self, rows, count, values, 2 * LANES); break;
    default: gather_width(self, rows, count, values, PANEL_PLACES); break;
    }
}

static void list_upcoming(tally *restrict self, const uint32_t *rows, size_t count,
                          const narrow_cell *values) {
    const uint8_t *const panel = panel_rows(self->bins, self->panel);
    const size_t width = panel_width(self->bins, self->panel);
    for (size_t i = 0; i < count; i++) {
        self->upcoming[2 * i] = panel + rows[i] * width;
        self->upcoming[2 * i + 1] = values + rows[i];
    }
}

GB_INLINE void add_row(narrow_cell *restrict cells, const uint16_t *offsets, narrow_cell value,
                       int lanes) {
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; lane++)
        (cells + lane)[offsets[lane]] += value;
}

/* `lanes` is a constant. One line is fetched for every two rows, so a full panel's four tiles fetch
 * the two lines of every row of the next block, at an even pace. */
GB_INLINE void add_lanes(tally *self, uint32_t tile, size_t begin, size_t end, int lanes) {
    narrow_cell *const cells = (narrow_cell *)self->narrow[tile];
    const void *const *const upcoming = self->upcoming + tile * (BLOCK_ROWS / 2);
    size_t i = begin;
    for (; i + 1 < end; i += 2) {
        __builtin_prefetch(upcoming[i / 2], 0, 2);
        add_row(cells, self->offsets[i] + tile * LANES, self->values[i], lanes);
        add_row(cells, self->offsets[i + 1] + tile * LANES, self->values[i + 1], lanes);
    }
    if (i < end) add_row(cells, self->offsets[i] + tile * LANES, self->values[i], lanes);
}

static void add_run(tally *self, size_t begin, size_t end) {
    const uint32_t places = panel_places(self->bins, self->panel);
    for (uint32_t tile = 0; tile < tile_count(self); tile++) {
        switch (GB_MIN(places - tile * LANES, LANES)) {
        case 1: add_lanes(self, tile, begin, end, 1); break;
        case 2: add_lanes(self, tile, begin, end, 2); break;
        case 3: add_lanes(self, tile, begin, end, 3); break;
        case 4: add_lanes(self, tile, begin, end, 4); break;
        case 5: add_lanes(self, tile, begin, end, 5); break;
        case 6: add_lanes(self, tile, begin, end, 6); break;
        case 7: add_lanes(self, tile, begin, end, 7); break;
        default: add_lanes(self, tile, begin, end, LANES); break;
        }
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
    self->wide = wide;
    self->spilled = false;
    self->magnitudes = (gb_sum){0, 0};

    uint32_t count = rows_take(&rows, self->rows[0], BLOCK_ROWS);
    for (int turn = 0; count > 0; turn = !turn) {
        const uint32_t next_count = rows_take(&rows, self->rows[!turn], BLOCK_ROWS);
        gather(self, self->rows[turn], count, values);
        list_upcoming(self, self->rows[!turn], next_count, values);
        add_rows(self, 0, count);
        count = next_count;
    }
    if (self->spilled) tally_spill(self);
}
