/* The limits that docs/limits.md states. Input past one is refused. */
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

/* A document may have so many values, and one more for every few bytes. See formats/json/weight.h.
 */
#define GB_ANY_VALUES 250000
#define GB_BYTES_A_VALUE 3

/* Of the command's tables. */
#define GB_MOST_COLUMNS 1000000
#define GB_MOST_LINE_BYTES (16 << 20)
#define GB_MOST_INFLATION 500         /* How many times gzip data may grow, */
#define GB_INFLATED_STRETCH (8 << 20) /* over at least so much of what it gives. */

/* Of a label, a weight and their product, so that derivatives fit in float32. */
#define GB_MOST_MAGNITUDE 1e36

/* Between the lowest and the highest label of a regression, unless they are equal. Below it, no
 * float32 scale brings the derivatives up to the integers that gb_fixed.h rounds them to. */
#define GB_LEAST_LABEL_RANGE 1e-33

#endif
