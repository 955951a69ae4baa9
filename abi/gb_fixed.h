/* Derivatives as integers. Integer sums ignore order, which is why any number of threads, on any
 * hardware, grow the same tree. */
#ifndef GB_FIXED_H
#define GB_FIXED_H

#include "gb_math.h"

/* A row's rounded derivatives. Magnitudes are at most 2^30 and their mean is at most 2^17, so every
 * gb_sum is below 2^51 and exact as a double too. */
typedef struct gb_fixed {
    int32_t gradient, hessian;
} gb_fixed;

/* The entry of gb_magnitudes that counts `value`. */
GB_INLINE uint32_t gb_exponent(float value) {
    return gb_float_bits(value) >> 23 & 255;
}

/* The power of two that brings the mean magnitude near 2^16, or less if the largest would pass
 * 2^30. Scaling by the mean, not by the largest, keeps a few outliers from rounding every other row
 * to nothing. Zeros have no say. */
GB_INLINE float gb_scale_for(const uint64_t counts[256]) {
    int largest = 254;
    while (largest > 0 && counts[largest] == 0)
        largest--;
    if (largest == 0) return 1;

    uint64_t rows = 0, total = 0; /* The total is in units of 2^-20 of the largest magnitude. */
    for (int exponent = 1; exponent <= largest; exponent++) {
        rows += counts[exponent];
        if (exponent + 20 >= largest) total += counts[exponent] << (exponent + 20 - largest);
    }
    int bits = 15; /* What the largest magnitude's exponent becomes. */
    while (bits < 29 && total < rows << (35 - bits))
        bits++;
    const int shift = bits - (largest - 127);
    return gb_bits_float((uint32_t)(GB_MIN(shift, 127) + 127) << 23);
}

GB_INLINE gb_scale gb_scale_choose(const gb_magnitudes *magnitudes) {
    const gb_scale scale = {gb_scale_for(magnitudes->gradient), gb_scale_for(magnitudes->hessian)};
    return scale;
}

/* Rounds halves away from zero, and keeps a positive hessian positive. */
GB_INLINE gb_fixed gb_fixed_round(gb_gradient value, gb_scale scale) {
    const float gradient = value.gradient * scale.gradient;
    const float hessian = value.hessian * scale.hessian + 0.5f;
    const float least = value.hessian > 0 ? 1.0f : 0.0f;
    const gb_fixed fixed = {(int32_t)(gradient + copysignf(0.5f, gradient)),
                            (int32_t)GB_MAX(hessian, least)};
    return fixed;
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

#endif
