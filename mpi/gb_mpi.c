/* This file is also installed, since it has to be compiled for each make of MPI. */
#include "gb_mpi.h"

#include "gb_support.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

enum {
    MOST_ITEMS = 1 << 27, /* MPI counts in an int. */
    MOST_CORES = 8192,    /* Linux refuses to fill a mask that is smaller than its own. */
};

typedef struct ranks {
    gb_workers workers;
    MPI_Comm communicator;
    bool started_mpi;
    int failure; /* The first, after which nothing more is tried. */
} ranks;

static gb_status check(int code, gb_error *error) {
    if (code == MPI_SUCCESS) return GB_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return GB_FAIL(error, GB_ERROR_IO, "MPI failed: %.1000s", text);
}

static bool has_ended(void) {
    int ended = false;
    MPI_Finalized(&ended);
    return ended;
}

/* MPI would answer a call that it does not allow by ending the process, or with a race. */
static gb_status check_caller(gb_error *error) {
    if (has_ended())
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "MPI has ended, and cannot start again");
    int level, is_main;
    GB_TRY(check(MPI_Query_thread(&level), error));
    GB_TRY(check(MPI_Is_thread_main(&is_main), error));
    if (level >= (is_main ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s, so MPI_Init_thread has to provide %s",
                   is_main ? "libgb has threads" : "this thread did not start MPI",
                   is_main ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SERIALIZED");
}

/* MPI's own waits spin, which holds up the very rank that is awaited if the two share a core. */
static void yield_until_done(MPI_Request request) {
    int done;
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

/* `code` is the result of starting the request. */
static int await(int code, MPI_Request *request) {
    yield_until_done(*request);
    const int waited = MPI_Wait(request, MPI_STATUS_IGNORE);
    return code == MPI_SUCCESS ? waited : code;
}

static gb_status sum(void *context, int64_t *values, size_t count, gb_error *error) {
    ranks *const self = context;
    GB_TRY(check_caller(error));
    for (size_t first = 0; first < count && self->failure == MPI_SUCCESS; first += MOST_ITEMS) {
        const int items = (int)GB_MIN(count - first, MOST_ITEMS);
        MPI_Request request = MPI_REQUEST_NULL;
        self->failure = await(MPI_Iallreduce(MPI_IN_PLACE, values + first, items, MPI_INT64_T,
                                             MPI_SUM, self->communicator, &request),
                              &request);
    }
    return check(self->failure, error);
}

/* By broadcasts, because MPI_Allgatherv cannot place a part beyond 2 GB. */
static gb_status gather(void *context, void *bytes, const uint64_t *starts, gb_error *error) {
    ranks *const self = context;
    GB_TRY(check_caller(error));
    for (uint32_t rank = 0; rank < self->workers.count; rank++)
        for (uint64_t first = starts[rank];
             first < starts[rank + 1] && self->failure == MPI_SUCCESS; first += MOST_ITEMS) {
            const int items = (int)GB_MIN(starts[rank + 1] - first, MOST_ITEMS);
            MPI_Request request = MPI_REQUEST_NULL;
            self->failure = await(MPI_Ibcast((char *)bytes + first, items, MPI_BYTE, (int)rank,
                                             self->communicator, &request),
                                  &request);
        }
    return check(self->failure, error);
}

/* A rank's threads are its part of each core that it may run on. */
static gb_status divide_host(gb_workers *workers, MPI_Comm host, gb_error *error) {
    int rank, users[MOST_CORES];
    GB_TRY(check(MPI_Comm_rank(host, &rank), error));
    workers->local_rank = (uint32_t)rank;

    cpu_set_t own[MOST_CORES / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof own, own) != 0) CPU_ZERO_S(sizeof own, own);
    for (int core = 0; core < MOST_CORES; core++)
        users[core] = CPU_ISSET_S(core, sizeof own, own) != 0;
    GB_TRY(check(MPI_Allreduce(MPI_IN_PLACE, users, MOST_CORES, MPI_INT, MPI_SUM, host), error));
    int most_users = 1;
    for (int core = 0; core < MOST_CORES; core++)
        if (CPU_ISSET_S(core, sizeof own, own)) most_users = GB_MAX(users[core], most_users);
    if (most_users > 1) workers->threads = GB_MAX(CPU_COUNT_S(sizeof own, own) / most_users, 1);
    return GB_OK;
}

static gb_status start_mpi(ranks *self, gb_error *error) {
    int started, level;
    GB_TRY(check(MPI_Initialized(&started), error));
    if (!started) GB_TRY(check(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level), error));
    self->started_mpi = !started;
    return check_caller(error);
}

static gb_status join(ranks *self, MPI_Comm given, gb_error *error) {
    int rank, count, two_groups;
    GB_TRY(start_mpi(self, error));
    GB_TRY(check(MPI_Comm_test_inter(given, &two_groups), error));
    if (two_groups)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the communicator has two groups; MPI_Intercomm_merge makes them one");
    GB_TRY(check(MPI_Comm_dup(given, &self->communicator), error));
    GB_TRY(check(MPI_Comm_set_errhandler(self->communicator, MPI_ERRORS_RETURN), error));
    GB_TRY(check(MPI_Comm_rank(self->communicator, &rank), error));
    GB_TRY(check(MPI_Comm_size(self->communicator, &count), error));
    self->workers.rank = (uint32_t)rank;
    self->workers.count = (uint32_t)count;

    MPI_Comm host;
    GB_TRY(check(
        MPI_Comm_split_type(self->communicator, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host),
        error));
    const gb_status status = divide_host(&self->workers, host, error);
    MPI_Comm_free(&host);
    return status;
}

gb_status gb_mpi_join(const void *communicator, gb_workers **workers, gb_error *error) {
    *workers = NULL;
    MPI_Comm given = communicator ? *(const MPI_Comm *)communicator : MPI_COMM_WORLD;
    if (given == MPI_COMM_NULL)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    ranks *const self = malloc(sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    *self = (ranks){{.size = sizeof self->workers, .sum = sum, .gather = gather, .context = self},
                    MPI_COMM_NULL,
                    false,
                    MPI_SUCCESS};
    const gb_status status = join(self, given, error);
    if (status == GB_OK)
        *workers = &self->workers;
    else
        free(self); /* Anything else would wait for ranks that may never come. */
    return status;
}

void gb_mpi_leave(gb_workers *workers) {
    if (!workers) return;
    ranks *const self = workers->context;
    if (self->failure == MPI_SUCCESS && !has_ended()) {
        MPI_Comm_free(&self->communicator);
        if (self->started_mpi) MPI_Finalize();
    }
    free(self);
}
