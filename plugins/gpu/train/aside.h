/* Features that are searched *aside* from the tiles, from plain runs of cells in device memory:
 *
 *     categorical dense features, whose bins the search of a tile copies out for each open node;
 *     listed features, which are summed afresh for each step, as many at a time as fit.
 *
 * Each open node has more candidates for them, its *slots*, after those of its groups. */
#ifndef GPU_ASIDE_H
#define GPU_ASIDE_H

#include "gb_fixed.h"
#include "train/bins.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GPU_ASIDE_SLOTS = 32 }; /* The most that sheets fill. */

/* A thread searches a numeric feature of up to this many bins, and a block any other. */
enum { GPU_FEW_BINS = 64 };

/* Some features' cells, for some open nodes. Pointers are to the device. */
typedef struct gpu_sheet {
    gpu_cell *cells;                 /* [open node from `first_rank`][width] */
    uint32_t first_cell, width;      /* In the terms of the columns' first_cell. */
    uint32_t first_rank, ranks;      /* There may turn out to be fewer open nodes. */
    const gpu_column *small, *large; /* Those for a thread, and those for a block. */
    uint32_t small_count, large_count;
} gpu_sheet;

/* All that an entry needs of its row, so that it takes one access. */
typedef struct __attribute__((aligned(16))) gpu_row {
    gb_fixed value;
    uint32_t node, unused;
} gpu_row;

/* The host's side. All zeros is none. */
typedef struct gpu_aside {
    /* The categorical dense features, the large listed ones and the small listed ones, each in
     * order. */
    gpu_column *columns, *device_columns;
    uint32_t categorical, large, small;
    uint32_t widest; /* The most bins of a listed feature. */
    gpu_cell *cells; /* For listed features. */
    size_t cell_room;
    gpu_row *rows; /* For sparse.cu. */
} gpu_aside;

/* aside.c */
gb_status gpu_aside_create(gb_grower *grower, const uint8_t *traits, gb_error *error);
void gpu_aside_destroy(gb_grower *grower);
gb_status gpu_aside_find(gb_grower *grower, const gb_step *step, gb_error *error);
/* For a shared tree: sums the listed features of some open nodes into `cells`. */
gb_status gpu_aside_sum(gb_grower *grower, uint32_t first_rank, uint32_t ranks, gb_error *error);

/* Whether a thread searches the feature, rather than a block. */
bool gpu_aside_is_small(const uint8_t *traits, const gpu_column *column);

/* How many candidates each node needs for that many features of each kind. */
uint32_t gpu_aside_slots(uint32_t large, uint32_t small);

/* listed.cu: sums the entries from `first` up to `end` into a sheet, and completes its usual bins.
 */
gb_status gpu_sum_listed(gb_grower *grower, const gpu_sheet *sheet, uint64_t first, uint64_t end,
                         gb_error *error);

/* sparse.cu: sums and searches all the listed features, with a block for each slot. */
gb_status gpu_search_sparse(gb_grower *grower, gb_error *error);

/* sheet.cu: offers a sheet's splits to the nodes' candidates, which `first` says are yet unset. */
gb_status gpu_search_sheet(gb_grower *grower, const gpu_sheet *sheet, bool first, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
