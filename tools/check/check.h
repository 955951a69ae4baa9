/* The conformance suite: compares every slot of a backend with the reference backend's. */
#ifndef GB_CHECK_H
#define GB_CHECK_H

#include "gb_types.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct check_options {
    const char *backend; /* As in gb.h. */
    const char *only;    /* A substring of the names of the checks to run, or NULL for all. */
    uint64_t seed;       /* A check draws the same cases from it whichever others run. */
    int32_t threads;     /* As in gb.h. */
    bool bench;          /* Also time each slot beside the reference's. */
    bool quick;          /* Smaller sizes, for emulators and sanitizers. */
} check_options;

/* Prints a line per check to `report`. Fails only if the suite cannot run. */
GB_MUST_USE gb_status check_run(const check_options *options, FILE *report, int *failures,
                                gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
