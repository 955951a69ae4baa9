/* The best split among the features of one tile. */
#ifndef GB_OPENMP_TRAIN_SCAN_H
#define GB_OPENMP_TRAIN_SCAN_H

#include "gb_category.h"
#include "train/cells.h"

/* One bin's scores, roughly, as the bits of floats that are not negative and so compare alike. */
typedef struct estimates {
    _Alignas(32) int32_t bits[TILE_LANES];
} estimates;

/* One thread's search for one node's split. */
typedef struct seeker {
    gb_criteria criteria; /* At the node. */
    gb_sum total;
    gb_split *best;
    uint32_t *levels; /* Those of `best`, if it is categorical. */
    const gb_rules *rules;
    void *ranking;        /* Room of scan_levels_bytes. */
    estimates *estimates; /* Room for the tile. */
} seeker;

/* The numeric features to try. Any other lane has NO_FEATURE. */
typedef struct numeric_lanes {
    uint32_t features[TILE_LANES];
    uint8_t traits[TILE_LANES];
} numeric_lanes;

#define scan_thresholds PER_ISA(scan_thresholds)
#define scan_folded PER_ISA(scan_folded)
#define scan_levels_bytes PER_ISA(scan_levels_bytes)
#define screen_applies PER_ISA(screen_applies)
#define screen_thresholds PER_ISA(screen_thresholds)
#define scan_levels PER_ISA(scan_levels)

/* scan.c: as if every bin of those features went through gb_split_consider. */
void scan_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes);
void scan_folded(const seeker *self, tile_cells cells, uint32_t feature, uint8_t traits);

/* screen.c: a faster way to do that for one side of the missing values, where it applies. The node
 * is heavy enough to split. */
bool screen_applies(const seeker *self, tile_cells cells);
void screen_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes,
                       bool missing_left);

/* Where a categorical feature is in a tile; see cell_at. */
typedef struct category_cells {
    tile_cells tile;
    int32_t feature;
    uint32_t bins, lane, fold;
} category_cells;

/* scan_levels.c: offers what gb_category.h says of such a feature. */
size_t scan_levels_bytes(const gb_rules *rules, uint32_t most_bins);
void scan_levels(const seeker *self, const category_cells *cells);

#endif
