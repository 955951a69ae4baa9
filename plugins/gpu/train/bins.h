/* The binned table, and the shape of its histograms.
 *
 * Features are taken 32 at a time, in tiles. The table is kept by rows for building histograms and
 * by columns for partitioning. A histogram holds each tile in turn, as a line of 32 cells for each
 * bin. A tile has as many lines as the most bins among its features. */
#ifndef GPU_BINS_H
#define GPU_BINS_H

#include "runtime/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GPU_TILE = 32, GPU_MOST_BINS = 256 };

/* Aligned so that it moves in one access. */
typedef struct __attribute__((aligned(16))) gpu_cell {
    gb_sum sum;
} gpu_cell;

/* What kernels see. Every pointer is to the device. */
typedef struct gpu_table {
    uint32_t rows, tiles;
    gb_cuts cuts;
    uint8_t *by_row;       /* [rows][tiles][GPU_TILE], padded with zeros */
    uint8_t *by_column;    /* [features][rows] */
    uint32_t *first_lines; /* [tiles + 1] */
} gpu_table;

struct gb_bins {
    gpu_table table;
    const gb_cuts *cuts;
    uint32_t *first_lines; /* The host's copy. */
};

static inline size_t gpu_histogram_cells(const gb_bins *bins) {
    return (size_t)bins->first_lines[bins->table.tiles] * GPU_TILE;
}

gb_status gpu_create_bins(gb_device *device, const gb_bins_job *job, gb_bins **created,
                          gb_error *error);
void gpu_destroy_bins(gb_device *device, gb_bins *bins);
gb_status gpu_bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                  int32_t threads, gb_error *error);
gb_status gpu_read_bins(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                        uint32_t *numbers, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
