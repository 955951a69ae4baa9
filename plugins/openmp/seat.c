#include "seat.h"

#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum {
    IDLE,
    ASLEEP, /* Idle, and the helper has to be woken. */
    INVITED,
    WORKING,
    AWAITED, /* Working, and the caller has to be woken. */
    DISMISSED,
};

/* Waking a thread takes tens of microseconds, so each side polls for a while before it sleeps. A
 * helper offers its core to other threads meanwhile, and can afford to outlast the serial work
 * between two loops. The caller keeps its core, which it is about to need, and gives up sooner. */
typedef struct patience {
    int64_t nanoseconds;
    bool yields;
} patience;

static patience of_helper = {4000000, true}, of_caller = {500000, false};

void seat_read_policy(void) {
    const char *const policy = getenv("OMP_WAIT_POLICY");
    if (policy && strcasecmp(policy, "passive") == 0) of_helper = of_caller = (patience){0};
    if (policy && strcasecmp(policy, "active") == 0)
        of_helper = of_caller = (patience){INT64_MAX, true};
}

static int64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool changes_soon(const seat *self, int state) {
    enum { POLLS = 256 }; /* Some microseconds: enough that yielding adds little to a wait. */
    for (int poll = 0; poll < POLLS; poll++) {
        if (atomic_load(&self->state) != state) return true;
        relax();
    }
    return false;
}

static bool changes_within(const seat *self, int state, patience limit) {
    if (limit.nanoseconds == 0) return false;
    if (changes_soon(self, state)) return true;
    for (const int64_t start = nanoseconds_now(); nanoseconds_now() - start < limit.nanoseconds;) {
        if (limit.yields) sched_yield();
        if (changes_soon(self, state)) return true;
    }
    return false;
}

/* Reads first, so that a refusal does not take the cache line from the other side. */
static bool change(seat *self, int from, int to) {
    return atomic_load(&self->state) == from &&
           atomic_compare_exchange_strong(&self->state, &from, to);
}

void semaphore_wait(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {
    }
}

void seat_init(seat *self) {
    atomic_init(&self->state, IDLE);
    sem_init(&self->wakes_helper, 0, 0);
    sem_init(&self->wakes_caller, 0, 0);
}

static void tell_helper(seat *self, int state) {
    if (atomic_exchange(&self->state, state) == ASLEEP) sem_post(&self->wakes_helper);
}

void seat_invite(seat *self) {
    tell_helper(self, INVITED);
}

void seat_dismiss(seat *self) {
    tell_helper(self, DISMISSED);
}

void seat_recall(seat *self) {
    if (change(self, INVITED, IDLE) || changes_within(self, WORKING, of_caller)) return;
    if (change(self, WORKING, AWAITED)) semaphore_wait(&self->wakes_caller);
}

bool seat_accept(seat *self) {
    while (atomic_load(&self->state) != DISMISSED) {
        if (!changes_within(self, IDLE, of_helper) && change(self, IDLE, ASLEEP))
            semaphore_wait(&self->wakes_helper);
        if (change(self, INVITED, WORKING)) return true;
    }
    return false;
}

void seat_finish(seat *self) {
    if (atomic_exchange(&self->state, IDLE) == AWAITED) sem_post(&self->wakes_caller);
}
