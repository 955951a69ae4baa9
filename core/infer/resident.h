/* Running a model on a matrix in a device's memory, where the backend's slots alone do not serve.
 */
#ifndef GB_INFER_RESIDENT_H
#define GB_INFER_RESIDENT_H

#include "infer/call.h"

/* gb_call_each_batch for a sparse matrix, through a dense window on its device. */
GB_MUST_USE gb_status gb_call_each_window(const gb_call *call, double absent, gb_batch_task *task,
                                          void *context, gb_error *error);

/* Writes margins[row][output], without any offsets, to the host wherever the matrix is. It expects
 * the default floating-point mode. */
GB_MUST_USE gb_status gb_margins_on_host(const gb_model *model, const gb_matrix *matrix,
                                         const gb_run_options *options, double *margins,
                                         gb_error *error);

#endif
