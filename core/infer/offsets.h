/* Offsets, which are added to margins on the host. */
#ifndef GB_INFER_OFFSETS_H
#define GB_INFER_OFFSETS_H

#include "infer/call.h"

/* Both arrays are [row][output]. Refuses an offset that is not finite. */
GB_MUST_USE gb_status gb_offsets_add(const double *offsets, int64_t rows, uint32_t outputs,
                                     double *margins, gb_error *error);

/* gb_predict, for a call for margins that has offsets and a matrix on the host. */
GB_MUST_USE gb_status gb_predict_with_offsets(gb_call *call, double *predictions, gb_error *error);

#endif
