/* Telling whether two trainings are the same: one and its checkpoint's, or those of two workers. */
#ifndef GB_TRAIN_FINGERPRINT_H
#define GB_TRAIN_FINGERPRINT_H

#include "train/run.h"

/* A digest of the data, the metrics and the parameters. It leaves out what may change on resuming:
 * the rounds, the backend, the threads, and how the rows are divided among workers. */
GB_MUST_USE gb_status gb_fingerprint_take(const gb_run *run, uint64_t *digest, gb_error *error);

/* Refuses workers whose parameters or options differ, and names the first that does. `holdouts` is
 * as in gb_session_request. */
GB_MUST_USE gb_status gb_fingerprint_compare(const gb_session *session, uint32_t holdouts,
                                             gb_error *error);

#endif
