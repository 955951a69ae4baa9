/* Reading a finished sample a few columns at a time. */
#ifndef GB_DATA_SAMPLE_COLUMNS_H
#define GB_DATA_SAMPLE_COLUMNS_H

#include "data/quantiles.h"
#include "data/sample.h"

enum { GB_WIDEST_GROUP = 8 }; /* Columns that are read together, to share their cache lines. */

typedef struct gb_sample_columns {
    const gb_sample *sample;
    double missing;
    /* Of the sparse parts: their rows, and their stored values by column, with NaN for missing. */
    uint32_t sparse_rows;
    uint64_t *starts;
    gb_matrix stored;
} gb_sample_columns;

/* `sample` outlives the result. Returns false if memory ran out, and is to be closed all the same.
 */
bool gb_sample_columns_open(gb_sample_columns *columns, const gb_sample *sample, uint32_t features,
                            double missing);
void gb_sample_columns_close(gb_sample_columns *columns);

/* The most keys that a column may have. */
uint32_t gb_sample_columns_most_keys(const gb_sample_columns *columns, uint32_t column);

/* Fills in the keys and counts of `count` columns from `first` on. */
void gb_sample_columns_read(const gb_sample_columns *columns, uint32_t first, uint32_t count,
                            gb_column_sample *samples);

#endif
