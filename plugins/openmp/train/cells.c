#include "train/cells.h"

/* to = base + sign * from, where a NULL base is zero. All but the arrays are constants. */
GB_INLINE void combine(wide_bin *to, const wide_bin *base, double sign, const void *from, bool wide,
                       uint32_t count) {
    for (size_t bin = 0; bin < count; bin++) {
#pragma omp simd
        for (int lane = 0; lane < TILE_LANES; lane++) {
            const double gradient = sign * cell_gradient(from, wide, bin, lane);
            const double hessian = sign * cell_hessian(from, wide, bin, lane);
            to[bin].gradients[lane] = base ? base[bin].gradients[lane] + gradient : gradient;
            to[bin].hessians[lane] = base ? base[bin].hessians[lane] + hessian : hessian;
        }
    }
}

GB_INLINE void combine_tile(wide_bin *to, const wide_bin *base, double sign, tile_cells from) {
    if (!base) __builtin_unreachable();
    if (from.wide)
        combine(to, base, sign, from.bins, true, from.count);
    else
        combine(to, base, sign, from.bins, false, from.count);
}

void cells_widen(wide_bin *to, tile_cells from) {
    if (from.wide)
        memcpy(to, from.bins, tile_bytes(from));
    else
        combine(to, NULL, 1, from.bins, false, from.count);
}

void cells_add(wide_bin *to, tile_cells from) {
    combine_tile(to, to, 1, from);
}

/* The rows of `part` are among those of `whole`, so a part that is wide only because it was summed
 * in pieces still fits a narrow cell. */
static void subtract_from_narrow(narrow_bin *to, const narrow_bin *whole, tile_cells part) {
    for (size_t bin = 0; part.wide && bin < part.count; bin++) {
        const wide_bin *const taken = (const wide_bin *)part.bins + bin;
        for (int lane = 0; lane < TILE_LANES; lane++)
            to[bin].cells[lane] =
                whole[bin].cells[lane] - narrow_pack((gb_fixed){(int32_t)taken->gradients[lane],
                                                                (int32_t)taken->hessians[lane]});
    }
    for (size_t bin = 0; !part.wide && bin < part.count; bin++) {
        const narrow_bin *const taken = (const narrow_bin *)part.bins + bin;
#pragma omp simd
        for (int lane = 0; lane < TILE_LANES; lane++)
            to[bin].cells[lane] = whole[bin].cells[lane] - taken->cells[lane];
    }
}

tile_cells cells_subtract(void *room, tile_cells whole, tile_cells part) {
    if (whole.wide)
        combine_tile(room, whole.bins, -1, part);
    else
        subtract_from_narrow(room, whole.bins, part);
    return (tile_cells){room, whole.count, whole.wide};
}
