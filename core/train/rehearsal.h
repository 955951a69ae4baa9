/* Choosing the rounds, and with them the depth and the rate, on rows held out of the training
 * table. */
#ifndef GB_TRAIN_REHEARSAL_H
#define GB_TRAIN_REHEARSAL_H

#include "train/session.h"

/* Sets those of the three that were not given. If the caller's progress callback stops it, the
 * rounds are zero. A table too small to hold rows out of keeps the parameters that it had. */
GB_MUST_USE gb_status gb_rehearse(gb_session *session, gb_error *error);

#endif
