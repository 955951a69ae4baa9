/* The objectives as users name them. Their derivatives are in gb_objective.h. */
#ifndef GB_TRAIN_OBJECTIVES_H
#define GB_TRAIN_OBJECTIVES_H

#include "gb_plugin.h"

typedef enum gb_label_kind {
    GB_LABELS_NUMBERS,
    GB_LABELS_FRACTIONS,   /* From 0 to 1. */
    GB_LABELS_TWO_CLASSES, /* Any two values, or the chance of the second class. */
    GB_LABELS_CLASSES,     /* With an output each. */
} gb_label_kind;

typedef struct gb_objective_info {
    const char *name, *aliases;
    gb_objective loss;
    gb_link link;
    gb_label_kind labels;
} gb_objective_info;

/* By name or alias; NULL if there is none. */
const gb_objective_info *gb_objective_find(const char *name);

#endif
