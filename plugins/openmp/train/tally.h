/* Sums rows into the histograms of one panel. Most of training's time is spent here. */
#ifndef GB_OPENMP_TRAIN_TALLY_H
#define GB_OPENMP_TRAIN_TALLY_H

#include "train/cells.h"
#include "train/rows.h"

enum { BLOCK_ROWS = 1024, EVERY_LANE = (1 << TILE_LANES) - 1 };

/* One thread's working memory. It starts as zeros, but for the first two fields. */
typedef struct tally {
    const gb_bins *bins;
    narrow_bin *narrow; /* Room for any panel; zeros between uses. */

    uint8_t lanes[PANEL_STACKS]; /* Set by the caller: a bit for each lane of a stack to sum. */

    const panel *panel;
    const narrow_cell *all_values;
    wide_bin *wide;
    bool spilled;      /* Whether the wide cells are in use. */
    gb_sum magnitudes; /* Of the rows in the narrow cells, */
    narrow_cell total; /* and their sum. */
    int64_t magnitude; /* Of the gradients of all the rows. */

    int turn;
    uint32_t rows[2][BLOCK_ROWS]; /* This block's and the next's, by turns. */
    _Alignas(64) narrow_cell values[BLOCK_ROWS];
    union {
        /* A word for each byte of a bin. Padded, so as not to share cache sets. */
        uint64_t stacks[PANEL_STACKS][2 * BLOCK_ROWS + 8];
        uint64_t spans[BLOCK_ROWS][2]; /* Of each row's entries in a listed panel. */
    };
    narrow_bin stacked[PANEL_STACKS][MOST_STACKED_BINS]; /* For stacks of several tiles. */
} tally;

#define tally_rows PER_ISA(tally_rows)
#define tally_tile PER_ISA(tally_tile)
#define tally_spill PER_ISA(tally_spill)
#define tally_clear PER_ISA(tally_clear)
#define dense_gather PER_ISA(dense_gather)
#define dense_add PER_ISA(dense_add)
#define dense_unstack PER_ISA(dense_unstack)
#define listed_gather PER_ISA(listed_gather)
#define listed_add PER_ISA(listed_add)
#define listed_settle PER_ISA(listed_settle)

/* `values` has every row's derivatives. Sums that outgrow narrow cells go to `wide`. */
void tally_rows(tally *self, const panel *part, row_cursor rows, const narrow_cell *values,
                wide_bin *wide);

/* The result for a tile, counted from the panel's first. Take each once, and clear it after use. */
tile_cells tally_tile(tally *self, uint32_t tile);
void tally_clear(tally *self, uint32_t tile);

/* Or else move the whole result to the wide cells. */
void tally_spill(tally *self);

/* The kernels for each kind of panel, in tally_dense.c and tally_listed.c. One gathers the first
 * `count` rows of the block, and the other adds a run of those to the narrow cells. */
void dense_gather(tally *self, size_t count);
void dense_add(tally *self, size_t begin, size_t end);
void listed_gather(tally *self, size_t count);
void listed_add(tally *self, size_t begin, size_t end);

/* Moves the stacked cells to the narrow ones of their tiles. */
void dense_unstack(tally *self);

/* Puts the rows that have no entry for a feature of the tile in its usual bin. */
void listed_settle(const tally *self, uint32_t tile, tile_cells narrow);

#endif
