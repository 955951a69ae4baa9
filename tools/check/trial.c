#include "trial.h"

#include "gb_random.h"

#include <assert.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

/* Address space: only the pages that a case touches take memory. */
enum { ARENA_BYTES = 256 << 20, ARENA_ALIGNMENT = 64 };

gb_status check_trial_open(check_trial *trial, gb_error *error) {
    void *const arena =
        mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED) return GB_OUT_OF_MEMORY(error);
    trial->arena = arena;
    return GB_OK;
}

void check_trial_close(check_trial *trial) {
    if (trial->arena) munmap(trial->arena, ARENA_BYTES);
}

gb_status check_trial_run(check_trial *trial, uint64_t seed, uint32_t index) {
    trial->key = gb_random(seed, index);
    for (const char *letter = trial->check->name; *letter; letter++)
        trial->key = gb_random(trial->key, (uint64_t)*letter);
    trial->counter = 0;
    trial->index = index;
    trial->description[0] = '\0';

    const gb_status status = trial->check->run(trial);

    while (trial->deferred_count > 0) {
        const check_deferred *const deferred = &trial->deferred[--trial->deferred_count];
        deferred->release(deferred->side, deferred->object);
    }
    mprotect(trial->arena, ARENA_BYTES, PROT_READ | PROT_WRITE);
    trial->arena_used = 0;
    return status;
}

void check_defer(check_side *side, check_release *release, void *object) {
    check_trial *const trial = side->trial;
    assert(trial->deferred_count < GB_COUNT_OF(trial->deferred));
    trial->deferred[trial->deferred_count++] = (check_deferred){release, side, object};
}

void check_describe(check_trial *trial, const char *format, ...) {
    const size_t used = strlen(trial->description);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->description + used, sizeof trial->description - used, format, arguments);
    va_end(arguments);
}

void check_call_begin(check_side *side) {
    side->trial->error.message[0] = '\0';
    if (side->trial->timed) check_timings_start(&side->timings);
}

/* Only a benchmark waits for the device: otherwise the backend must be free to queue. */
gb_status check_call_end(check_side *side, const char *name, gb_status status) {
    check_trial *const trial = side->trial;
    if (status == GB_OK && trial->timed) {
        status = side->table->device->synchronize(side->device, &trial->error);
        if (strstr(trial->check->timed, name)) check_timings_stop(&side->timings, name);
    }
    if (status == GB_OK) return GB_OK;
    const gb_error cause = trial->error;
    return CHECK_FAIL(trial, name, "failed%s: %.900s",
                      side == &trial->sides[CHECK_REFERENCE] ? " on the reference" : "",
                      cause.message);
}

uint32_t check_below(check_trial *trial, uint32_t bound) {
    return (uint32_t)((gb_random(trial->key, trial->counter++) >> 32) * bound >> 32);
}

uint32_t check_between(check_trial *trial, uint32_t least, uint32_t most) {
    return least + check_below(trial, most - least + 1);
}

double check_uniform(check_trial *trial, double low, double high) {
    return low + (high - low) * gb_random_unit(trial->key, trial->counter++);
}

void *check_allocate(check_trial *trial, size_t count, size_t item_size) {
    char *const items = trial->arena + trial->arena_used;
    trial->arena_used += GB_ROUND_UP(count * item_size, ARENA_ALIGNMENT);
    assert(trial->arena_used <= ARENA_BYTES);
    return memset(items, 0, count * item_size);
}

void *check_allocate_fenced(check_trial *trial, size_t count, size_t item_size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = count * item_size;
    const size_t fence = GB_ROUND_UP(trial->arena_used + bytes, page);
    check_allocate(trial, fence + page - trial->arena_used, 1);
    mprotect(trial->arena + fence, page, PROT_NONE);
    return trial->arena + fence - bytes;
}
