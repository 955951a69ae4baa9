/* The objectives as users name them. Their derivatives are in gb_objective.h. */
#ifndef GB_PROBLEM_OBJECTIVES_H
#define GB_PROBLEM_OBJECTIVES_H

#include "gb_plugin.h"

typedef enum gb_label_kind {
    GB_LABELS_NUMBERS,
    GB_LABELS_TWO_CLASSES, /* Any two values, which become zero and one. */
    GB_LABELS_CLASSES,     /* With an output each. */
} gb_label_kind;

/* The labels that an objective or a metric can take, once classes are numbered. */
typedef enum gb_label_range {
    GB_RANGE_ANY,
    GB_RANGE_FRACTIONS,
    GB_RANGE_ZERO_OR_ONE,
    GB_RANGE_ABOVE_MINUS_ONE,
    GB_RANGE_NOT_NEGATIVE,
    GB_RANGE_POSITIVE,
    GB_RANGE_GRADES, /* NDCG's, which depend on the kind of gain. */
} gb_label_range;

typedef struct gb_objective_info {
    const char *name, *aliases;
    gb_objective loss;
    gb_link link;
    const char *metric; /* The usual one. */
    gb_label_range range;
    gb_label_kind labels;
} gb_objective_info;

/* Stands in where a caller gives derivatives and says nothing else. */
extern const gb_objective_info gb_custom_objective;

/* By name or alias; NULL if there is none. */
const gb_objective_info *gb_objective_find(const char *name);

#endif
