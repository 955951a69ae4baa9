/* How many threads a job gets. */
#include "backend/cgroup.h"
#include "gb_backends.h"
#include "gb_support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, MOST_KERNEL_PROCESSORS = 8192 };

/* Zero until it is first needed. Threads that race to fill it in find the same number. */
static _Atomic int32_t default_threads;

/* The main thread's mask, since the caller may be a worker that is pinned to one core. */
static int32_t allowed_by_affinity(void) {
    cpu_set_t mask[MOST_KERNEL_PROCESSORS / CPU_SETSIZE];
    return sched_getaffinity(getpid(), sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : 1;
}

/* The variable may list a number for each level of nesting; ours is the outermost. */
static int32_t allowed_by_environment(void) {
    const char *const text = getenv("OMP_NUM_THREADS");
    const long threads = text ? strtol(text, NULL, 10) : 0;
    return threads >= 1 && threads <= MOST_THREADS ? (int32_t)threads : MOST_THREADS;
}

static int32_t find_default(void) {
    const int32_t affinity = allowed_by_affinity(), environment = allowed_by_environment();
    const int32_t quota = gb_cgroup_processors(""), wanted = GB_MIN(affinity, environment);
    return GB_MIN(wanted, quota);
}

int32_t gb_threads_resolve(int32_t threads) {
    if (threads > 0) return GB_MIN(threads, MOST_THREADS);
    threads = default_threads;
    if (threads == 0) default_threads = threads = find_default();
    return threads;
}

/* A forked worker is often given cores or a cgroup of its own. */
static void forget_default(void) {
    default_threads = 0;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_default);
}
