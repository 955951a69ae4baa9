/* Vector sweeps find each feature's highest score and the first bin that has it. Only that bin, of
 * only the features that can win, then goes through gb_split_consider. Bins past a feature's last
 * are empty, so they never score higher than what came before. */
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

/* Each is a loop of its own, without the arithmetic that it does not need. */
typedef enum regime { PLAIN, UNBOUNDED, BOUNDED } regime;

/* `start` is NULL, or a bin in the tile's form that goes left before any other. `wide` and `kind`
 * are constants. */
GB_INLINE peaks sweep(const seeker *self, tile_cells cells, const double *directions,
                      const void *start, bool wide, regime kind) {
    gb_criteria criteria = self->criteria;
    criteria.bounded = kind == BOUNDED;
    if (kind == PLAIN) criteria.alpha = 0;
    if (kind == PLAIN) criteria.row_mask = 0;
    const gb_sum total = self->total;
    const double all_gradient = (double)total.gradient, all_hessian = (double)total.hessian;
    wide_bin wide_left = {0};
    narrow_bin narrow_left = {0};
    if (start && wide) wide_left = *(const wide_bin *)start;
    if (start && !wide) narrow_left = *(const narrow_bin *)start;

    peaks found = {0};
    for (int lane = 0; lane < TILE_LANES; lane++)
        found.scores[lane] = GB_NO_SCORE;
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
            const double score = gb_children_score(&criteria, directions[lane], gradient, hessian,
                                                   all_gradient - gradient, all_hessian - hessian);
            raise_peak(&found, lane, score, bin);
        }
    }
    return found;
}

GB_INLINE peaks sweep_either_form(const seeker *self, tile_cells cells, const double *directions,
                                  const void *start, regime kind) {
    return cells.wide ? sweep(self, cells, directions, start, true, kind)
                      : sweep(self, cells, directions, start, false, kind);
}

static peaks find_peaks(const seeker *self, tile_cells cells, const numeric_lanes *lanes,
                        const void *start) {
    double directions[TILE_LANES];
    for (int lane = 0; lane < TILE_LANES; lane++)
        directions[lane] = gb_direction(lanes->traits[lane]);
    if (self->criteria.bounded) return sweep_either_form(self, cells, directions, start, BOUNDED);
    if (self->criteria.alpha > 0 || self->criteria.row_mask != 0)
        return sweep_either_form(self, cells, directions, start, UNBOUNDED);
    return sweep_either_form(self, cells, directions, start, PLAIN);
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

static void consider_peaks(const seeker *self, tile_cells cells, const numeric_lanes *lanes,
                           const peaks *found) {
    double highest = self->best->score;
    for (int lane = 0; lane < TILE_LANES; lane++)
        if (lanes->features[lane] != NO_FEATURE) highest = GB_MAX(found->scores[lane], highest);
    for (int lane = 0; lane < TILE_LANES && highest != GB_NO_SCORE; lane++) {
        if (lanes->features[lane] == NO_FEATURE || found->scores[lane] != highest) continue;
        const uint32_t bin = (uint32_t)found->bins[lane];
        gb_split_consider(self->best, &self->criteria, self->total, sum_below(cells, bin, lane),
                          cell_sum(cells, 0, lane), (int32_t)lanes->features[lane],
                          lanes->traits[lane], bin);
    }
}

void scan_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes) {
    bool any_lane = false, any_missing = false;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        if (lanes->features[lane] == NO_FEATURE) continue;
        any_lane = true;
        any_missing |= !gb_sum_is_zero(cell_sum(cells, 0, lane));
    }
    for (int missing_left = 0; any_lane && missing_left <= any_missing; missing_left++) {
        if (screen_applies(self, cells)) {
            screen_thresholds(self, cells, lanes, missing_left);
            continue;
        }
        const peaks found = find_peaks(self, cells, lanes, missing_left ? cells.bins : NULL);
        consider_peaks(self, cells, lanes, &found);
    }
}

/* The sum of each lane's bins after its bin 0. */
static wide_bin lane_totals(tile_cells cells) {
    wide_bin totals = {0};
    narrow_bin narrow = {0};
    for (size_t bin = 1; cells.wide && bin < cells.count; bin++)
        cells_add(&totals, (tile_cells){(wide_bin *)cells.bins + bin, 1, true});
    for (size_t bin = 1; !cells.wide && bin < cells.count; bin++)
#pragma omp simd
        for (int lane = 0; lane < TILE_LANES; lane++)
            narrow.cells[lane] += ((const narrow_bin *)cells.bins)[bin].cells[lane];
    cells_add(&totals, (tile_cells){&narrow, 1, false});
    return totals;
}

/* Each lane starts from the sum of those before it. */
void scan_folded(const seeker *self, tile_cells cells, uint32_t feature, uint8_t traits) {
    wide_bin totals = lane_totals(cells);
    gb_sum before[TILE_LANES] = {0};
    for (int lane = 1; lane < TILE_LANES; lane++)
        before[lane] =
            gb_sum_add(before[lane - 1], cell_sum((tile_cells){&totals, 1, true}, 0, lane - 1));
    numeric_lanes lanes = {0};
    memset(lanes.traits, traits, sizeof lanes.traits);

    const gb_sum missing = cell_sum(cells, 0, 0);
    for (int missing_left = 0; missing_left <= !gb_sum_is_zero(missing); missing_left++) {
        wide_bin wide;
        narrow_bin narrow;
        for (int lane = 0; lane < TILE_LANES; lane++) {
            const gb_sum start = missing_left ? gb_sum_add(before[lane], missing) : before[lane];
            wide.gradients[lane] = (double)start.gradient;
            wide.hessians[lane] = (double)start.hessian;
            narrow.cells[lane] = gb_sum_pack(start);
        }
        const peaks found = find_peaks(self, cells, &lanes, cells.wide ? (void *)&wide : &narrow);
        int best = 0;
        for (int lane = 1; lane < TILE_LANES; lane++)
            if (found.scores[lane] > found.scores[best]) best = lane;
        if (found.scores[best] == GB_NO_SCORE || found.scores[best] < self->best->score) continue;
        const uint32_t bin = (uint32_t)found.bins[best];
        gb_split_consider(self->best, &self->criteria, self->total,
                          gb_sum_add(before[best], sum_below(cells, bin, best)), missing,
                          (int32_t)feature, traits, bin_at(cells.count - 1, best, bin));
    }
}
