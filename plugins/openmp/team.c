#include "team.h"

#include "gb_float_mode.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct loop {
    int32_t threads;
    int64_t count;
    gb_task *task;
    void *context;
} loop;

static void run_serially(const loop *work) {
    for (int64_t index = 0; index < work->count; index++)
        work->task(work->context, index, 0);
}

/* The team keeps its size even when there are fewer tasks, because libgomp ends the threads that a
 * smaller team leaves out. */
static void run_on_team(const loop *work) {
    _Alignas(64) atomic_int_fast64_t next = 0;
#pragma omp parallel num_threads(work->threads)
    {
        const gb_float_mode mode = gb_float_mode_enter();
        const int32_t worker = omp_get_thread_num();
        for (int64_t index; (index = atomic_fetch_add(&next, 1)) < work->count;)
            work->task(work->context, index, worker);
        gb_float_mode_leave(mode);
    }
}

/* In a forked child, libgomp still believes that the thread which forked has its team, whether we
 * or another library started it, and would wait for it forever. That thread's loops therefore go
 * through a deputy, which starts a team of its own. No other thread touches this state. */
static struct {
    bool forked, started;
    sem_t posted, done;
    const loop *work;
} deputy;

static void wait_for(sem_t *event) {
    while (sem_wait(event) != 0) {
    }
}

static void *serve(void *unused) {
    for (;;) {
        wait_for(&deputy.posted);
        run_on_team(deputy.work);
        sem_post(&deputy.done);
    }
    return unused;
}

static bool start_deputy(void) {
    sem_init(&deputy.posted, 0, 0);
    sem_init(&deputy.done, 0, 0);
    pthread_t thread;
    return pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_detach(thread) == 0;
}

static void run_through_deputy(const loop *work) {
    if (!deputy.started) deputy.started = start_deputy();
    if (!deputy.started) {
        run_serially(work);
        return;
    }
    deputy.work = work;
    sem_post(&deputy.posted);
    wait_for(&deputy.done);
}

static void note_fork(void) {
    deputy.forked = true;
    deputy.started = false;
}

/* The fork may have come before this plugin was loaded. Linux records it in the process's flags,
 * the seventh field after the name. */
static bool was_forked(void) {
    enum { FORKED_WITHOUT_EXEC = 0x40, FIELDS_TO_FLAGS = 7 };
    FILE *const file = fopen("/proc/self/stat", "re");
    if (!file) return false;
    char line[512];
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

bool team_prepare(void) {
    deputy.forked = was_forked();
    return pthread_atfork(NULL, NULL, note_fork) == 0;
}

void team_for(int32_t threads, int64_t count, gb_task *task, void *context) {
    const loop work = {threads, count, task, context};
    if (threads <= 1 || count <= 1)
        run_serially(&work);
    else if (deputy.forked && syscall(SYS_gettid) == getpid())
        run_through_deputy(&work);
    else
        run_on_team(&work);
}
