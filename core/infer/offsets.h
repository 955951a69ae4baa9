/* Offsets in prediction. A backend gives the margins; the core adds to them and applies the link.
 */
#ifndef GB_INFER_OFFSETS_H
#define GB_INFER_OFFSETS_H

#include "gb.h"

/* gb_predict, for options that have offsets. */
GB_MUST_USE gb_status gb_predict_with_offsets(const gb_model *model, const gb_matrix *matrix,
                                              const gb_run_options *options, double *predictions,
                                              gb_error *error);

#endif
