/* Choosing one feature's cuts from a sample of its values.
 *
 * The sample is sorted into its distinct values, each with its number of repeats. Then:
 *
 *     gb_cutter_begin
 *     gb_cutter_settle                 until it is true, with every value's gb_cutter_crowding
 *     gb_cutter_ends_bin               before each value but the first, until gb_cutter_is_done;
 *                                      where it is true, gb_threshold_between and gb_cutter_advance
 *
 * Between two cuts the cutter does not change, so many values may be tried at once. */
#ifndef GB_QUANTILES_H
#define GB_QUANTILES_H

#include "gb_math.h"

/* Keys compare as their values do, with -0 and 0 equal. Negating rather than inverting the bits
 * keeps the zeros at the end of a widened float32, which a sort then skips. */
GB_INLINE uint64_t gb_sort_key(double value) {
    const uint64_t bits = gb_double_bits(value), sign = (uint64_t)1 << 63;
    return bits & sign ? -(bits ^ sign) + sign : bits + sign;
}

GB_INLINE double gb_sort_value(uint64_t key) {
    const uint64_t sign = (uint64_t)1 << 63;
    return gb_bits_double(key & sign ? key - sign : -key);
}

/* A threshold from `low` up to but not including `high`. It lies midway, and where possible each
 * value stays on its side when rounded to float32, as other libraries will round it. */
GB_INLINE double gb_threshold_between(double low, double high) {
    const double least = GB_MAX(low, (double)(float)low);
    const double bound = GB_MIN(high, (double)(float)high);
    const double middle = low / 2 + high / 2, rounded = (float)middle;
    if (rounded >= least && rounded < bound) return rounded;
    if (middle >= least && middle < bound) return middle;
    if (least < bound) return least;
    return middle >= low && middle < high ? middle : low;
}

/* A feature's *usual* value is the lowest of its commonest, or NaN if at least as many rows are
 * missing. This is the part of the sample that has another. */
GB_INLINE double gb_other_share(uint32_t usual_rows, uint32_t sampled_rows) {
    return 1 - (double)usual_rows / GB_MAX(sampled_rows, 1);
}

typedef struct gb_cutter {
    uint32_t distinct, bins, made;
    uint64_t share; /* The rows that a bin should hold. A value with that many is *common*. */
    uint64_t very_common;
    uint64_t unbinned; /* The gb_cutter_weight of the open bin and beyond. */
} gb_cutter;

typedef struct gb_crowding {
    uint32_t common_values, rare_rows;
} gb_crowding;

/* `present` rows are not missing, and there may be `bins` for them. A column that is nearly
 * constant has little to divide, and a table may have very many of them, so its other values get
 * bins at eight times the usual rate rather than all that there are. */
GB_INLINE gb_cutter gb_cutter_begin(uint32_t distinct, uint32_t present, double other_share,
                                    uint32_t bins) {
    enum { RATE = 8, FEWEST = 16 };
    const double earned = GB_MAX(ceil(other_share * RATE * bins), (double)FEWEST);
    const uint32_t own_bins = (uint32_t)GB_MIN(earned, bins);
    const uint64_t share = GB_DIVIDE_UP((uint64_t)present, own_bins);
    const gb_cutter cutter = {distinct, own_bins, 0, share, 2 * share, 0};
    return cutter;
}

/* Adds one value to `sum`. */
GB_INLINE gb_crowding gb_cutter_crowding(const gb_cutter *cutter, gb_crowding sum,
                                         uint64_t repeats) {
    sum.common_values += repeats >= cutter->share;
    sum.rare_rows += repeats >= cutter->share ? 0 : (uint32_t)repeats;
    return sum;
}

/* A common value fills a bin, and the other values share the other bins evenly, which may in turn
 * make more values common. Returns whether it did not. */
GB_INLINE bool gb_cutter_settle(gb_cutter *cutter, gb_crowding all) {
    cutter->unbinned = all.rare_rows + all.common_values * cutter->share;
    if (all.common_values >= cutter->bins) return true;
    const uint64_t next = GB_DIVIDE_UP((uint64_t)all.rare_rows, cutter->bins - all.common_values);
    if (next >= cutter->share || next == 0) return true;
    cutter->share = next;
    return false;
}

/* What a value adds to its bin. */
GB_INLINE uint64_t gb_cutter_weight(const gb_cutter *cutter, uint64_t repeats) {
    return GB_MIN(repeats, cutter->share);
}

GB_INLINE bool gb_cutter_is_done(const gb_cutter *cutter) {
    return cutter->made + 1 >= cutter->bins;
}

/* Whether the open bin, which has the weight `filled`, ends before the value `next`. Setting a
 * value apart can leave a bin nearly empty, so it is done only while the bins that remain need not
 * be much fuller for it. */
GB_INLINE bool gb_cutter_ends_bin(const gb_cutter *cutter, uint64_t filled, uint32_t next,
                                  uint64_t last_repeats, uint64_t next_repeats) {
    const uint32_t bins_left = cutter->bins - cutter->made;
    const bool one_each = cutter->distinct - next < bins_left;
    const bool full =
        (2 * filled + gb_cutter_weight(cutter, next_repeats)) * bins_left > 2 * cutter->unbinned;
    const bool apart = (last_repeats >= cutter->share || next_repeats >= cutter->very_common) &&
                       4 * (cutter->unbinned - filled) <= 5 * cutter->share * (bins_left - 1);
    return one_each || full || apart;
}

GB_INLINE void gb_cutter_advance(gb_cutter *cutter, uint64_t filled) {
    cutter->made++;
    cutter->unbinned -= filled;
}

#endif
