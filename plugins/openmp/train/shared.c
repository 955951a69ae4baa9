#include "train/shared.h"

/* The cells of a gb_histogram that a lane has, from its bin `first_bin` on. */
typedef struct run {
    size_t first, first_bin, count;
} run;

static run run_of(const gb_bins *bins, uint32_t tile, uint32_t lane) {
    const uint32_t fold = tile_fold(bins, tile);
    const uint32_t feature = bins->feature_at[(size_t)tile * TILE_LANES + (fold ? 0 : lane)];
    if (feature == NO_FEATURE) return (run){0, 0, 0};
    const size_t first = gb_first_cell(bins->job.cuts, feature),
                 count = gb_bin_count(bins->job.cuts, feature);
    if (fold == 0) return (run){first, 0, count};
    const size_t passed = bin_at(fold, lane, lane > 0);
    return (run){first + passed, lane > 0,
                 GB_MIN((size_t)bin_at(fold, lane, fold) + 1, count) - passed};
}

void shared_put(const gb_histogram *histogram, const gb_bins *bins, uint32_t tile,
                tile_cells cells) {
    const gb_histogram to = *histogram;
    const narrow_bin *const narrow = cells.bins;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        const run own = run_of(bins, tile, lane);
        if (to.packed && !cells.wide)
            for (size_t i = 0; i < own.count; i++)
                ((gb_packed *)to.cells)[own.first + i] = narrow[own.first_bin + i].cells[lane];
        else
            for (size_t i = 0; i < own.count; i++)
                gb_histogram_set(&to, own.first + i, cell_sum(cells, own.first_bin + i, lane));
    }
}

static void get_narrow(narrow_bin *to, size_t count, int lane, const gb_packed *cells, run own) {
    to->cells[lane] = 0;
    for (size_t i = 0; i < own.count; i++)
        to[own.first_bin + i].cells[lane] = cells[own.first + i];
    for (size_t bin = own.first_bin + own.count; bin < count; bin++)
        to[bin].cells[lane] = 0;
}

static void get_wide(wide_bin *to, size_t count, int lane, const gb_sum *cells, run own) {
    for (size_t bin = 0; bin < count; bin++) {
        const size_t i = bin - own.first_bin;
        const gb_sum sum = i < own.count ? cells[own.first + i] : (gb_sum){0, 0};
        to[bin].gradients[lane] = (double)sum.gradient;
        to[bin].hessians[lane] = (double)sum.hessian;
    }
}

tile_cells shared_get(const gb_histogram *histogram, const gb_bins *bins, uint32_t tile,
                      void *room) {
    const uint32_t count = tile_bins(bins, tile);
    for (int lane = 0; lane < TILE_LANES; lane++) {
        if (histogram->packed)
            get_narrow(room, count, lane, histogram->cells, run_of(bins, tile, lane));
        else
            get_wide(room, count, lane, histogram->cells, run_of(bins, tile, lane));
    }
    return (tile_cells){room, count, !histogram->packed};
}
