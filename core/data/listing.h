/* Binning, on the host, the features that a backend takes as a gb_listing. */
#ifndef GB_DATA_LISTING_H
#define GB_DATA_LISTING_H

#include "data/cuts.h"

/* The GB_BINS_* that the features' numbers of bins call for. */
uint64_t gb_layouts_needed(const gb_survey *survey);

/* Lists the features that cannot be dense, and any of which less than `share` of the rows have an
 * unusual value. If there are none, `*listing` is NULL. */
GB_MUST_USE gb_status gb_listing_create(const gb_survey *survey, double share,
                                        const gb_matrix *matrix, int32_t threads,
                                        gb_listing **listing, gb_error *error);
void gb_listing_destroy(gb_listing *listing);

#endif
