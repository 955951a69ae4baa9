/* Walking over what a matrix stores, which for a dense one is every cell. A wave takes a row, and
 * its lanes take that row's entries in turn. */
#ifndef GPU_ENTRIES_H
#define GPU_ENTRIES_H

#include "gb_sparse.h"
#include "resident/resident.h"
#include "runtime/kernel.h"

constexpr uint32_t GPU_WALKERS = 256, GPU_MOST_WALKING_BLOCKS = 2048;

static inline vendor_shape gpu_walking_shape(uint64_t rows) {
    const uint32_t blocks = gpu_blocks_for(rows, GPU_WALKERS / GPU_MOST_WAVE);
    return {GB_MIN(blocks, GPU_MOST_WALKING_BLOCKS), GPU_WALKERS};
}

/* This wave's first row, and how far on each next one is. */
GPU_INLINE int64_t gpu_first_row() {
    return gpu_block() * (GPU_WALKERS / GPU_WAVE) + gpu_wave();
}

GPU_INLINE int64_t gpu_row_step() {
    return gpu_blocks() * (GPU_WALKERS / GPU_WAVE);
}

struct gpu_span {
    int64_t first, end;
};

GPU_INLINE gpu_span gpu_entries_of(const gb_matrix &matrix, int64_t row) {
    if (!matrix.row_starts) return {0, matrix.columns};
    return {matrix.row_starts[row], matrix.row_starts[row + 1]};
}

GPU_INLINE uint32_t gpu_column_of(const gb_matrix &matrix, int64_t entry) {
    return (uint32_t)(matrix.row_starts ? matrix.indices[entry] : entry);
}

GPU_INLINE double gpu_value_of(const gb_matrix &matrix, int64_t row, int64_t entry, double marker) {
    return matrix.row_starts ? gb_stored_at(&matrix, entry, marker)
                             : gb_matrix_at(&matrix, row, entry, marker);
}

#endif
