/* A sum of doubles without rounding, and so the same in any order and any grouping. */
#ifndef GB_EXACT_SUM_H
#define GB_EXACT_SUM_H

#include "gb_math.h"

enum { GB_EXACT_LIMBS = 68 };

/* A fixed-point number that spans the range of a double: limb i counts units of 2^(32 i - 1075).
 * The spare bits of a limb take the carries of 2^31 terms. All zeros is zero. */
typedef struct gb_exact_sum {
    int64_t limbs[GB_EXACT_LIMBS];
} gb_exact_sum;

/* What a term adds to the limb `first` and to the two above it. */
typedef struct gb_exact_parts {
    uint32_t first;
    int64_t low, middle, high;
} gb_exact_parts;

/* `term` is finite. */
GB_INLINE gb_exact_parts gb_exact_split(double term) {
    const uint64_t bits = gb_double_bits(term), fraction = bits & 0xfffffffffffff;
    const uint32_t exponent = bits >> 52 & 2047, normal = exponent != 0;
    const uint32_t place = exponent + !normal;
    const uint64_t whole = fraction | (uint64_t)normal << 52;
    const uint64_t upper = whole >> (32 - place % 32);
    const int64_t sign = 1 - 2 * (int64_t)(bits >> 63);
    const gb_exact_parts parts = {place / 32, sign * (uint32_t)(whole << place % 32),
                                  sign * (uint32_t)upper, sign * (uint32_t)(upper >> 32)};
    return parts;
}

/* Holds a term where a sum of 2^31 like it is still a finite double. */
GB_INLINE double gb_exact_bound(double term) {
    return gb_clamp(term, -1e290, 1e290);
}

static inline void gb_exact_add_times(gb_exact_sum *sum, double term, uint32_t times) {
    const gb_exact_parts parts = gb_exact_split(term);
    sum->limbs[parts.first] += parts.low * times;
    sum->limbs[parts.first + 1] += parts.middle * times;
    sum->limbs[parts.first + 2] += parts.high * times;
}

static inline void gb_exact_add(gb_exact_sum *sum, double term) {
    gb_exact_add_times(sum, term, 1);
}

static inline void gb_exact_merge(gb_exact_sum *sum, const gb_exact_sum *other) {
    for (int i = 0; i < GB_EXACT_LIMBS; i++)
        sum->limbs[i] += other->limbs[i];
}

/* Within a unit in the last place or so, and the same however the limbs came to hold the sum:
 * carrying until each is within 2^31 of zero leaves one form, with little to cancel. */
static inline double gb_exact_value(const gb_exact_sum *sum) {
    double value = 0;
    int64_t carry = 0;
    for (int i = 0; i < GB_EXACT_LIMBS; i++) {
        const int64_t limb = sum->limbs[i] + carry;
        const int32_t kept = (int32_t)limb;
        carry = (limb - kept) / ((int64_t)1 << 32);
        value += __builtin_ldexp(kept, 32 * i - 1075);
    }
    return value;
}

#endif
