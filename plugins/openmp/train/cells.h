/* The histogram of one tile, in either of two forms.
 *
 * A *narrow* cell is a gb_packed, so that a row costs one addition. It serves rows whose
 * magnitudes total less than 2^31, as those of most nodes do. A *wide* cell is two doubles, which
 * hold any gb_sum exactly. */
#ifndef GB_OPENMP_TRAIN_CELLS_H
#define GB_OPENMP_TRAIN_CELLS_H

#include "gb_fixed.h"
#include "train/bins.h"

typedef gb_packed narrow_cell;

typedef struct narrow_bin {
    _Alignas(64) narrow_cell cells[TILE_LANES];
} narrow_bin;

typedef struct wide_bin {
    _Alignas(64) double gradients[TILE_LANES];
    double hessians[TILE_LANES];
} wide_bin;

typedef struct tile_cells {
    void *bins; /* narrow_bin or wide_bin */
    uint32_t count;
    bool wide;
} tile_cells;

GB_INLINE narrow_cell narrow_pack(gb_fixed fixed) {
    return gb_sum_pack(gb_sum_of(fixed));
}

/* A 32-bit integer set into the fraction of 2^52 makes 2^52 plus itself. Unlike a conversion, this
 * needs no shuffle of a vector's lanes. */
GB_INLINE double narrow_hessian(narrow_cell cell) {
    return gb_bits_double((cell & UINT32_MAX) | gb_double_bits(0x1p52)) - 0x1p52;
}

GB_INLINE double narrow_gradient(narrow_cell cell) {
    return gb_bits_double(cell >> 32 ^ gb_double_bits(0x1p52 + 0x1p31)) - (0x1p52 + 0x1p31);
}

/* `wide` is that of the tile: in a loop, pass a constant. */
GB_INLINE double cell_gradient(const void *bins, bool wide, size_t bin, int lane) {
    return wide ? ((const wide_bin *)bins)[bin].gradients[lane]
                : narrow_gradient(((const narrow_bin *)bins)[bin].cells[lane]);
}

GB_INLINE double cell_hessian(const void *bins, bool wide, size_t bin, int lane) {
    return wide ? ((const wide_bin *)bins)[bin].hessians[lane]
                : narrow_hessian(((const narrow_bin *)bins)[bin].cells[lane]);
}

static inline gb_sum cell_sum(tile_cells tile, size_t bin, int lane) {
    return (gb_sum){(int64_t)cell_gradient(tile.bins, tile.wide, bin, lane),
                    (int64_t)cell_hessian(tile.bins, tile.wide, bin, lane)};
}

/* Of a cell from cell_at. */
static inline gb_sum sum_at(tile_cells tile, size_t cell) {
    if (!tile.wide) return gb_sum_unpack(((const narrow_cell *)tile.bins)[cell]);
    return cell_sum(tile, cell / TILE_LANES, (int)(cell % TILE_LANES));
}

static inline size_t tile_bytes(tile_cells tile) {
    return tile.count * (tile.wide ? sizeof(wide_bin) : sizeof(narrow_bin));
}

#define cells_widen PER_ISA(cells_widen)
#define cells_add PER_ISA(cells_add)
#define cells_subtract PER_ISA(cells_subtract)

/* Copies `from` into wide cells, or adds it to them. */
void cells_widen(wide_bin *to, tile_cells from);
void cells_add(wide_bin *to, tile_cells from);

/* Writes `whole` less `part` to `room`, which may be where `whole` is, in the form of `whole`. */
tile_cells cells_subtract(void *room, tile_cells whole, tile_cells part);

#endif
