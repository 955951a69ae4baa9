/* The limits that the manual states. Input past one is refused. */
#ifndef GB_BASE_LIMITS_H
#define GB_BASE_LIMITS_H

#define GB_MOST_ROWS 2147483647 /* In one dataset, over all its workers. */
#define GB_MOST_FEATURES 100000000
#define GB_MOST_OUTPUTS 10000   /* And so classes. */
#define GB_MOST_LEVELS 16000000 /* Of one feature: float32 holds their numbers exactly. */
#define GB_MOST_QUANTILES 100   /* Or expectiles, in one model. */
#define GB_MOST_FOLDS 1000
#define GB_MOST_WORKERS 4096
#define GB_MOST_DEPTH 4096
#define GB_MOST_NODES 2147483647 /* In one model. */

/* Of another library's model. */
#define GB_MOST_IMPORTED_BYTES 2147483646
#define GB_MOST_IMPORTED_SET_BYTES (256 << 20) /* A bit for each category up to a set's last. */
#define GB_MOST_NESTING 256                    /* Of lists and objects. */

/* Of a label, a weight and their product, so that derivatives fit in float32. */
#define GB_MOST_MAGNITUDE 1e36

#endif
