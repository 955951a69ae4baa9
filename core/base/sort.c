#include "base/sort.h"

#include <stdlib.h>

enum { DIGIT_BITS = 12, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 256 };

static int compare_keys(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, uint32_t count, int shift) {
    uint32_t places[DIGITS] = {0};
    for (uint32_t i = 0; i < count; i++)
        places[from[i] >> shift & (DIGITS - 1)]++;
    for (uint32_t digit = 0, place = 0; digit < DIGITS; digit++) {
        const uint32_t keys = places[digit];
        places[digit] = place;
        place += keys;
    }
    for (uint32_t i = 0; i < count; i++)
        to[places[from[i] >> shift & (DIGITS - 1)]++] = from[i];
}

/* A radix sort from the lowest digit up, over only the bits in which the keys differ. */
uint64_t *gb_sort_above(uint64_t *keys, uint64_t *spare, uint32_t count, int bits) {
    if (count < FEW_KEYS) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return keys;
    }
    uint64_t differing = 0;
    for (uint32_t i = 0; i < count; i++)
        differing |= keys[i] ^ keys[0];
    for (differing = differing >> bits << bits; differing;) {
        const int shift = __builtin_ctzll(differing);
        sort_by_digit(keys, spare, count, shift);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        uint64_t *const sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

uint64_t *gb_sort(uint64_t *keys, uint64_t *spare, uint32_t count) {
    return gb_sort_above(keys, spare, count, 0);
}
