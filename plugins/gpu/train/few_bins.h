/* One thread's work on a listed feature of few bins, at one node. */
#ifndef GPU_FEW_BINS_H
#define GPU_FEW_BINS_H

#include "runtime/kernel.h"
#include "train/tree.h"

/* Rows without an entry go to the usual bin. `total` is the node's sum, and `entered` the cells'.
 */
GPU_INLINE void gpu_complete_column(const gpu_column &column, gpu_cell *cells, gb_sum total,
                                    gb_sum entered) {
    gb_sum *const usual = &cells[column.usual_bin].sum;
    *usual = gb_sum_add(*usual, gb_sum_subtract(total, entered));
}

GPU_INLINE void gpu_search_few_bins(gb_split *best, const gb_criteria &criteria, gb_sum total,
                                    const gpu_column &column, uint32_t traits,
                                    const gpu_cell *cells) {
    const gb_sum missing = cells[0].sum;
    gb_sum below = {0, 0};
    for (uint32_t bin = 1; bin < column.bins; bin++) {
        const gb_sum own = cells[bin].sum;
        if (bin > 1 && gb_sum_is_zero(own)) continue; /* It ties with the one before. */
        below = gb_sum_add(below, own);
        gb_split_consider(best, &criteria, total, below, missing, (int32_t)column.feature, traits,
                          bin);
    }
}

#endif
