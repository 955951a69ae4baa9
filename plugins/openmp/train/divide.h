/* Sending the rows of one shard left or right. */
#ifndef GB_OPENMP_TRAIN_DIVIDE_H
#define GB_OPENMP_TRAIN_DIVIDE_H

#include "train/rows.h"
#include "vector/shuffle.h"

enum { BUNCH = 8 }; /* Rows that are divided at once. */

/* One thread's working memory. */
typedef struct divider {
    /* For each set of a bunch's rows, the shuffle that moves them behind the others. */
    byte_vector shuffles[1 << BUNCH];

    const gb_bins *bins;
    uint32_t first_row, end_row;
    uint16_t *lists;

    const void *fetched;     /* The column that was last brought into the cache. */
    uint32_t spread_feature; /* The listed feature whose bins are in `spread`. */
    union {
        uint8_t bytes[LARGEST_SHARD];
        uint32_t words[LARGEST_SHARD];
    } spread;
    uint8_t sides[LARGEST_SHARD];
    uint8_t sets[LARGEST_SHARD / BUNCH]; /* Of each bunch, the rows that go right. */
    uint8_t *level_sides; /* [bin]: zeros between uses. Needed only for categorical splits. */
} divider;

/* A split, with its levels if it is categorical. */
typedef struct rule {
    const gb_split *split;
    const uint32_t *levels;
} rule;

#define divider_prepare PER_ISA(divider_prepare)
#define divider_enter PER_ISA(divider_enter)
#define divide_rows PER_ISA(divide_rows)
#define add_to_rows PER_ISA(add_to_rows)
#define add_by_side PER_ISA(add_by_side)

void divider_prepare(divider *self);

/* Turns to the shard of `bins` that begins at `first_row`. Splits on one feature should then come
 * together, while its column is at hand. */
void divider_enter(divider *self, const gb_bins *bins, uint32_t first_row, uint32_t shard_rows,
                   uint16_t *lists);

void divide_rows(divider *self, segment whole, rule test, segment *left, segment *right);

/* Add to each row's entry of `sums`, the whole table's, one value or that of the row's side. */
void add_to_rows(const divider *self, segment rows, float value, float *sums);
void add_by_side(divider *self, segment rows, rule test, const float values[2], float *sums);

#endif
