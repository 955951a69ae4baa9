/* The binned table, twice over: by column to divide rows, and by row to sum histograms.
 *
 * Features are put in *places* by falling number of bins, so that few-valued ones share tiles and
 * cost little. A *tile* is eight places, whose histogram fits in the first-level cache and is
 * scanned a feature to a vector lane. A *panel* is four tiles, whose bins for one row lie together.
 */
#ifndef GB_OPENMP_TRAIN_BINS_H
#define GB_OPENMP_TRAIN_BINS_H

#include "gb_support.h"
#include "isa.h"

enum { TILE_LANES = 8, PANEL_TILES = 4, PANEL_PLACES = TILE_LANES * PANEL_TILES, MOST_BINS = 256 };

struct gb_bins {
    const gb_cuts *cuts;
    uint32_t rows, features, tiles, panels;
    size_t stride;         /* The rows, rounded up to whole cache lines. */
    uint32_t *feature_at;  /* [place] */
    uint32_t *place_of;    /* [feature] */
    uint64_t *tile_starts; /* [tile]: the bins of the tiles before it. */
    uint8_t *by_column;    /* [place][stride] */
    uint8_t *by_row;       /* [panel][stride][panel_width] */
};

static inline uint32_t tile_bins(const gb_bins *bins, uint32_t tile) {
    return (uint32_t)(bins->tile_starts[tile + 1] - bins->tile_starts[tile]);
}

static inline uint32_t panel_places(const gb_bins *bins, uint32_t panel) {
    return GB_MIN(bins->features - panel * PANEL_PLACES, PANEL_PLACES);
}

/* A power of two, so that no row straddles a cache line. */
static inline uint32_t panel_width(const gb_bins *bins, uint32_t panel) {
    const uint32_t places = panel_places(bins, panel);
    return places > 2 * TILE_LANES ? PANEL_PLACES : GB_ROUND_UP(places, TILE_LANES);
}

static inline uint8_t *panel_rows(const gb_bins *bins, uint32_t panel) {
    return bins->by_row + panel * bins->stride * PANEL_PLACES;
}

static inline const uint8_t *feature_column(const gb_bins *bins, uint32_t feature) {
    return bins->by_column + bins->place_of[feature] * bins->stride;
}

#define bins_create PER_ISA(bins_create)
#define bins_destroy PER_ISA(bins_destroy)
#define bins_fill PER_ISA(bins_fill)
#define bins_read PER_ISA(bins_read)

gb_status bins_create(gb_device *device, const gb_cuts *cuts, uint32_t rows, gb_bins **bins,
                      gb_error *error);
void bins_destroy(gb_device *device, gb_bins *bins);
gb_status bins_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                    int32_t threads, gb_error *error);
gb_status bins_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                    uint32_t *numbers, gb_error *error);

#endif
