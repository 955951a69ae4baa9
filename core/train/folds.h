/* Dividing the training rows into parts to hold out. */
#ifndef GB_TRAIN_FOLDS_H
#define GB_TRAIN_FOLDS_H

#include "train/session.h"

/* Writes each row's fold. Groups, or else rows, are shuffled by `seed` and dealt in turn, one
 * stratum after another: so each fold gets its share of every class, and of Cox's and AFT's events.
 */
GB_MUST_USE gb_status gb_folds_deal(uint32_t *folds, uint32_t count, const gb_session *session,
                                    gb_error *error);

/* Refuses folds that do not exist or that part a group. Gives the first fold that has no weight on
 * any worker, or else `count`. */
GB_MUST_USE gb_status gb_folds_check(const uint32_t *folds, uint32_t count, const gb_labels *labels,
                                     uint32_t *weightless, gb_error *error);

#endif
