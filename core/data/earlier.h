/* The model that training on a dataset continues. A dataset keeps no values to run it on later, so
 * what its trees add up to for each row is worked out when the dataset is made. */
#ifndef GB_DATA_EARLIER_H
#define GB_DATA_EARLIER_H

#include "params/params.h"

/* All zeros is none. */
typedef struct gb_earlier {
    gb_model *model;
    uint32_t rounds; /* Those that count. */
    float *sums;     /* [output][row], as training would have left them. */
} gb_earlier;

/* After a failure too, `earlier` is to be cleared. */
GB_MUST_USE gb_status gb_earlier_make(gb_earlier *earlier, const gb_model *model,
                                      const gb_matrix *matrix, const gb_params *params,
                                      gb_error *error);

bool gb_earlier_is_same(const gb_earlier *a, const gb_earlier *b);

void gb_earlier_clear(gb_earlier *earlier);

#endif
