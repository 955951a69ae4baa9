/* The model that training on a dataset continues. A dataset keeps no values to run it on later, so
 * what its trees add up to for each row is worked out when the dataset is made. */
#ifndef GB_DATA_EARLIER_H
#define GB_DATA_EARLIER_H

#include "data/rows.h"

/* All zeros is none. */
typedef struct gb_earlier {
    gb_model *model;
    uint32_t rounds; /* Those that count. */
    float *sums;     /* [output][row], as training would have left them. */
    uint32_t rows;
    gb_model *bare; /* Without intercepts, until the last rows have come. */
} gb_earlier;

/* After a failure too, `earlier` is to be cleared. */
GB_MUST_USE gb_status gb_earlier_begin(gb_earlier *earlier, const gb_model *model, uint32_t rows,
                                       gb_error *error);
GB_MUST_USE gb_status gb_earlier_add(gb_earlier *earlier, const gb_rows *rows, int32_t threads,
                                     gb_error *error);
void gb_earlier_finish(gb_earlier *earlier);

bool gb_earlier_is_same(const gb_earlier *a, const gb_earlier *b);

void gb_earlier_clear(gb_earlier *earlier);

#endif
