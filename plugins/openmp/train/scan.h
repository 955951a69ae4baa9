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
    gb_level *ends;       /* Room for twice max_cat_threshold. */
    estimates *estimates; /* Room for the tile. */
} seeker;

/* The numeric features to try. Any other lane has NO_FEATURE. */
typedef struct numeric_lanes {
    uint32_t features[TILE_LANES];
    uint8_t traits[TILE_LANES];
} numeric_lanes;

#define scan_thresholds PER_ISA(scan_thresholds)
#define screen_applies PER_ISA(screen_applies)
#define screen_thresholds PER_ISA(screen_thresholds)
#define scan_levels PER_ISA(scan_levels)

/* scan.c: as if every bin of those features went through gb_split_consider. */
void scan_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes);

/* screen.c: a faster way to do that for one side of the missing values, where it applies. The node
 * is heavy enough to split. */
bool screen_applies(const seeker *self, tile_cells cells);
void screen_thresholds(const seeker *self, tile_cells cells, const numeric_lanes *lanes,
                       bool missing_left);

/* scan_levels.c: offers what gb_category.h says of the categorical feature in `lane`. `cells` has
 * that feature's number of bins. */
void scan_levels(const seeker *self, tile_cells cells, int lane, int32_t feature);

#endif
