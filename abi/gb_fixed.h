/* Derivatives as integers. Integer sums ignore order, which is why any number of threads, on any
 * hardware, grow the same tree. */
#ifndef GB_FIXED_H
#define GB_FIXED_H

#include "gb_math.h"

/* A row's rounded derivatives. Magnitudes are at most 2^30 + 1 and their mean is below 2^21, so
 * every gb_sum is below 2^52 and exact as a double too. */
typedef struct gb_fixed {
    int32_t gradient, hessian;
} gb_fixed;

/* The entry of gb_magnitudes that counts `value`. */
GB_INLINE uint32_t gb_exponent(float value) {
    return gb_float_bits(value) >> 23 & 255;
}

/* What a count of exponents says of the magnitudes. Zeros have no say. */
typedef struct gb_spread {
    int largest; /* The exponent; zero if there are no rows. */
    uint64_t rows;
    /* Of the magnitudes' leading bits and of their squares, in units of 2^-20 of the largest. */
    uint64_t total, squares;
} gb_spread;

GB_INLINE gb_spread gb_spread_below(const uint64_t counts[256], int largest, uint64_t rows) {
    gb_spread spread = {largest, rows, 0, 0};
    for (int below = 0; below <= 20; below++) {
        const uint64_t count = below < largest ? counts[largest - below] : 0;
        spread.total += count << (20 - below);
        spread.squares += below <= 10 ? count << (20 - 2 * below) : 0;
    }
    return spread;
}

GB_INLINE gb_spread gb_spread_of(const uint64_t counts[256]) {
    int largest = 0;
    uint64_t rows = 0;
    for (int exponent = 1; exponent < 256; exponent++) {
        if (counts[exponent] > 0) largest = exponent;
        rows += counts[exponent];
    }
    return gb_spread_below(counts, largest, rows);
}

GB_INLINE float gb_power_of_two(int exponent) {
    return gb_bits_float((uint32_t)(GB_MIN(exponent, 127) + 127) << 23);
}

/* The exponent that the largest magnitude gets: enough to bring the mean past 2^mean_bits, but at
 * most `most_bits`. Scaling by the mean, not by the largest, keeps a few outliers from rounding
 * every other row to nothing. */
GB_INLINE int gb_spread_bits(const gb_spread *spread, int mean_bits, int most_bits) {
    int bits = GB_MIN(mean_bits, most_bits);
    while (bits < most_bits && spread->total < spread->rows << (20 + mean_bits - bits))
        bits++;
    return bits;
}

/* Sampling by gradient keeps a row with the chance min(1, floor + |gradient| unit), where the floor
 * is this part of `subsample`, and divides its derivatives by that chance. */
#define GB_CHANCE_FLOOR 0.25

/* The unit at which `subsample` of the rows are expected, by bisecting its bits. */
GB_INLINE float gb_chance_unit(const uint64_t counts[256], const gb_spread *spread,
                               double subsample) {
    uint32_t bits = 0;
    for (uint32_t bit = 1U << 30; bit >= 1U << 17; bit /= 2) {
        const double unit = gb_bits_float(GB_MIN(bits | bit, 254U << 23));
        double kept = GB_CHANCE_FLOOR * subsample * (double)spread->rows;
        for (int exponent = GB_MAX(spread->largest - 40, 1); exponent <= spread->largest;
             exponent++) {
            const double rise = 1.44 * gb_power_of_two(exponent - 127) * unit;
            kept += (double)counts[exponent] * GB_MIN(rise, 1 - GB_CHANCE_FLOOR * subsample);
        }
        if (kept <= subsample * (double)spread->rows) bits = GB_MIN(bits | bit, 254U << 23);
    }
    return gb_bits_float(bits);
}

/* For min_data_in_leaf, each row's hessian is made one more than a multiple of 2^row_bits, so that
 * the low bits of a sum count its rows, modulo a number that is a few times the minimum. */
GB_INLINE uint32_t gb_row_bits(int64_t min_data_in_leaf) {
    uint32_t bits = 0;
    while (min_data_in_leaf > 1 && bits < 14 && (int64_t)1 << bits < 4 * min_data_in_leaf)
        bits++;
    return bits;
}

/* Magnitudes of one exponent average about 1.44 times their leading bit, and their squares 2.16. */
GB_INLINE gb_scale gb_scale_from(gb_spread gradients, gb_spread hessians,
                                 const uint64_t gradient_counts[256], const gb_rules *rules) {
    const bool by_gradient = rules->samples_by_gradient && rules->subsample < 1;
    int headroom = 0; /* For the division by a row's chance. */
    while (by_gradient && gb_power_of_two(headroom) * GB_CHANCE_FLOOR * rules->subsample < 1)
        headroom++;

    gb_scale scale = {1, 1, 1, 0, 0, 0, gb_row_bits(rules->min_data_in_leaf), 0};
    const int mean_bits = GB_MAX(15, GB_MIN((int)scale.row_bits + 7, 19));
    const int gradient_bits = gb_spread_bits(&gradients, 15, 29 - headroom);
    const int hessian_bits = gb_spread_bits(&hessians, mean_bits, 29 - headroom);
    if (gradients.rows > 0)
        scale.gradient = gb_power_of_two(gradient_bits + 127 - gradients.largest);
    if (hessians.rows == 0) return scale;

    const double hessian_total = 1.44 * (double)hessians.total * gb_power_of_two(hessian_bits - 20);
    const double squares =
        2.16 * (double)gradients.squares * gb_power_of_two(2 * gradient_bits - 20);
    scale.hessian = gb_power_of_two(hessian_bits + 127 - hessians.largest);
    scale.most_hessian = gb_power_of_two(hessian_bits + 1 + headroom);
    scale.mean_hessian = (float)(hessian_total / (double)hessians.rows);
    scale.noise = (float)(squares / hessian_total);
    if (by_gradient)
        scale.chance_unit = gb_chance_unit(gradient_counts, &gradients, rules->subsample);
    return scale;
}

