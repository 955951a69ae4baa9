#include "workers.h"

#include "gb_backends.h"
#include "gb_mpi.h"
#include "gb_support.h"
#include "workers/team.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LIBRARY "libgb-mpi.so"

static gb_workers *joined;
static __typeof__(gb_mpi_leave) *leave;

/* As MPICH's launcher, and its kin, or Open MPI's says. */
static unsigned long launched_count(void) {
    const char *text = getenv("PMI_SIZE");
    if (!text) text = getenv("OMPI_COMM_WORLD_SIZE");
    return text ? strtoul(text, NULL, 10) : 1;
}

/* Open MPI's own modules need its symbols to be global. */
static gb_status join_mpi(unsigned long count, gb_error *error) {
    void *const library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    __typeof__(gb_mpi_join) *const join = library ? dlsym(library, "gb_mpi_join") : NULL;
    leave = join ? dlsym(library, "gb_mpi_leave") : NULL;
    if (!leave)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "this is one of %lu MPI ranks, which need " LIBRARY
                       " to train together: %s; 'man gb' says how to build it",
                       count, dlerror());
    GB_TRY(join(NULL, &joined, error));
    if (joined->count == count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                   "%lu ranks were started, but MPI sees %u; " LIBRARY
                   " must be built with the MPI that mpirun belongs to",
                   count, joined->count);
}

/* After a mere exit, mpirun would leave the others waiting for this rank. After a kill it may drop
 * what it has yet to read, so it is given some seconds to take the cause from the pipe. */
static void end_all(const gb_error *cause) {
    enum { MOST_PAUSES = 500, PAUSE_MICROSECONDS = 10000 };
    fprintf(stderr, "gb: %s\n", cause->message);
    for (int pauses = 0, unread;
         pauses < MOST_PAUSES && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0;
         pauses++)
        usleep(PAUSE_MICROSECONDS);
    raise(SIGKILL);
}

void workers_join(settings *given) {
    const unsigned long count = launched_count();
    if (count <= 1) return;
    gb_error error;
    if (join_mpi(count, &error) != GB_OK || gb_team_accept(&given->team, joined, &error) != GB_OK)
        end_all(&error);
    if (given->threads == 0 && given->team.threads > 0)
        given->threads = (uint32_t)GB_MIN(given->team.threads, gb_threads_resolve(0));
}

void workers_leave(void) {
    if (joined) leave(joined);
    joined = NULL;
}
