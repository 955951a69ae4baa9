/* Sorting many doubles by their gb_sort_key, several times faster than qsort. */
#ifndef GB_BASE_SORT_H
#define GB_BASE_SORT_H

#include "gb_quantiles.h"

/* Sorts `keys` with the help of `spare`, of the same length. Returns whichever holds the result. */
uint64_t *gb_sort(uint64_t *keys, uint64_t *spare, uint32_t count);

/* The same, sooner, for keys whose lowest `bits` already rise. */
uint64_t *gb_sort_above(uint64_t *keys, uint64_t *spare, uint32_t count, int bits);

#endif
