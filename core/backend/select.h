/* Choosing the backend for a job: the argument, then GB_BACKEND, then the hardware. */
#ifndef GB_BACKEND_SELECT_H
#define GB_BACKEND_SELECT_H

#include "gb_backends.h"

/* One device of one plugin. There is one of these per pair, valid for the life of the process, so
 * two are the same if their addresses are. */
typedef struct gb_backend {
    const char *name;       /* Such as "omp" or "cuda:0". */
    const gb_plugin *table; /* With every group at this version's size. */
    int32_t ordinal;
} gb_backend;

typedef struct gb_need {
    gb_job job;
    uint64_t objectives, metrics, links, options, bin_layouts; /* As in gb_plugin. */
    int32_t space, ordinal;                                    /* Of the input, as in gb_matrix. */
    double cpu_seconds;  /* An estimate for the CPU backend, with the threads that it would have. */
    double calls;        /* How many times the job pays gb_plugin.call_seconds. */
    uint32_t local_rank; /* As in gb_workers. */
} gb_need;

/* `request` is a `backend` argument of gb.h. Once the plugins involved have been probed this takes
 * no lock and allocates nothing. */
GB_MUST_USE gb_status gb_backend_select(const char *request, const gb_need *need,
                                        const gb_backend **backend, gb_error *error);

/* Whether a job on the host's rows, which has ended in `status`, is to be done again on the CPU. It
 * is if a GPU that was chosen automatically ran out of memory, and then the user is told. `backend`
 * may be NULL. */
bool gb_backend_gives_way(const gb_backend *backend, const char *request, gb_job job,
                          gb_status status, const gb_error *cause);

/* Opens a device, after which the backend counts as started. */
GB_MUST_USE gb_status gb_backend_open(const gb_backend *backend, gb_device **device,
                                      gb_error *error);

/* Whether the backend was started by the process that this one was forked from, in a way that makes
 * its objects unusable here, even to destroy. */
bool gb_backend_is_inherited(const gb_backend *backend);

#endif