GB_INLINE gb_scale gb_scale_choose(const gb_magnitudes *magnitudes, const gb_rules *rules) {
    return gb_scale_from(gb_spread_of(magnitudes->gradient), gb_spread_of(magnitudes->hessian),
                         magnitudes->gradient, rules);
}

/* Rounds halves away from zero, and keeps a positive hessian positive. */
GB_INLINE gb_fixed gb_fixed_round(gb_gradient value, const gb_scale *scale) {
    const float gradient = value.gradient * scale->gradient;
    const float steps = value.hessian * scale->hessian * gb_power_of_two(-(int)scale->row_bits);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and every backend agrees.
    const int32_t hessian = (int32_t)(steps + 0.5f) << scale->row_bits;
    const gb_fixed fixed = {(int32_t)(gradient + copysignf(0.5f, gradient)),
                            hessian +
                                ((value.hessian > 0) & ((hessian == 0) | (scale->row_bits > 0)))};
    return fixed;
}

/* 24 random bits for a row, from 32-bit arithmetic, which vectorises. `key` is the tree's. */
GB_INLINE float gb_row_draw(uint64_t key, uint32_t row) {
    uint32_t bits = (row + (uint32_t)key) * 0x9e3779b1U;
    bits = (bits ^ bits >> 16 ^ (uint32_t)(key >> 32)) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return (float)(int32_t)((bits ^ bits >> 16) >> 8) * 0x1p-24f;
}

/* A row's rounded derivatives in the tree of `key`: zeros if sampling leaves it out. */
GB_INLINE gb_fixed gb_fixed_sample(gb_gradient value, const gb_scale *scale, const gb_rules *rules,
                                   uint64_t key, uint32_t row) {
    float chance = (float)rules->subsample, divisor = 1;
    if (rules->samples_by_gradient && rules->subsample < 1) {
        const float rising =
            (float)GB_CHANCE_FLOOR * chance + fabsf(value.gradient) * scale->chance_unit;
        divisor = chance = GB_MIN(rising, 1.0f);
    }
    const bool kept = gb_row_draw(key, row) < chance;
    const float gradient =
        copysignf(GB_MIN(fabsf(value.gradient) / divisor, FLT_MAX), value.gradient);
    const float hessian = GB_MIN(value.hessian / divisor, FLT_MAX);
    const gb_gradient sampled = {kept ? gradient : 0, kept ? hessian : 0};
    return gb_fixed_round(sampled, scale);
}

GB_INLINE gb_sum gb_sum_of(gb_fixed fixed) {
    const gb_sum sum = {fixed.gradient, fixed.hessian};
    return sum;
}

GB_INLINE gb_sum gb_sum_add(gb_sum a, gb_sum b) {
    const gb_sum sum = {a.gradient + b.gradient, a.hessian + b.hessian};
    return sum;
}

GB_INLINE gb_sum gb_sum_subtract(gb_sum a, gb_sum b) {
    const gb_sum sum = {a.gradient - b.gradient, a.hessian - b.hessian};
    return sum;
}

GB_INLINE gb_sum gb_sum_total(const gb_sum *sums, uint32_t count) {
    gb_sum total = {0, 0};
    for (uint32_t i = 0; i < count; i++)
        total = gb_sum_add(total, sums[i]);
    return total;
}

GB_INLINE bool gb_sum_is_zero(gb_sum sum) {
    return (sum.gradient | sum.hessian) == 0;
}

/* A gb_sum whose gradient fits 32 signed bits and whose hessian fits 32 unsigned ones. These add
 * and subtract as integers: the hessian, in the low half, is never negative and so never borrows.
 */
typedef uint64_t gb_packed;

GB_INLINE gb_packed gb_sum_pack(gb_sum sum) {
    return (uint64_t)sum.gradient << 32 | (uint32_t)sum.hessian;
}

GB_INLINE gb_sum gb_sum_unpack(gb_packed packed) {
    const gb_sum sum = {(int32_t)(packed >> 32), (uint32_t)packed};
    return sum;
}

GB_INLINE size_t gb_cell_bytes(bool packed) {
    return packed ? sizeof(gb_packed) : sizeof(gb_sum);
}

GB_INLINE gb_sum gb_histogram_get(const gb_histogram *histogram, size_t cell) {
    return histogram->packed ? gb_sum_unpack(((const gb_packed *)histogram->cells)[cell])
                             : ((const gb_sum *)histogram->cells)[cell];
}

GB_INLINE void gb_histogram_set(const gb_histogram *histogram, size_t cell, gb_sum sum) {
    if (histogram->packed)
        ((gb_packed *)histogram->cells)[cell] = gb_sum_pack(sum);
    else
        ((gb_sum *)histogram->cells)[cell] = sum;
}

/* Whether the sum of any of some rows can be packed, given that of all and gb_histogram.magnitude.
 * The extremes are the sums of the positive gradients and of the negative ones. */
GB_INLINE bool gb_rows_fit_packed(gb_sum sum, int64_t magnitude) {
    return (magnitude + GB_MAX(sum.gradient, -sum.gradient)) / 2 <= INT32_MAX &&
           sum.hessian <= UINT32_MAX;
}

#endif
