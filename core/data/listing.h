/* Binning, on the host, the features that a backend takes as a gb_listing. */
#ifndef GB_DATA_LISTING_H
#define GB_DATA_LISTING_H

#include "data/cuts.h"

/* The GB_BINS_* that the features' numbers of bins call for. */
uint64_t gb_layouts_needed(const gb_survey *survey);

/* The plugin's listed_share, or zero if too few features would be listed to repay a second kind. */
double gb_listed_share(const gb_survey *survey, const gb_plugin *table);

/* Makes a listing from a table's rows, a run at a time. */
typedef struct gb_lister gb_lister;

/* Chooses the features that cannot be dense, and any of which less than `share` of the rows have an
 * unusual value. If there are none, `*lister` is NULL. `survey` outlives it. */
GB_MUST_USE gb_status gb_lister_create(const gb_survey *survey, double share, int32_t threads,
                                       gb_lister **lister, gb_error *error);
void gb_lister_destroy(gb_lister *lister);

/* It has only its usual bins until the lister is finished. */
const gb_listing *gb_lister_listing(const gb_lister *lister);

/* Rows come in order. The matrix is dense or sparse. */
GB_MUST_USE gb_status gb_lister_add(gb_lister *lister, const gb_matrix *matrix, uint32_t first_row,
                                    gb_error *error);
GB_MUST_USE gb_status gb_lister_finish(gb_lister *lister, gb_error *error);

#endif
