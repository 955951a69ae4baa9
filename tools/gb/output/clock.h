#ifndef GB_OUTPUT_CLOCK_H
#define GB_OUTPUT_CLOCK_H

#include <time.h>

/* Since some moment in the past. Safe in a signal handler. */
static inline long long clock_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

#endif
