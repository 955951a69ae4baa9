/* The caller's own objective and metrics, which run on the host. */
#ifndef GB_TRAIN_CUSTOM_H
#define GB_TRAIN_CUSTOM_H

#include "problem/sheet.h"

/* What one sheet's callbacks are shown and give back. The memory is taken at the first call and
 * kept, since touching fresh pages would cost more than filling them. All zeros is empty. */
typedef struct gb_custom {
    gb_margins margins;
    double *predictions;          /* NULL where they are the margins. */
    double *labels;               /* NULL where each row has one. */
    double *gradients, *hessians; /* [row][output] */
    gb_gradient *weighed;         /* [output][row] */
    gb_magnitudes *magnitudes;    /* [part][output]. The first part's become the totals. */
} gb_custom;

/* Does for options->objective what objective.gradients does for a built-in one. */
GB_MUST_USE gb_status gb_custom_differentiate(gb_custom *custom, const gb_train_options *options,
                                              const gb_dataset *dataset, const gb_sheet *sheet,
                                              const gb_gradient_job *job, gb_error *error);

/* Writes a value for each of options->metrics. */
GB_MUST_USE gb_status gb_custom_measure(gb_custom *custom, const gb_train_options *options,
                                        const gb_dataset *dataset, const gb_sheet *sheet,
                                        double *values, gb_error *error);

void gb_custom_clear(gb_custom *custom);

#endif
