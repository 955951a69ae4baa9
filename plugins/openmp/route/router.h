/* Decides every test of a plan for a block of rows at once. Prediction and SHAP work from the
 * bitmaps that come of it, and so never see the matrix's type or the kind of a split. */
#ifndef GB_OPENMP_ROUTE_ROUTER_H
#define GB_OPENMP_ROUTE_ROUTER_H

#include "gb_plan.h"
#include "route/search.h"
#include "vector/bitmap.h"

#define router_create PER_ISA(router_create)
#define router_destroy PER_ISA(router_destroy)
#define router_run PER_ISA(router_run)
#define router_run_row PER_ISA(router_run_row)

typedef struct router {
    const gb_forest *forest;
    const gb_plan *plan;
    search *searches; /* One for every SEARCH_MOST_CUTS cuts of each channel. */
    uint32_t search_count;
} router;

/* False if memory ran out. */
bool router_create(router *self, const gb_forest *forest, const gb_plan *plan);
void router_destroy(router *self);

/* Writes the rows that each test sends left, of at most BLOCK_ROWS. The bits of further rows are
 * arbitrary. */
void router_run(const router *self, const row_run *rows, bitmap *lefts);

/* For the first row of the run alone: writes -1 for each test that sends it left, and else 1. */
void router_run_row(const router *self, const row_run *rows, float *lefts);

#endif
