#include "backend/once.h"

#include "gb_support.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t step_ended = PTHREAD_COND_INITIALIZER;
static uint32_t generation = 1;

uint32_t gb_process_generation(void) {
    return generation;
}

void gb_loader_lock(void) {
    pthread_mutex_lock(&lock);
}

void gb_loader_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* The threads that were waiting for a step do not exist in the child. */
static void enter_child(void) {
    generation++;
    pthread_cond_init(&step_ended, NULL);
    gb_loader_unlock();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(gb_loader_lock, gb_loader_unlock, enter_child);
}

/* Whether it falls to the caller to take the step. If not, it is done. */
static bool claim(gb_once *once) {
    if (atomic_load(&once->done)) return false;
    gb_loader_lock();
    while (once->running_in == generation)
        pthread_cond_wait(&step_ended, &lock);
    const bool claimed = !atomic_load(&once->done);
    if (claimed) once->running_in = generation;
    gb_loader_unlock();
    return claimed;
}

static void record(gb_once *once, gb_status status, const gb_error *error) {
    gb_loader_lock();
    once->status = status;
    if (status != GB_OK) once->error = *error;
    once->running_in = 0;
    atomic_store(&once->done, status != GB_ERROR_MEMORY);
    pthread_cond_broadcast(&step_ended);
    gb_loader_unlock();
}

gb_status gb_once_settle(gb_once *once, gb_once_step *step, void *context, gb_error *error) {
    if (!claim(once)) {
        if (once->status != GB_OK) *error = once->error;
        return once->status;
    }
    gb_error cause = {"it failed without saying why"};
    const gb_status status = step(context, &cause);
    cause.message[sizeof cause.message - 1] = '\0';
    record(once, status, &cause);
    if (status != GB_OK) *error = cause;
    return status;
}
