/* A block's scattered bins and derivatives are first gathered. Then each tile takes the whole
 * block, so that its cells stay in the first-level cache, while the next block is fetched from
 * memory. */
#include "train/tally.h"

/* `width` is a constant. */
GB_INLINE void gather_width(tally *self, size_t count, size_t width) {
    const uint8_t *const bins = self->panel->rows;
    const uint32_t *const rows = self->rows[self->turn];
    const narrow_cell *const values = self->all_values;
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        for (size_t tile = 0; tile < width / TILE_LANES; tile++)
            memcpy(&self->tiles[tile][i], bins + row * width + tile * TILE_LANES, TILE_LANES);
        self->values[i] = values[row];
    }
}

void dense_gather(tally *self, size_t count) {
    switch (self->panel->width) {
    case TILE_LANES: gather_width(self, count, TILE_LANES); break;
    case 2 * TILE_LANES: gather_width(self, count, 2 * TILE_LANES); break;
    default: gather_width(self, count, DENSE_PLACES); break;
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
    for (; i + DENSE_TILES <= end; i += DENSE_TILES) {
        const size_t ahead = tile.upcoming[i / DENSE_TILES];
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

void dense_add(tally *self, size_t begin, size_t end) {
    for (size_t i = 0; i < self->panel->tiles; i++) {
        const pass tile = {
            .cells = self->narrow + panel_bins_before(self->bins, self->panel, (uint32_t)i),
            .bins = self->tiles[i],
            .all_bins = self->panel->rows,
            .width = self->panel->width,
            .values = self->values,
            .upcoming = self->rows[!self->turn] + i * (BLOCK_ROWS / DENSE_TILES),
            .all_values = self->all_values,
        };
        add_tile(&tile, begin, end, self->panel->places - (uint32_t)i * TILE_LANES);
    }
}
