/* Binning, on the host, the features that a backend takes as a gb_listing. */
#ifndef GB_DATA_LISTING_H
#define GB_DATA_LISTING_H

#include "data/cuts.h"

/* Whether some feature has too many bins to be dense. */
bool gb_listing_is_needed(const gb_cuts *cuts);

/* Lists those features, and any of which less than `share` of the rows have an unusual value. If
 * there are none, `*listing` is NULL. */
GB_MUST_USE gb_status gb_listing_create(const gb_survey *survey, double share,
                                        const gb_matrix *matrix, int32_t threads,
                                        gb_listing **listing, gb_error *error);
void gb_listing_destroy(gb_listing *listing);

#endif
