/* Sorting many doubles, several times faster than qsort. */
#ifndef GB_BASE_SORT_H
#define GB_BASE_SORT_H

#include "gb_math.h"

/* Keys compare as their values do, with -0 and 0 equal. Negating rather than inverting the bits
 * keeps the zeros at the end of a widened float32, which the sort then skips. */
static inline uint64_t gb_sort_key(double value) {
    const uint64_t bits = gb_double_bits(value), sign = (uint64_t)1 << 63;
    return bits & sign ? -(bits ^ sign) + sign : bits + sign;
}

static inline double gb_sort_value(uint64_t key) {
    const uint64_t sign = (uint64_t)1 << 63;
    return gb_bits_double(key & sign ? key - sign : -key);
}

/* Sorts `keys` with the help of `spare`, of the same length. Returns whichever holds the result. */
uint64_t *gb_sort(uint64_t *keys, uint64_t *spare, uint32_t count);

#endif
