/* Which backends this host has, and direct access to them, for diagnosis and for tools. The
 * conventions are those of gb.h. */
#ifndef GB_BACKENDS_H
#define GB_BACKENDS_H

#include "gb.h"
#include "gb_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gb_job {
    GB_JOB_TRAIN = 0,
    GB_JOB_PREDICT = 1,
    GB_JOB_EXPLAIN = 2,
    GB_JOB_COUNT
} gb_job;

typedef struct gb_device_report {
    const gb_device_info *info;
    const char *problem; /* Why it cannot be used, or NULL. */
} gb_device_report;

typedef struct gb_backend_report {
    size_t size;
    const struct gb_backend_report *next; /* NULL after the last. */
    const char *name, *path;
    uint32_t abi_major, abi_minor; /* Zeros if the plugin did not get far enough to say. */
    int32_t priority;
    const char *problem; /* Why it cannot be used, or NULL. */
    int32_t device_count;
    const gb_device_report *devices;
    uint32_t offers; /* Bit n for the gb_job n. */
    uint32_t chosen; /* Likewise: whether a large job would go here, given GB_BACKEND. */
} gb_backend_report;

/* Loads and probes every plugin on the search path. Gives the first report, or NULL if there is no
 * plugin; gb_backends_destroy takes that one and frees them all. */
GB_API GB_MUST_USE gb_status gb_backends_list(gb_backend_report **reports, gb_error *error);
GB_API void gb_backends_destroy(gb_backend_report *reports);

/* The backend that this thread's latest dataset, training run, prediction or explanation used, such
 * as "omp" or "cuda:0"; NULL before the first. Valid for the life of the process. */
GB_API const char *gb_backend_last_used(void);

/* Gives the table of the backend that `backend` selects, with every group at this version's size,
 * and the ordinal of its device. The table is valid for the life of the process. */
GB_API GB_MUST_USE gb_status gb_backend_table(const char *backend, const gb_plugin **table,
                                              int32_t *ordinal, gb_error *error);

/* The number of threads that a `threads` argument stands for. The default respects the affinity
 * mask, OMP_NUM_THREADS and cgroup quotas. */
GB_API int32_t gb_threads_resolve(int32_t threads);

/* As gb_host.parallel_for. */
GB_API void gb_parallel_for(int32_t threads, int64_t count, gb_task *task, void *context);

#ifdef __cplusplus
}
#endif

#endif
