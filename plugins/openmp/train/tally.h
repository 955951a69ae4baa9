/* Sums rows into the histograms of one panel. Most of training's time is spent here. */
#ifndef GB_OPENMP_TRAIN_TALLY_H
#define GB_OPENMP_TRAIN_TALLY_H

#include "train/cells.h"
#include "train/rows.h"

enum { BLOCK_ROWS = 1024 };

typedef struct wide_panel {
    wide_bin tiles[PANEL_TILES][MOST_BINS];
} wide_panel;

/* One thread's working memory. It starts as zeros. */
typedef struct tally {
    narrow_bin narrow[PANEL_TILES][MOST_BINS];
    uint64_t block[PANEL_TILES][BLOCK_ROWS + 8]; /* Each a row's bins; padded off the same sets. */
    narrow_cell values[BLOCK_ROWS];
    uint32_t rows[2][BLOCK_ROWS]; /* This block's and the next's, by turns. */
    int turn;

    const gb_bins *bins;
    uint32_t panel;
    const narrow_cell *all_values;
    wide_panel *wide;
    bool spilled;      /* Whether the wide cells are in use. */
    gb_sum magnitudes; /* Of the rows in the narrow cells. */
} tally;

#define tally_rows PER_ISA(tally_rows)
#define tally_tile PER_ISA(tally_tile)
#define tally_spill PER_ISA(tally_spill)
#define tally_clear PER_ISA(tally_clear)

/* `values` has every row's derivatives. Sums that outgrow narrow cells go to `wide`. */
void tally_rows(tally *self, const gb_bins *bins, uint32_t panel, row_cursor rows,
                const narrow_cell *values, wide_panel *wide);

/* The result for a tile, counted from the panel's first. Clear each tile before more rows. */
tile_cells tally_tile(tally *self, uint32_t tile);
void tally_clear(tally *self, uint32_t tile);

/* Moves the whole result to the wide cells, which leaves nothing to clear. */
void tally_spill(tally *self);

#endif
