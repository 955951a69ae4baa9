/* A call that trains, from its arguments to its workers' agreement. If a GPU gives way, it begins
 * again on the CPU, where the same rounds give the same trees. */
#ifndef GB_TRAIN_ATTEMPT_H
#define GB_TRAIN_ATTEMPT_H

#include "train/session.h"

/* Replaces whatever an attempt before it left in `context`. */
typedef gb_status gb_session_task(gb_session *session, void *context, gb_error *error);

/* Runs `task` in a session, and in the default floating-point mode. */
GB_MUST_USE gb_status gb_attempt(const gb_session_request *request, gb_session_task *task,
                                 void *context, gb_error *error);

#endif
