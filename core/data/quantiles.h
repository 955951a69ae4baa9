/* Choosing one feature's cuts from a sorted sample of its values. */
#ifndef GB_DATA_QUANTILES_H
#define GB_DATA_QUANTILES_H

#include <stdint.h>

/* Writes fewer than `bins` rising cuts and returns their number. `keys` are sorted gb_sort_keys;
 * they and `spare`, of the same length, are overwritten. */
uint32_t gb_quantiles_cut(uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bins,
                          double *cuts);

#endif
