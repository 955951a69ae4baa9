/* Counts a background's rows by pattern, and turns the counts into tables; see gb_background.h. */
#ifndef GB_EXPLAIN_TABULATE_H
#define GB_EXPLAIN_TABULATE_H

#include "explain/lineage.h"
#include "gb_background.h"

typedef struct gb_tabulation {
    const gb_method_plan *plans;
    const gb_background_plan *background; /* With its tables placed, its pairs and its stakes. */
    const gb_lineage *lineages;
    int32_t threads;
    uint32_t limit; /* For gb_has_table. */
    /* The background's arrays of the same names, which hold zeros and are to be written. */
    gb_question *questions;
    uint32_t *slots;
    float *entries;
} gb_tabulation;

static inline bool gb_has_table(const gb_shap_split *split, const gb_lineage *line,
                                uint32_t limit) {
    return split->flags & GB_SHAP_TWIG && line->features <= limit;
}

/* Returns false if memory ran out. */
bool gb_tabulate(const gb_tabulation *job);

#endif
