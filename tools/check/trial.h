/* One case of one check, tried on the reference backend and on the subject.
 *
 * A trial ends at its first failure, with a message that begins with the slot at fault. Everything
 * that it allocated or deferred is released then, so a check has no cleanup of its own. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "timing.h"

#include "gb_backends.h"
#include "gb_support.h"

enum { CHECK_REFERENCE, CHECK_SUBJECT, CHECK_SIDES };

typedef struct check_trial check_trial;

typedef struct check_side {
    check_trial *trial;
    const char *backend; /* As gb.h takes it. */
    const gb_plugin *table;
    int32_t ordinal;
    gb_device *device;
    int32_t threads;
    check_timings timings;
} check_side;

typedef struct check_definition {
    const char *name;
    /* Tries the case `trial->index`. Cases are ordered so that the quick ones come first. */
    gb_status (*run)(check_trial *trial);
    uint32_t quick_cases, cases;
    const char *timed; /* The slots that a benchmark times, or NULL if there is none. */
    /* What a backend must offer. A job of GB_JOB_COUNT needs only the required groups. */
    gb_job job;
    gb_objective objective;
    gb_link link;
    uint64_t options, bin_layouts;
} check_definition;

typedef void check_release(check_side *side, void *object);

typedef struct check_deferred {
    check_release *release;
    check_side *side;
    void *object;
} check_deferred;

struct check_trial {
    check_side sides[CHECK_SIDES];
    const check_definition *check;
    uint32_t index;
    bool timed; /* Asks for one large, ordinary case in place of an awkward one. */
    uint64_t key, counter;
    char description[640]; /* Of the case, for a failure's report. */
    gb_error error;

    char *arena;
    size_t arena_used;
    check_deferred deferred[32];
    size_t deferred_count;
};

GB_MUST_USE gb_status check_trial_open(check_trial *trial, gb_error *error);
void check_trial_close(check_trial *trial);

/* Tries one case of `trial->check` and releases what it made. */
GB_MUST_USE gb_status check_trial_run(check_trial *trial, uint64_t seed, uint32_t index);

/* Releases `object` when the trial ends, before anything that was deferred earlier. */
void check_defer(check_side *side, check_release *release, void *object);

/* ---- Reporting ------------------------------------------------------------------------------ */

/* Adds to the description of the case. */
__attribute__((format(printf, 2, 3))) void check_describe(check_trial *trial, const char *format,
                                                          ...);

/* The same for what only a failure's report needs, and a benchmark's does not. */
#define CHECK_DETAIL(trial, ...) ((trial)->timed ? (void)0 : check_describe(trial, __VA_ARGS__))

/* Fails the trial in the name of `slot`. */
#define CHECK_FAIL(trial, slot, format, ...)                                                       \
    GB_FAIL(&(trial)->error, GB_ERROR_DEVICE, "%s: " format, slot, __VA_ARGS__)

/* Makes a call on behalf of `side`, whose status it has. The call's error is the trial's. It is
 * timed under `name`, and fails in that name. */
#define CHECK_CALL(side, name, call) (check_call_begin(side), check_call_end(side, name, call))

/* The same for a slot of the side's table, with every argument but the error. */
#define CHECK_SLOT(side, group, slot, ...)                                                         \
    CHECK_CALL(side, #group "." #slot,                                                             \
               (side)->table->group->slot(__VA_ARGS__, &(side)->trial->error))

void check_call_begin(check_side *side);
GB_MUST_USE gb_status check_call_end(check_side *side, const char *name, gb_status status);

/* ---- Random numbers ------------------------------------------------------------------------- */

uint32_t check_below(check_trial *trial, uint32_t bound);
uint32_t check_between(check_trial *trial, uint32_t least, uint32_t most);
double check_uniform(check_trial *trial, double low, double high);

static inline bool check_one_in(check_trial *trial, uint32_t odds) {
    return check_below(trial, odds) == 0;
}

#define CHECK_PICK(trial, array) ((array)[check_below(trial, GB_COUNT_OF(array))])

/* ---- Memory --------------------------------------------------------------------------------- */

/* Zeroed items from the trial's arena, which has room for the largest case. */
void *check_allocate(check_trial *trial, size_t count, size_t item_size);

/* The same, ending where a page that cannot be read begins. */
void *check_allocate_fenced(check_trial *trial, size_t count, size_t item_size);

#endif
