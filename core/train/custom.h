/* The caller's own objective and metrics, which run on the host. */
#ifndef GB_TRAIN_CUSTOM_H
#define GB_TRAIN_CUSTOM_H

#include "problem/sheet.h"

/* Does for options->objective what objective.gradients does for a built-in one. */
GB_MUST_USE gb_status gb_custom_differentiate(const gb_train_options *options,
                                              const gb_dataset *dataset, const gb_sheet *sheet,
                                              const gb_gradient_job *job, gb_error *error);

/* Writes a value for each of options->metrics. */
GB_MUST_USE gb_status gb_custom_measure(const gb_train_options *options, const gb_dataset *dataset,
                                        const gb_sheet *sheet, double *values, gb_error *error);

#endif
