/* Vector sweeps find each feature's highest score and the first bin that has it. Only that bin, of
 * only the features that can win, then goes through gb_split_consider. Lanes past the last feature
 * and bins past a feature's last are empty, so they never score higher than what came before. */
#include "train/scan.h"

typedef struct peaks {
    double scores[TILE_LANES];
    uint64_t bins[TILE_LANES];
} peaks;

/* By masks, because GCC turns `?:` here into a branch around a masked store. */
GB_INLINE void raise_peak(peaks *found, int lane, double score, uint64_t bin) {
    const uint64_t higher = -(uint64_t)(score > found->scores[lane]);
    const uint64_t old = gb_double_bits(found->scores[lane]);
    found->scores[lane] = gb_bits_double(old ^ ((old ^ gb_double_bits(score)) & higher));
    found->bins[lane] ^= (found->bins[lane] ^ bin) & higher;
}

typedef enum penalties { ONLY_L2, WITH_L1, WITH_LIMIT } penalties;

/* `wide` and `kind` are constants. */
GB_INLINE peaks sweep(const gb_criteria *shared, gb_sum total, tile_cells cells, bool missing_left,
                      bool wide, penalties kind) {
    gb_criteria criteria = *shared;
    if (kind == ONLY_L2) criteria.alpha = 0;
    const double all_gradient = (double)total.gradient, all_hessian = (double)total.hessian;
    wide_bin wide_left = {0};
    narrow_bin narrow_left = {0};
    if (missing_left && wide) wide_left = *(const wide_bin *)cells.bins;
    if (missing_left && !wide) narrow_left = *(const narrow_bin *)cells.bins;

    peaks found = {0};
    for (size_t bin = 1; bin < cells.count; bin++) {
#pragma omp simd
        for (int lane = 0; lane < TILE_LANES; lane++) {
            double gradient, hessian;
            if (wide) {
                gradient = wide_left.gradients[lane] += cell_gradient(cells.bins, true, bin, lane);
                hessian = wide_left.hessians[lane] += cell_hessian(cells.bins, true, bin, lane);
            } else {
                narrow_left.cells[lane] += ((const narrow_bin *)cells.bins)[bin].cells[lane];
                gradient = narrow_gradient(narrow_left.cells[lane]);
                hessian = narrow_hessian(narrow_left.cells[lane]);
            }
            const double score = gb_children_score(&criteria, kind == WITH_LIMIT, gradient, hessian,
                                                   all_gradient - gradient, all_hessian - hessian);
            raise_peak(&found, lane, score, bin);
        }
    }
    return found;
}

GB_INLINE peaks sweep_either_form(const gb_criteria *criteria, gb_sum total, tile_cells cells,
                                  bool missing_left, penalties kind) {
    return cells.wide ? sweep(criteria, total, cells, missing_left, true, kind)
                      : sweep(criteria, total, cells, missing_left, false, kind);
}

static peaks find_peaks(const gb_criteria *criteria, gb_sum total, tile_cells cells,
                        bool missing_left) {
    if (criteria->limit > 0)
        return sweep_either_form(criteria, total, cells, missing_left, WITH_LIMIT);
    if (criteria->alpha > 0)
        return sweep_either_form(criteria, total, cells, missing_left, WITH_L1);
    return sweep_either_form(criteria, total, cells, missing_left, ONLY_L2);
}

static gb_sum sum_below(tile_cells cells, uint32_t last, int lane) {
    double gradient = 0, hessian = 0;
    narrow_cell narrow = 0;
    for (uint32_t bin = 1; !cells.wide && bin <= last; bin++)
        narrow += ((const narrow_bin *)cells.bins)[bin].cells[lane];
    for (uint32_t bin = 1; cells.wide && bin <= last; bin++) {
        gradient += cell_gradient(cells.bins, true, bin, lane);
        hessian += cell_hessian(cells.bins, true, bin, lane);
    }
    return (gb_sum){(int64_t)(gradient + narrow_gradient(narrow)),
                    (int64_t)(hessian + narrow_hessian(narrow))};
}

void scan_tile(gb_split *best, const gb_criteria *criteria, gb_sum total, tile_cells cells,
               const uint32_t features[TILE_LANES]) {
    bool any_missing = false;
    for (int lane = 0; lane < TILE_LANES; lane++)
        any_missing |= !gb_sum_is_zero(cell_sum(cells, 0, lane));

    for (int missing_left = 0; missing_left <= any_missing; missing_left++) {
        const peaks found = find_peaks(criteria, total, cells, missing_left);
        double highest = best->score;
        for (int lane = 0; lane < TILE_LANES; lane++)
            highest = GB_MAX(found.scores[lane], highest);
        for (int lane = 0; lane < TILE_LANES && highest > 0; lane++) {
            if (found.scores[lane] != highest) continue;
            const uint32_t bin = (uint32_t)found.bins[lane];
            gb_split_consider(best, criteria, total, sum_below(cells, bin, lane),
                              cell_sum(cells, 0, lane), (int32_t)features[lane], bin);
        }
    }
}
