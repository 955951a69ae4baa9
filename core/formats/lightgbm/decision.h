/* The bits of a LightGBM split's decision_type. */
#ifndef GB_FORMATS_LIGHTGBM_DECISION_H
#define GB_FORMATS_LIGHTGBM_DECISION_H

enum {
    GB_LIGHTGBM_CATEGORICAL = 1, /* Then NaN goes right, whatever the other bits say. */
    GB_LIGHTGBM_DEFAULT_LEFT = 2,
    /* Which values go the default way. With neither bit, none does, and NaN is read as zero. */
    GB_LIGHTGBM_ZERO_IS_MISSING = 4,
    GB_LIGHTGBM_NAN_IS_MISSING = 8,
};

#endif
