/* The cuts of a whole table, from exact ranks in a sample of its rows. */
#ifndef GB_DATA_CUTS_H
#define GB_DATA_CUTS_H

#include "params/params.h"

/* `matrix` is on the host. Rows of weight zero are passed over; `weights` may be NULL. After a
 * failure too, `cuts` is to be cleared. */
GB_MUST_USE gb_status gb_cuts_choose(gb_cuts *cuts, const gb_matrix *matrix, const double *weights,
                                     const gb_params *params, gb_error *error);
void gb_cuts_clear(gb_cuts *cuts);

#endif
