/* Each calling thread has a team: one OpenMP parallel region, which lasts for as many loops as the
 * thread does. OpenMP thus sizes the team and places its threads, as the OMP_ variables say.
 *
 * A region for each loop would end in a barrier, where threads spin for milliseconds until every
 * one has been scheduled; on a busy host that costs a time slice a loop. The region is opened by a
 * thread of its own, whose place the caller takes. That also suits a forked child, where libgomp
 * believes that the thread which forked still has its team, and would wait for it forever. */
#include "team.h"

#include "gb_float_mode.h"
#include "gb_support.h"
#include "seat.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct loop {
    int64_t count;
    gb_task *task;
    void *context;
    struct {
        _Alignas(128) atomic_int_fast64_t next; /* Apart from what is only read. */
    };
} loop;

typedef struct team {
    int32_t wished, size; /* Both count the caller. */
    pthread_t opener;
    sem_t opened, left;
    _Alignas(128) loop *work; /* NULL between loops. */
    seat seats[];             /* By worker; the caller's is unused. */
} team;

static pthread_key_t own_team;

static void take_tasks(loop *work, int32_t worker) {
    const gb_float_mode mode = gb_float_mode_enter();
    for (int64_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
        work->task(work->context, index, worker);
    gb_float_mode_leave(mode);
}

/* ---- The region ----------------------------------------------------------------------------- */

static void *stand_by(void *gate) {
    semaphore_wait(gate);
    return NULL;
}

/* libgomp ends the process if it cannot start a thread, so the limits on threads and on memory are
 * tried first. Where one is met, half of the room is left to the rest of the program. */
static int32_t affordable_helpers(int32_t wished) {
    pthread_t *const threads = malloc(wished * sizeof *threads);
    if (!threads) return 0;
    sem_t gate;
    sem_init(&gate, 0, 0);
    int32_t started = 0;
    while (started < wished && pthread_create(&threads[started], NULL, stand_by, &gate) == 0)
        started++;
    for (int32_t i = 0; i < started; i++)
        sem_post(&gate);
    for (int32_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return started == wished ? wished : started / 2;
}

static void help(team *self, int32_t worker) {
    seat *const own = &self->seats[worker];
    while (seat_accept(own)) {
        take_tasks(self->work, worker);
        seat_finish(own);
    }
    sem_post(&self->left);
}

/* Sleeps until the helpers and the caller have left, since it would spin at the region's barrier.
 */
static void preside(team *self, int32_t size) {
    self->size = size;
    sem_post(&self->opened);
    for (int32_t worker = 0; worker < size; worker++)
        semaphore_wait(&self->left);
}

static void *open_region(void *context) {
    team *const self = context;
#pragma omp parallel num_threads(1 + affordable_helpers(self->wished - 1))
    if (omp_get_thread_num() == 0)
        preside(self, omp_get_num_threads());
    else
        help(self, omp_get_thread_num());
    return NULL;
}

/* ---- The caller's side ---------------------------------------------------------------------- */

static void destroy_team(void *context) {
    team *const self = context;
    for (int32_t helper = 1; helper < self->size; helper++)
        seat_dismiss(&self->seats[helper]);
    sem_post(&self->left);
    pthread_join(self->opener, NULL);
    free(self);
}

static team *create_team(int32_t threads) {
    team *const self = aligned_alloc(_Alignof(team), sizeof(team) + threads * sizeof(seat));
    if (!self) return NULL;
    self->wished = threads;
    self->work = NULL;
    sem_init(&self->opened, 0, 0);
    sem_init(&self->left, 0, 0);
    for (int32_t helper = 1; helper < threads; helper++)
        seat_init(&self->seats[helper]);
    if (pthread_create(&self->opener, NULL, open_region, self) != 0) {
        free(self);
        return NULL;
    }
    semaphore_wait(&self->opened);
    return self;
}

/* NULL within a loop, within a region that allows no other, or if no team can be had. */
static team *find_team(int32_t threads) {
    team *const old = pthread_getspecific(own_team);
    if ((old && old->work) || omp_get_active_level() >= omp_get_max_active_levels()) return NULL;
    if (old && old->wished >= threads) return old;

    if (old) destroy_team(old);
    team *const created = create_team(threads);
    if (pthread_setspecific(own_team, created) == 0) return created;
    if (created) destroy_team(created);
    return NULL;
}

/* Its threads stayed in the parent. */
static void forget_team(void) {
    free(pthread_getspecific(own_team));
    pthread_setspecific(own_team, NULL);
}

bool team_prepare(void) {
    seat_read_policy();
    return pthread_key_create(&own_team, destroy_team) == 0 &&
           pthread_atfork(NULL, NULL, forget_team) == 0;
}

static void share_loop(team *self, int32_t workers, loop *work) {
    self->work = work;
    for (int32_t helper = 1; helper < workers; helper++)
        seat_invite(&self->seats[helper]);
    take_tasks(work, 0);
    for (int32_t helper = 1; helper < workers; helper++)
        seat_recall(&self->seats[helper]);
    self->work = NULL;
}

void team_for(int32_t threads, int64_t count, gb_task *task, void *context) {
    team *const self = threads > 1 && count > 1 ? find_team(threads) : NULL;
    if (self) {
        const int32_t available = GB_MIN(threads, self->size);
        share_loop(self, (int32_t)GB_MIN(available, count), &(loop){count, task, context});
        return;
    }
    for (int64_t index = 0; index < count; index++)
        task(context, index, 0);
}
