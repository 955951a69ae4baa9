/* The best split among the features of one tile. */
#ifndef GB_OPENMP_TRAIN_SCAN_H
#define GB_OPENMP_TRAIN_SCAN_H

#include "gb_split.h"
#include "train/cells.h"

#define scan_tile PER_ISA(scan_tile)

/* Does to `best` what passing every bin of the tile to gb_split_consider would. `features` names
 * the lanes, and `total` is the node's sum. */
void scan_tile(gb_split *best, const gb_criteria *criteria, gb_sum total, tile_cells cells,
               const uint32_t features[TILE_LANES]);

#endif
