/* Choosing one feature's cuts from a sample of its values. */
#ifndef GB_DATA_QUANTILES_H
#define GB_DATA_QUANTILES_H

#include <stdint.h>

/* Zeros and missing values are counted rather than sorted, since they are often most of a column.
 */
typedef struct gb_column_sample {
    uint64_t *keys;  /* The gb_sort_key of each other value. There is room for one more. */
    uint64_t *spare; /* As much room again. */
    uint32_t count, zeros, missing;
} gb_column_sample;

/* The distinct values, rising, that remain of a sample once it is sorted. */
typedef struct gb_tallied {
    const uint64_t *keys, *repeats;
    uint32_t distinct, present;
    double usual;       /* The commonest value, or NaN if more rows are missing. */
    double other_share; /* Of the rows that have another. */
} gb_tallied;

/* The result lies in the sample's own arrays. */
gb_tallied gb_quantiles_tally(gb_column_sample sample);

/* Writes rising cuts, fewer than `bins` and than the distinct values, and returns their number. */
uint32_t gb_quantiles_cut(const gb_tallied *values, uint32_t bins, double *cuts);

#endif
