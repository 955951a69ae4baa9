/* Prediction for a block of rows by bitmaps.
 *
 * A tree's *crown* is its busiest part, of any shape, that ends in at most 128 *tips*. The rows
 * that reach each node of it are a bitmap, which one AND with the node's test divides between the
 * children. A tip's number and the outcome of its test make a byte, which picks the row's leaf. If
 * the tree is larger than its crown, the byte picks a hop from which to walk on. */
#ifndef GB_OPENMP_INFER_CROWN_H
#define GB_OPENMP_INFER_CROWN_H

#include "infer/walk.h"
#include "vector/bitmap.h"

#define crowns_create PER_ISA(crowns_create)
#define crowns_destroy PER_ISA(crowns_destroy)
#define crowns_add PER_ISA(crowns_add)

typedef struct crown crown;

typedef struct crowns {
    crown *by_rank;
    struct crown_node *nodes;
    union crown_exit *exits;
    /* Totals over the forest, which tell when crowns are faster than walks. */
    double node_count;
    double hops, hops_beyond; /* That a typical row takes: in all, and below the crowns. */
} crowns;

/* False if memory ran out; `self`, which starts as zeros, is to be destroyed either way. */
bool crowns_create(crowns *self, const gb_forest *forest, const gb_plan *plan);
void crowns_destroy(crowns *self);

/* Adds each row's leaf in each of some trees to its sum, of BLOCK_ROWS that are aligned as vectors.
 * `lefts` comes from router_run on the walker's rows, and `ahead` takes a step for each tree. */
void crowns_add(const crowns *self, const walker *walk, const bitmap *lefts, gb_ranks ranks,
                lookahead *ahead, float *sums);

#endif
