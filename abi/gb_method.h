/* The plans for the ways to explain a forest other than path-dependent SHAP values. */
#ifndef GB_METHOD_H
#define GB_METHOD_H

#include "gb_plan.h"

/* ---- Approximate values --------------------------------------------------------------------- */

/* The way back from a hop that is not a root. */
typedef struct __attribute__((aligned(16))) gb_trail {
    double change;    /* The expected leaf here, less that at the parent. */
    uint32_t parent;  /* A hop. */
    uint32_t feature; /* That the parent splits on. */
} gb_trail;

/* ---- Interaction values --------------------------------------------------------------------- */

/* Another feature on the path to a split; gb_shap.h says what the two are credited with. */
typedef struct __attribute__((aligned(8))) gb_partner {
    uint32_t cell;
    uint32_t edge; /* The nearest one above on that feature, as in gb_shap_split. */
} gb_partner;

/* Two slots of gb_shap_plan that share a path somewhere. */
typedef struct gb_cell {
    uint32_t slots[2];
} gb_cell;

typedef struct gb_interaction_plan {
    size_t size;
    /* The partners of split s are those from starts[s] up to starts[s + 1]. */
    const uint64_t *starts;
    const gb_partner *partners;
    const gb_cell *cells; /* First each slot with itself, in order. */
    uint32_t cell_count;
} gb_interaction_plan;

/* ---- The plan ------------------------------------------------------------------------------- */

typedef struct gb_background_plan gb_background_plan; /* gb_background.h */

struct gb_method_plan {
    size_t size;
    const gb_forest *forest;
    const gb_plan *plan;
    const gb_shap_plan *shap_plan; /* NULL with `trails`. */
    /* The one of these that is not NULL says which slot the method is for. */
    const gb_trail *trails; /* One per hop. */
    const gb_interaction_plan *interactions;
    const gb_background_plan *background;
};

#endif
