/* MPI ranks as the workers of gb.h. This is the library libgb-mpi, which libgb does not link. The
 * conventions are those of gb.h. */
#ifndef GB_MPI_H
#define GB_MPI_H

#include "gb.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes workers of the ranks of the MPI_Comm that `communicator` points to, or of MPI_COMM_WORLD if
 * it is NULL. All of them make this call. It starts MPI if the program has not. The workers'
 * messages never meet the program's own. libgb has threads, but calls MPI only on the one that
 * called it: a program that starts MPI itself asks for MPI_THREAD_FUNNELED, or more to train on
 * another thread than that. With less, the call that needs it fails. */
GB_API GB_MUST_USE gb_status gb_mpi_join(const void *communicator, gb_workers **workers,
                                         gb_error *error);

/* All make this call too, on the thread that joined, after destroying their datasets. It ends MPI
 * if joining started it. */
GB_API void gb_mpi_leave(gb_workers *workers);

#ifdef __cplusplus
}
#endif

#endif
