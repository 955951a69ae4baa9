/* Turns the values of one feature into bins of a byte each, for training and for inference. */
#ifndef GB_OPENMP_ROUTE_SEARCH_H
#define GB_OPENMP_ROUTE_SEARCH_H

#include "isa.h"

#define search_prepare PER_ISA(search_prepare)
#define search_run PER_ISA(search_run)

enum { SEARCH_MOST_CUTS = 254 };

/* A feature's cuts as a complete binary tree. Any number of threads may share one. */
typedef struct search {
    _Alignas(64) float tree[256]; /* Level k begins at 2^k. */
    const double *cuts;
    uint32_t count, levels;
    bool zero_is_missing; /* As GB_NODE_ZERO_IS_MISSING. False unless set after search_prepare. */
} search;

/* The `count` rising cuts, at most SEARCH_MOST_CUTS, must outlive the search. */
void search_prepare(search *table, const double *cuts, uint32_t count);

/* Consecutive rows of a host matrix. */
typedef struct row_run {
    const gb_matrix *matrix;
    double marker; /* From gb_missing_marker. */
    int64_t first;
    uint32_t count;
} row_run;

/* Writes the gb_bin_find of each row's gb_matrix_at to bins[0] up to bins[rows->count]. Runs are
 * fastest in multiples of 64 rows that stay in the cache from one column to the next. */
void search_run(const search *table, const row_run *rows, int64_t column, uint8_t *bins);

#endif
