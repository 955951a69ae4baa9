/* The binned table, and the shape of its histograms.
 *
 * The dense features are taken in order, each in the next *place*, and 32 places are a tile. They
 * are kept by rows for building histograms and by columns for partitioning. A histogram holds each
 * tile in turn, as a line of 32 cells for each bin. A tile has as many lines as the most bins among
 * its features.
 *
 * A dense feature of more than 256 bins takes several places, its *pieces*. Each sees it through a
 * window: bin 1 also holds the lower values, and the higher ones go to a line past the piece's last
 * bin, which no search reads. A piece thus looks like any other feature, and offers those of the
 * feature's splits that lie in its window.
 *
 * The listed features are kept by columns alone, and their histograms are the *listed cells*: the
 * bins of each in turn. */
#ifndef GPU_BINS_H
#define GPU_BINS_H

#include "gb_route.h"
#include "runtime/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GPU_TILE = 32, GPU_MOST_BINS = 256 };

/* The last bin of a piece that another follows, and how far apart their windows begin. They overlap
 * by one, so that each of the feature's bins has a cell to itself in some piece. */
enum { GPU_PIECE_TOP = GPU_MOST_BINS - 2, GPU_PIECE_STEP = GPU_PIECE_TOP - 1 };

#define GPU_NONE UINT32_MAX

/* Aligned so that it moves in one access. */
typedef struct __attribute__((aligned(16))) gpu_cell {
    gb_sum sum;
} gpu_cell;

/* A feature, with the number of its bins and where they begin among some run of cells. */
typedef struct __attribute__((aligned(16))) gpu_column {
    uint32_t feature, bins;
    union {
        uint32_t first_cell;
        uint32_t passed_bins; /* Of a place: what turns its bins into the feature's. */
    };
    union {
        uint32_t usual_bin;  /* Of a listed feature. */
        uint32_t dense_rank; /* Of a place: its feature's among the dense ones. */
    };
} gpu_column;

/* What kernels see. Every pointer is to the device. */
typedef struct gpu_table {
    uint32_t rows, tiles;
    uint32_t dense; /* Places; they come first in `columns`. */
    gb_cuts cuts;
    gpu_column *columns;   /* [place], then the listed features in order, then one of no feature */
    uint32_t *places;      /* [feature]: in `columns`. */
    uint8_t *by_row;       /* [rows][tiles][GPU_TILE], padded with zeros */
    uint8_t *by_column;    /* [dense][rows] */
    uint32_t *first_lines; /* [tiles + 1] */
    gb_listing listing;    /* Its `bins` are listed cells, of four bytes; it has no `usual_bins`. */
} gpu_table;

struct gb_bins {
    gpu_table table;
    const gb_cuts *cuts;
    const gb_listing *listing;
    uint32_t *first_lines; /* The host's copies. */
    gpu_column *columns;
    uint32_t listed, listed_cells;
    struct gpu_lister *lister; /* If the listing is made on the device. */
};

static inline size_t gpu_histogram_cells(const gb_bins *bins) {
    return (size_t)bins->first_lines[bins->table.tiles] * GPU_TILE;
}

GB_INLINE bool gpu_has_next_piece(const gpu_column *column) {
    return column[1].feature == column->feature;
}

/* The place to test for a split of `feature`, in whose terms `*bin` is put. */
GB_INLINE uint32_t gpu_place_of(const gpu_table *table, int32_t feature, uint32_t *bin) {
    uint32_t place = table->places[feature];
    for (; *bin > GPU_PIECE_TOP && gpu_has_next_piece(&table->columns[place]); place++)
        *bin -= GPU_PIECE_STEP;
    return place;
}

/* The bin of any feature, by its place. */
GB_INLINE uint32_t gpu_bin_at(const gpu_table *table, uint32_t place, uint32_t row) {
    if (place < table->dense) return table->by_column[(size_t)place * table->rows + row];
    const gb_listing *const listing = &table->listing;
    const gpu_column column = table->columns[place];
    const uint64_t first = listing->starts[column.feature],
                   end = listing->starts[column.feature + 1];
    const bool whole = end - first == table->rows;
    const uint64_t entry = whole ? first + row : gb_listed_from(listing, column.feature, row);
    if (!whole && (entry == end || listing->rows[entry] != row)) return column.usual_bin;
    return ((const uint32_t *)listing->bins)[entry] - column.first_cell;
}

/* layout.c */
gb_status gpu_create_bins(gb_device *device, const gb_bins_job *job, gb_bins **bins,
                          gb_error *error);
void gpu_destroy_bins(gb_device *device, gb_bins *bins);
gb_status gpu_list(gb_device *device, gb_bins *bins, gb_error *error);

/* bins.cu */
gb_status gpu_bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                  int32_t threads, gb_error *error);
gb_status gpu_read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                        uint32_t *numbers, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
