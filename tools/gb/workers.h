/* The ranks of mpirun as the workers of a command that trains. */
#ifndef GB_WORKERS_H
#define GB_WORKERS_H

#include "options.h"

/* If mpirun started several, sets the team and the threads of `given`; otherwise nothing of MPI is
 * loaded. A rank that cannot join says why and ends the job. */
void workers_join(settings *given);

/* Waits for the others. Does nothing without any. */
void workers_leave(void);

#endif
