/* Sums over a table's rows, on the host's threads and over all workers. They are exact, so their
 * order does not matter. */
#ifndef GB_PROBLEM_TOTALS_H
#define GB_PROBLEM_TOTALS_H

#include "gb.h"
#include "gb_exact_sum.h"

/* A row, which stands for `times` like it. */
typedef struct gb_counted_row {
    uint32_t row, times;
    double weight;
} gb_counted_row;

/* Adds what it contributes to `sums`. `room` is as many doubles, for any use. */
typedef void gb_row_terms(const void *context, gb_counted_row counted, gb_exact_sum *sums,
                          double *room);

typedef struct gb_totalling {
    uint32_t rows;
    const double *weights; /* NULL for ones. Rows of weight zero are passed over. */
    int32_t threads;
    const gb_workers *team;
    /* NULL, or two columns such that rows which agree in both contribute the same. */
    const double *keys[2];
} gb_totalling;

/* Writes `count` totals. */
GB_MUST_USE gb_status gb_totals_take(const gb_totalling *over, gb_row_terms *terms,
                                     const void *context, uint32_t count, double *totals,
                                     gb_error *error);

#endif
