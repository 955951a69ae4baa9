/* Vector sweeps find each feature's highest score and the first bin that has it. Only that bin, of
 * only the features that can win, then goes through gb_split_consider. Lanes past the last feature
 * and bins past a feature's last are empty, so they never score higher than what came before. */
#include "train/scan.h"

typedef struct peaks {
    double scores[LANES], bins[LANES];
} peaks;

/* The flags are constants. */
GB_INLINE peaks sweep(const gb_criteria *shared, gb_sum total, tile_cells cells, bool missing_left,
                      bool wide, bool limited) {
    const gb_criteria criteria = *shared;
    const double all_gradient = (double)total.gradient, all_hessian = (double)total.hessian;
    double gradients[LANES], hessians[LANES], scores[LANES] = {0}, bins[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++) {
        gradients[lane] = missing_left ? cell_gradient(cells.bins, wide, 0, lane) : 0;
        hessians[lane] = missing_left ? cell_hessian(cells.bins, wide, 0, lane) : 0;
    }
    for (int32_t bin = 1; bin < (int32_t)cells.count; bin++) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const double gradient = gradients[lane] += cell_gradient(cells.bins, wide, bin, lane);
            const double hessian = hessians[lane] += cell_hessian(cells.bins, wide, bin, lane);
            const double score = gb_children_score(&criteria, limited, gradient, hessian,
                                                   all_gradient - gradient, all_hessian - hessian);
            bins[lane] = score > scores[lane] ? bin : bins[lane];
            scores[lane] = GB_MAX(score, scores[lane]);
        }
    }
    peaks found;
    memcpy(found.scores, scores, sizeof scores);
    memcpy(found.bins, bins, sizeof bins);
    return found;
}

static peaks find_peaks(const gb_criteria *criteria, gb_sum total, tile_cells cells,
                        bool missing_left) {
    if (criteria->limit > 0)
        return cells.wide ? sweep(criteria, total, cells, missing_left, true, true)
                          : sweep(criteria, total, cells, missing_left, false, true);
    return cells.wide ? sweep(criteria, total, cells, missing_left, true, false)
                      : sweep(criteria, total, cells, missing_left, false, false);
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
               const uint32_t features[LANES]) {
    bool any_missing = false;
    for (int lane = 0; lane < LANES; lane++)
        any_missing |= !gb_sum_is_zero(cell_sum(cells, 0, lane));

    for (int missing_left = 0; missing_left <= any_missing; missing_left++) {
        const peaks found = find_peaks(criteria, total, cells, missing_left);
        double highest = best->score;
        for (int lane = 0; lane < LANES; lane++)
            highest = GB_MAX(found.scores[lane], highest);
        for (int lane = 0; lane < LANES && highest > 0; lane++) {
            if (found.scores[lane] != highest) continue;
            const uint32_t bin = (uint32_t)found.bins[lane];
            gb_split_consider(best, criteria, total, sum_below(cells, bin, lane),
                              cell_sum(cells, 0, lane), (int32_t)features[lane], bin);
        }
    }
}
