/* Where each split of a SHAP plan stands in its tree. */
#ifndef GB_EXPLAIN_LINEAGE_H
#define GB_EXPLAIN_LINEAGE_H

#include "gb_method.h"

typedef struct gb_lineage {
    uint32_t node;     /* In the forest. */
    uint32_t parent;   /* A split, unless the depth is zero. */
    uint16_t depth;    /* The splits above it. */
    uint16_t features; /* The distinct ones on its path, its own included. */
    uint16_t position; /* Of its own among those, which are in the order of their first splits. */
} gb_lineage;

/* One for each split, for gb_release; or NULL if memory ran out. */
gb_lineage *gb_lineages_create(const gb_method_plan *plans);

static inline uint32_t gb_split_count(const gb_method_plan *plans) {
    return plans->shap_plan->trees[plans->forest->tree_count].first_split;
}

/* Whether a split's GB_LIGHT or GB_HEAVY child is the right one. */
static inline bool gb_side_is_right(const gb_shap_split *split, uint32_t side) {
    return (side == GB_LIGHT) == !!(split->flags & GB_SHAP_LIGHT_RIGHT);
}

#endif
