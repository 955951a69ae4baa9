/* The binned table, and the shape of its histograms.
 *
 * The dense features are taken in order, each in the next *place*, and 32 places are a tile. They
 * are kept by rows for building histograms and by columns for partitioning. A histogram holds each
 * tile in turn, as a line of 32 cells for each bin. A tile has as many lines as the most bins among
 * its features.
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

#define GPU_NONE UINT32_MAX

/* Aligned so that it moves in one access. */
typedef struct __attribute__((aligned(16))) gpu_cell {
    gb_sum sum;
} gpu_cell;

/* A feature, with the number of its bins and where they begin among some run of cells. */
typedef struct __attribute__((aligned(16))) gpu_column {
    uint32_t feature, bins, first_cell;
    uint32_t usual_bin; /* GB_DENSE unless it is listed. */
} gpu_column;

/* What kernels see. Every pointer is to the device. */
typedef struct gpu_table {
    uint32_t rows, tiles;
    uint32_t dense; /* Features; they come first in `columns`. */
    gb_cuts cuts;
    gpu_column *columns;   /* [place], and then the listed features in order */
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
    uint32_t listed_cells;
};

static inline size_t gpu_histogram_cells(const gb_bins *bins) {
    return (size_t)bins->first_lines[bins->table.tiles] * GPU_TILE;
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

/* bins.cu */
gb_status gpu_bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                  int32_t threads, gb_error *error);
gb_status gpu_read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                        uint32_t *numbers, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
