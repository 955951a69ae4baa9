/* The time that one backend spends in each slot of a case, over several repeats. */
#ifndef CHECK_TIMING_H
#define CHECK_TIMING_H

#include <stddef.h>
#include <stdio.h>

typedef struct check_timing {
    const char *slot;
    double seconds; /* In this repeat so far. */
    double best;    /* Of the finished repeats. */
} check_timing;

typedef struct check_timings {
    double started;
    size_t count;
    check_timing slots[8];
} check_timings;

void check_timings_start(check_timings *timings);

/* Charges the time since the start to `slot`, a string that outlives the timings. */
void check_timings_stop(check_timings *timings, const char *slot);

void check_timings_end_repeat(check_timings *timings);

/* Prints a line for each slot; both must have timed the same ones. */
void check_timings_print(const check_timings *reference, const check_timings *subject,
                         FILE *report);

#endif
