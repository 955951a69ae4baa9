/* Between a tile's cells and the gb_histogram of a shared tree. */
#ifndef GB_OPENMP_TRAIN_SHARED_H
#define GB_OPENMP_TRAIN_SHARED_H

#include "train/cells.h"

#define shared_put PER_ISA(shared_put)
#define shared_get PER_ISA(shared_get)

void shared_put(const gb_histogram *histogram, const gb_bins *bins, uint32_t tile,
                tile_cells cells);

/* Fills `room`, which is enough for any tile. Packed cells make a narrow one. */
tile_cells shared_get(const gb_histogram *histogram, const gb_bins *bins, uint32_t tile,
                      void *room);

#endif
