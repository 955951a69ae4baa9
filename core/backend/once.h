/* Steps that are taken once in a process and whose outcome is remembered.
 *
 * No lock is held while a step runs. A driver that takes seconds to start therefore delays only the
 * threads that need it, and a step may take other steps, register fork handlers or fork. */
#ifndef GB_BACKEND_ONCE_H
#define GB_BACKEND_ONCE_H

#include "gb_types.h"

#include <stdatomic.h>

/* All zeros is a step not yet taken. */
typedef struct gb_once {
    atomic_bool done;
    uint32_t running_in; /* A gb_process_generation, or zero. */
    gb_status status;
    gb_error error;
} gb_once;

typedef gb_status gb_once_step(void *context, gb_error *error);

GB_MUST_USE gb_status gb_once_settle(gb_once *once, gb_once_step *step, void *context,
                                     gb_error *error);

static inline bool gb_once_succeeded(const gb_once *once) {
    return atomic_load_explicit(&once->done, memory_order_acquire) && once->status == GB_OK;
}

/* The cause of a remembered failure, which lasts as long as `once` does; otherwise NULL. */
static inline const char *gb_once_problem(const gb_once *once) {
    return atomic_load(&once->done) && once->status != GB_OK ? once->error.message : NULL;
}

/* Takes the step, waits for the thread that is taking it, or repeats its outcome. A step is taken
 * again only if it ran out of memory, or if this process was forked while it ran. */
static inline GB_MUST_USE gb_status gb_once_run(gb_once *once, gb_once_step *step, void *context,
                                                gb_error *error) {
    return gb_once_succeeded(once) ? GB_OK : gb_once_settle(once, step, context, error);
}

/* One in the process that loaded the library, and one more with each fork since. */
uint32_t gb_process_generation(void);

/* The loader's one lock, which is safe across fork. Never call a plugin while holding it. */
void gb_loader_lock(void);
void gb_loader_unlock(void);

#endif
