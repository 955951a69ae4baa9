/* The ranks of mpirun as the workers of a command that trains. */
#ifndef GB_WORKERS_H
#define GB_WORKERS_H

#include "options.h"

/* Sets the team and the threads of `given`. Unless mpirun started several, the team is of one and
 * nothing of MPI is loaded. */
GB_MUST_USE gb_status workers_join(settings *given, gb_error *error);

/* Waits for the others. Does nothing without any. */
void workers_leave(void);

#endif
