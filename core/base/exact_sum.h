/* A sum of doubles without rounding, and so the same in any order and any grouping. */
#ifndef GB_BASE_EXACT_SUM_H
#define GB_BASE_EXACT_SUM_H

#include "gb_math.h"

enum { GB_EXACT_LIMBS = 68 };

/* A fixed-point number that spans the range of a double: limb i counts units of 2^(32 i - 1075).
 * The spare bits of a limb take the carries of 2^31 terms. All zeros is zero. */
typedef struct gb_exact_sum {
    int64_t limbs[GB_EXACT_LIMBS];
} gb_exact_sum;

/* `term` is finite. */
static inline void gb_exact_add(gb_exact_sum *sum, double term) {
    const uint64_t bits = gb_double_bits(term), fraction = bits & 0xfffffffffffff;
    const uint32_t exponent = bits >> 52 & 2047, place = exponent ? exponent : 1;
    const uint64_t whole = exponent ? fraction | (uint64_t)1 << 52 : fraction;
    const uint64_t upper = whole >> (32 - place % 32);
    const int64_t sign = bits >> 63 ? -1 : 1;
    int64_t *const limbs = sum->limbs + place / 32;
    limbs[0] += sign * (uint32_t)(whole << place % 32);
    limbs[1] += sign * (uint32_t)upper;
    limbs[2] += sign * (uint32_t)(upper >> 32);
}

void gb_exact_merge(gb_exact_sum *sum, const gb_exact_sum *other);

/* Within a unit in the last place or so. */
double gb_exact_value(const gb_exact_sum *sum);

#endif
