/* Finding and showing the first difference between two arrays. */
#ifndef CHECK_COMPARE_H
#define CHECK_COMPARE_H

#include "trial.h"

typedef enum check_type {
    CHECK_U8,
    CHECK_U32,
    CHECK_I32,
    CHECK_I64,
    CHECK_F32,
    CHECK_F64,
} check_type;

/* What is compared: an array name[rows][columns] that `slot` wrote. */
typedef struct check_array {
    const char *slot, *name;
    check_type type;
    size_t rows, columns;
} check_array;

/* Fails at the first item that differs in any bit. */
GB_MUST_USE gb_status check_equal(check_trial *trial, const check_array *array,
                                  const void *expected, const void *found);

/* Fails at the first float32 that is still poison, or is off by more than `tolerance` times the
 * scale: the largest expected magnitude, or `least_scale` if that is more. */
GB_MUST_USE gb_status check_close(check_trial *trial, const check_array *array,
                                  const float *expected, const float *found, double tolerance,
                                  float least_scale);

#endif
