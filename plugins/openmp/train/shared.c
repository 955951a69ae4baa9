#include "train/shared.h"

/* A feature's cells in a gb_histogram. */
typedef struct run {
    size_t first, count;
} run;

static run run_of(const gb_bins *bins, uint32_t tile, int lane) {
    const uint32_t feature = bins->feature_at[(size_t)tile * TILE_LANES + lane];
    if (feature == NO_FEATURE) return (run){0, 0};
    return (run){gb_first_cell(bins->job.cuts, feature), gb_bin_count(bins->job.cuts, feature)};
}

void shared_put(const gb_histogram *histogram, const gb_bins *bins, uint32_t tile,
                tile_cells cells) {
    const gb_histogram to = *histogram;
    const narrow_bin *const narrow = cells.bins;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        const run own = run_of(bins, tile, lane);
        if (to.packed && !cells.wide)
            for (size_t bin = 0; bin < own.count; bin++)
                ((gb_packed *)to.cells)[own.first + bin] = narrow[bin].cells[lane];
        else
            for (size_t bin = 0; bin < own.count; bin++)
                gb_histogram_set(&to, own.first + bin, cell_sum(cells, bin, lane));
    }
}

static void get_narrow(narrow_bin *to, size_t count, int lane, const gb_packed *cells, run own) {
    for (size_t bin = 0; bin < own.count; bin++)
        to[bin].cells[lane] = cells[own.first + bin];
    for (size_t bin = own.count; bin < count; bin++)
        to[bin].cells[lane] = 0;
}

static void get_wide(wide_bin *to, size_t count, int lane, const gb_sum *cells, run own) {
    for (size_t bin = 0; bin < count; bin++) {
        const gb_sum sum = bin < own.count ? cells[own.first + bin] : (gb_sum){0, 0};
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
