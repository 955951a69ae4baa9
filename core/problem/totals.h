/* Sums over a table's rows, on the host's threads and over all workers. They are exact, so their
 * order does not matter. */
#ifndef GB_PROBLEM_TOTALS_H
#define GB_PROBLEM_TOTALS_H

#include "gb.h"
#include "gb_exact_sum.h"

/* Adds what one row contributes to `sums`. `room` is as many doubles, for any use. */
typedef void gb_row_terms(const void *context, uint32_t row, double weight, gb_exact_sum *sums,
                          double *room);

typedef struct gb_totalling {
    uint32_t rows;
    const double *weights; /* NULL for ones. Rows of weight zero are passed over. */
    int32_t threads;
    const gb_workers *team;
} gb_totalling;

/* Writes `count` totals. */
GB_MUST_USE gb_status gb_totals_take(const gb_totalling *over, gb_row_terms *terms,
                                     const void *context, uint32_t count, double *totals,
                                     gb_error *error);

#endif
