#include "timing.h"

#include "gb_support.h"

#include <assert.h>
#include <math.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static size_t find(const check_timings *timings, const char *slot) {
    size_t index = 0;
    while (index < timings->count && strcmp(timings->slots[index].slot, slot) != 0)
        index++;
    return index;
}

void check_timings_start(check_timings *timings) {
    timings->started = now();
}

void check_timings_stop(check_timings *timings, const char *slot) {
    const double seconds = now() - timings->started;
    const size_t index = find(timings, slot);
    assert(index < GB_COUNT_OF(timings->slots));
    if (index == timings->count)
        timings->slots[timings->count++] = (check_timing){slot, 0, INFINITY};
    timings->slots[index].seconds += seconds;
}

void check_timings_end_repeat(check_timings *timings) {
    for (size_t index = 0; index < timings->count; index++) {
        check_timing *const timing = &timings->slots[index];
        timing->best = GB_MIN(timing->seconds, timing->best);
        timing->seconds = 0;
    }
}

static void print_line(FILE *report, const char *name, double seconds, double baseline) {
    fprintf(report, "    %-26s %9.3f ms   reference %9.3f ms   %7.1fx\n", name, 1e3 * seconds,
            1e3 * baseline, baseline / seconds);
}

/* The total is the fair comparison for a backend that moves work from one slot to another. */
void check_timings_print(const check_timings *reference, const check_timings *subject,
                         FILE *report) {
    double total = 0, baseline_total = 0;
    for (size_t index = 0; index < subject->count; index++) {
        const check_timing *const timing = &subject->slots[index];
        const double baseline = reference->slots[find(reference, timing->slot)].best;
        print_line(report, timing->slot, timing->best, baseline);
        total += timing->best;
        baseline_total += baseline;
    }
    if (subject->count > 1) print_line(report, "total", total, baseline_total);
}
