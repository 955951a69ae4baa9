/* The usual search, at half the cost: scores are estimated in float32, and only those bins go
 * through gb_split_consider whose estimates are within their error of the highest.
 *
 * Both children's sums are exact until they are converted, and nothing is subtracted afterwards. An
 * estimate is therefore within a dozen roundings of gb_children_score. */
#include "train/scan.h"

#define ERROR_BAND (1 - 0x1p-19f)

typedef int32_t tile_ints __attribute__((vector_size(4 * TILE_LANES)));
typedef float tile_floats __attribute__((vector_size(4 * TILE_LANES), may_alias));

#define AS_FLOATS(ints) __builtin_convertvector(ints, tile_floats)

/* The order in which lanes are cheapest to take from a narrow bin. */
static const int lane_at[TILE_LANES] = {0, 1, 4, 5, 2, 3, 6, 7};

/* The left child's sums, as the threshold rises. */
typedef struct prefix {
    tile_ints gradients, hessians;
} prefix;

GB_INLINE void add_bin(prefix *left, const narrow_bin *bin) {
    const tile_floats low = ((const tile_floats *)bin)[0], high = ((const tile_floats *)bin)[1];
    left->hessians += (tile_ints)__builtin_shufflevector(low, high, 0, 2, 8, 10, 4, 6, 12, 14);
    left->gradients += (tile_ints)__builtin_shufflevector(low, high, 1, 3, 9, 11, 5, 7, 13, 15);
}

/* Fills in seeker.estimates, with zeros where a split is not allowed. Returns each lane's highest.
 */
static estimates estimate(const seeker *self, tile_cells cells, bool missing_left) {
    const narrow_bin *const bins = cells.bins;
    const int32_t gradient = (int32_t)self->total.gradient, hessian = (int32_t)self->total.hessian;
    const int32_t too_light = (int32_t)ceil(self->criteria.least_hessian) - 1;
    const float lambda = (float)self->criteria.lambda;
    estimates *const all = self->estimates, highest = {0};
    prefix left = {0};
    if (missing_left) add_bin(&left, bins);
    for (size_t bin = 1; bin < cells.count; bin++) {
        add_bin(&left, &bins[bin]);
        const prefix right = {gradient - left.gradients, hessian - left.hessians};
        const tile_floats left_pull = AS_FLOATS(left.gradients);
        const tile_floats right_pull = AS_FLOATS(right.gradients);
        const tile_floats scores = left_pull * left_pull / (AS_FLOATS(left.hessians) + lambda) +
                                   right_pull * right_pull / (AS_FLOATS(right.hessians) + lambda);
        const tile_ints bits =
            (tile_ints)scores & (left.hessians > too_light) & (right.hessians > too_light);
        memcpy(&all[bin], &bits, sizeof bits);
    }
    for (size_t bin = 1; bin < cells.count; bin++)
#pragma omp simd
        for (int i = 0; i < TILE_LANES; i++)
            highest.bits[i] = GB_MAX(all[bin].bits[i], highest.bits[i]);
    return highest;
}

/* `i` is the lane's place among the estimates. An empty bin only repeats the one before it. */
static void consider_from(const seeker *self, tile_cells cells, const numeric_lanes *lanes, int i,
                          int32_t bar) {
    const narrow_bin *const bins = cells.bins;
    const estimates *const all = self->estimates;
    const int lane = lane_at[i];
    narrow_cell below = 0;
    for (uint32_t bin = 1; bin < cells.count; bin++) {
        below += bins[bin].cells[lane];
        if (all[bin].bits[i] < bar || (bin > 1 && bins[bin].cells[lane] == 0)) continue;
        gb_split_consider(self->best, &self->criteria, self->total, gb_sum_unpack(below),
                          gb_sum_unpack(bins->cells[lane]), (int32_t)lanes->features[lane],
                          lanes->traits[lane], bin);
    }
}

/* Within these limits no estimate overflows, and none that is above zero underflows. */
bool screen_applies(const seeker *self, tile_cells cells) {
    const gb_criteria *const criteria = &self->criteria;
    return !cells.wide && !criteria->bounded && criteria->alpha == 0 && criteria->row_mask == 0 &&
           self->total.hessian <= INT32_MAX && criteria->lambda <= INT32_MAX;
}

/* A split whose score is zero has no gain, so gb_split_settle would drop it. */
void screen_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes,
                       bool missing_left) {
    estimates highest = estimate(self, cells, missing_left);
    int32_t top = 0;
    for (int i = 0; i < TILE_LANES; i++) {
        if (lanes->features[lane_at[i]] == NO_FEATURE) highest.bits[i] = 0;
        top = GB_MAX(highest.bits[i], top);
    }
    const double score = GB_MAX(gb_bits_float((uint32_t)top), self->best->score);
    const int32_t bar = (int32_t)gb_float_bits((float)score * ERROR_BAND);
    for (int i = 0; top > 0 && i < TILE_LANES; i++)
        if (highest.bits[i] >= bar) consider_from(self, cells, lanes, i, bar);
}
