/* The limits that the manual states. Input past one is refused. */
#ifndef GB_BASE_LIMITS_H
#define GB_BASE_LIMITS_H

#define GB_MOST_ROWS 2147483647 /* In one dataset. */
#define GB_MOST_FEATURES 100000000
#define GB_MOST_OUTPUTS 10000   /* And so classes. */
#define GB_MOST_LEVELS 16000000 /* Of one feature: float32 holds their numbers exactly. */
#define GB_MOST_DEPTH 4096
#define GB_MOST_NODES 2147483647 /* In one model. */

/* Of a label, a weight and their product, so that derivatives fit in float32. */
#define GB_MOST_MAGNITUDE 1e36

#endif
