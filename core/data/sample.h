/* The rows that cuts are chosen from, read a few columns at a time. */
#ifndef GB_DATA_SAMPLE_H
#define GB_DATA_SAMPLE_H

#include "data/quantiles.h"
#include "gb_types.h"

enum { GB_WIDEST_GROUP = 8 }; /* Columns that are read together, to share their cache lines. */

typedef struct gb_sample {
    const gb_matrix *matrix;
    double marker;
    uint32_t *rows, count;
    size_t room;
    /* Of a sparse matrix: the sampled rows' stored values, by column. */
    uint64_t *starts;
    void *values; /* Of the matrix's type. */
} gb_sample;

/* Draws about `wanted` rows of positive weight, or all of them. Returns false if memory ran out,
 * and is to be cleared all the same. */
bool gb_sample_draw(gb_sample *sample, const gb_matrix *matrix, const double *weights,
                    double missing, uint32_t wanted);
void gb_sample_clear(gb_sample *sample);

/* The most keys that a column may have. */
uint32_t gb_sample_most_keys(const gb_sample *sample, uint32_t column);

/* Fills in the keys and counts of `count` columns from `first` on. */
void gb_sample_read(const gb_sample *sample, uint32_t first, uint32_t count,
                    gb_column_sample *columns);

#endif
