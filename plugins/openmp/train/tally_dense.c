/* A block's scattered bins and derivatives are first gathered. Then each tile takes the whole
 * block, so that its cells stay in the first-level cache, while the next block is fetched from
 * memory. */
#include "train/tally.h"

/* `tiles` and `bytes` are constants. */
GB_INLINE void gather_tiles(tally *self, size_t count, size_t tiles, size_t bytes) {
    const uint64_t *const bins = self->panel->rows;
    const uint32_t *const rows = self->rows[self->turn];
    const narrow_cell *const values = self->all_values;
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        for (size_t tile = 0; tile < tiles; tile++)
            memcpy(&self->tiles[tile][i * bytes], bins + (row * tiles + tile) * bytes,
                   TILE_LANES * bytes);
        self->values[i] = values[row];
    }
}

GB_INLINE void gather_bytes(tally *self, size_t count, size_t bytes) {
    switch (self->panel->tiles) {
    case 1: gather_tiles(self, count, 1, bytes); break;
    case 2: gather_tiles(self, count, 2, bytes); break;
    default: gather_tiles(self, count, DENSE_TILES, bytes); break;
    }
}

void dense_gather(tally *self, size_t count) {
    if (self->bins->bin_bytes == 1)
        gather_bytes(self, count, 1);
    else
        gather_bytes(self, count, 2);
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

GB_INLINE void add_row(const pass *tile, size_t i, int lanes, int bytes) {
    const narrow_cell value = tile->values[i];
    const uint64_t words[2] = {tile->bins[i * bytes], tile->bins[i * bytes + bytes - 1]};
    const size_t mask = ((1 << 8 * bytes) - 1) * sizeof(narrow_bin);
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; lane++) {
        const uint64_t bins = words[lane * bytes / 8];
        const int turn = (8 * bytes * lane + 58) % 64; /* Leaves the lane's bin times 64. */
        const size_t offset = (bins >> turn | bins << (64 - turn)) & mask;
        ((narrow_bin *)((char *)tile->cells + offset))->cells[lane] += value;
    }
}

/* `lanes` and `bytes` are constants. A full panel's four tiles fetch the next block at an even
 * pace. */
GB_INLINE void add_lanes(pass tile, size_t begin, size_t end, int lanes, int bytes) {
    size_t i = begin;
    for (; i + DENSE_TILES <= end; i += DENSE_TILES) {
        const size_t ahead = tile.upcoming[i / DENSE_TILES];
        __builtin_prefetch(tile.all_bins + ahead * tile.width, 0, 2);
        add_row(&tile, i, lanes, bytes);
        add_row(&tile, i + 1, lanes, bytes);
        __builtin_prefetch(tile.all_values + ahead, 0, 2);
        add_row(&tile, i + 2, lanes, bytes);
        add_row(&tile, i + 3, lanes, bytes);
    }
    for (; i < end; i++)
        add_row(&tile, i, lanes, bytes);
}

GB_INLINE void add_tile(const pass *tile, size_t begin, size_t end, uint32_t lanes, int bytes) {
    switch (lanes) {
    case 1: add_lanes(*tile, begin, end, 1, bytes); break;
    case 2: add_lanes(*tile, begin, end, 2, bytes); break;
    case 3: add_lanes(*tile, begin, end, 3, bytes); break;
    case 4: add_lanes(*tile, begin, end, 4, bytes); break;
    case 5: add_lanes(*tile, begin, end, 5, bytes); break;
    case 6: add_lanes(*tile, begin, end, 6, bytes); break;
    case 7: add_lanes(*tile, begin, end, 7, bytes); break;
    default: add_lanes(*tile, begin, end, TILE_LANES, bytes); break;
    }
}

__attribute__((noinline)) static void add_bytes(const pass *tile, size_t begin, size_t end,
                                                uint32_t lanes) {
    add_tile(tile, begin, end, lanes, 1);
}

__attribute__((noinline)) static void add_pairs(const pass *tile, size_t begin, size_t end,
                                                uint32_t lanes) {
    add_tile(tile, begin, end, lanes, 2);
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
        (self->bins->bin_bytes == 1 ? add_bytes : add_pairs)(
            &tile, begin, end, self->panel->places - (uint32_t)i * TILE_LANES);
    }
}
