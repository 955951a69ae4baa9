/* The binned table, twice over: by column to divide rows, and by row to sum histograms.
 *
 * Features are put in *places*, the dense ones and then the listed ones, each by falling number of
 * bins, so that few-valued ones lie together and cost little. A *tile* is eight places, whose
 * histogram is scanned a feature to a vector lane. A *stack* is a run of dense tiles whose bins
 * are so few that those of a lane, taken as digits, make a number that fits a byte; one addition
 * then serves them all. Most stacks are one tile. A *panel* is a run of tiles whose bins for one
 * row lie together: four stacks, or enough listed tiles for a row to have some entries.
 *
 * A feature with more bins than a dense one may have is *folded*: it has a tile to itself, in which
 * each lane takes an eighth of its bins, so that its cells lie close together. */
#ifndef GB_OPENMP_TRAIN_BINS_H
#define GB_OPENMP_TRAIN_BINS_H

#include "gb_route.h"
#include "isa.h"

enum { TILE_LANES = 8, PANEL_STACKS = 4, MOST_STACKED_BINS = 256 };

#define NO_FEATURE UINT32_MAX

typedef struct stack {
    uint32_t first_tile, tiles; /* The first gives the lowest digit. */
    uint32_t bins;              /* The product of theirs. */
} stack;

typedef struct panel {
    uint32_t first_tile, tiles;
    uint32_t row_entries; /* Listed: if every row has an entry for every feature, their number. */
    uint32_t stack_count; /* Zero for a listed panel. */
    stack stacks[PANEL_STACKS];
    /* Dense: a row's bytes, a power of two so that no row straddles a cache line. Listed: an
     * entry's. */
    uint32_t width;
    /* Dense: each row's numbers, a stack's lanes at a time. Listed: each row's entries, as cells
     * counted from the panel's first.
     */
    void *rows;
    uint64_t *row_starts; /* For a listed panel without `row_entries`. */
} panel;

struct gb_bins {
    gb_bins_job job;
    uint32_t dense;     /* Features. */
    uint32_t bin_bytes; /* Of each of theirs: two if any has more than 256 bins. */
    uint32_t tiles, panel_count, dense_panels;
    size_t stride;         /* The rows, rounded up to whole cache lines. */
    uint32_t *feature_at;  /* [place], or NO_FEATURE */
    uint32_t *place_of;    /* [feature] */
    uint64_t *tile_starts; /* [tile]: the bins of the tiles before it. */
    panel *panels;
    uint8_t *by_column; /* [dense place][stride][bin_bytes]. The listing serves the others. */
    uint8_t *by_row;    /* The dense panels. */
};

static inline uint32_t tile_bins(const gb_bins *bins, uint32_t tile) {
    return (uint32_t)(bins->tile_starts[tile + 1] - bins->tile_starts[tile]);
}

/* The bins of a panel's tiles before `tile`, which is counted from its first. */
static inline size_t panel_bins_before(const gb_bins *bins, const panel *part, uint32_t tile) {
    return bins->tile_starts[part->first_tile + tile] - bins->tile_starts[part->first_tile];
}

/* How many bins each lane of a folded tile has after its bin 0; zero for any other tile. */
static inline uint32_t tile_fold(const gb_bins *bins, uint32_t tile) {
    const uint32_t count =
        gb_bin_count(bins->job.cuts, bins->feature_at[(size_t)tile * TILE_LANES]);
    return count > tile_bins(bins, tile) ? tile_bins(bins, tile) - 1 : 0;
}

/* Which of a tile's cells, taken by bin and then by lane, has a bin of the feature in `lane`. */
static inline size_t cell_at(uint32_t fold, uint32_t lane, uint32_t bin) {
    if (fold == 0 || bin == 0) return (size_t)bin * TILE_LANES + lane;
    return (size_t)((bin - 1) % fold + 1) * TILE_LANES + (bin - 1) / fold;
}

/* The reverse: the feature's bin that `lane` has as the tile's `tile_bin`. */
static inline uint32_t bin_at(uint32_t fold, uint32_t lane, uint32_t tile_bin) {
    return lane * fold + tile_bin;
}

static inline const uint8_t *dense_column(const gb_bins *bins, uint32_t feature) {
    return bins->by_column + bins->place_of[feature] * bins->stride * bins->bin_bytes;
}

#define bins_create PER_ISA(bins_create)
#define bins_destroy PER_ISA(bins_destroy)
#define bins_list PER_ISA(bins_list)
#define dense_fill PER_ISA(dense_fill)
#define dense_read PER_ISA(dense_read)
#define listed_fill PER_ISA(listed_fill)

/* bins.c: the layout. */
gb_status bins_create(gb_device *device, const gb_bins_job *job, gb_bins **bins, gb_error *error);
void bins_destroy(gb_device *device, gb_bins *bins);
gb_status bins_list(gb_device *device, gb_bins *bins, gb_error *error);

/* dense.c: histogram.bin and .read_bins. */
gb_status dense_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     int32_t threads, gb_error *error);
gb_status dense_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                     uint32_t *numbers, gb_error *error);

/* listed.c: gives the listed panels their rows. Returns false if memory ran out. */
bool listed_fill(gb_bins *bins);

#endif
