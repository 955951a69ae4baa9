#include "train/bins.h"

#include "gb_host_memory.h"

#include <stdlib.h>

/* A listed panel ends once a row has this many entries in it on average, which repays finding the
 * row; or before its cells would outgrow 16-bit numbers and the second-level cache, unless the rows
 * are so many that finding them again would cost more. */
enum { PANEL_ENTRIES = 24, PANEL_CELLS = 1 << 16, ROWS_A_CELL = 16 };

void bins_destroy(gb_device *device, gb_bins *bins) {
    (void)device;
    for (uint32_t i = 0; i < bins->panel_count; i++) {
        if (i >= bins->dense_panels) gb_plugin_host->release(bins->panels[i].rows);
        gb_plugin_host->release(bins->panels[i].row_starts);
    }
    void *const arrays[] = {bins->feature_at,
                            bins->place_of,
                            bins->tile_starts,
                            bins->panels,
                            bins->by_column,
                            bins->by_row,
                            bins};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_plugin_host->release(arrays[i]);
}

static int compare_features(const void *a, const void *b, void *context) {
    const gb_bins_job *const job = context;
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const int by_kind = gb_is_listed(job->listing, first) - gb_is_listed(job->listing, second);
    const int64_t by_bins =
        (int64_t)gb_bin_count(job->cuts, second) - gb_bin_count(job->cuts, first);
    if (by_kind != 0) return by_kind;
    return by_bins != 0 ? (by_bins > 0) - (by_bins < 0) : (first > second) - (first < second);
}

static bool is_folded(const gb_bins *bins, uint32_t feature) {
    return gb_bin_count(bins->job.cuts, feature) > GB_MOST_DENSE_BINS;
}

/* The listed features begin a tile of their own. */
static void place_features(gb_bins *bins) {
    const uint32_t features = bins->job.cuts->features, places = bins->tiles * TILE_LANES;
    uint32_t *const sorted = bins->place_of;
    for (uint32_t feature = 0; feature < features; feature++)
        sorted[feature] = feature;
    qsort_r(sorted, features, sizeof *sorted, compare_features, &bins->job);
    memset(bins->feature_at, 0xff, places * sizeof *bins->feature_at);
    for (uint32_t i = 0, place = 0; i < features; i++) {
        bins->feature_at[place++] = sorted[i];
        if (i + 1 == bins->dense || is_folded(bins, sorted[i]))
            place = GB_ROUND_UP(place, TILE_LANES);
    }

    for (uint32_t place = 0; place < places; place++)
        if (bins->feature_at[place] != NO_FEATURE) bins->place_of[bins->feature_at[place]] = place;
    for (size_t tile = 0; tile < bins->tiles; tile++) {
        const uint32_t first = bins->feature_at[tile * TILE_LANES],
                       count = gb_bin_count(bins->job.cuts, first);
        bins->tile_starts[tile + 1] =
            bins->tile_starts[tile] +
            (is_folded(bins, first) ? 1 + GB_DIVIDE_UP(count - 1, TILE_LANES) : count);
    }
}

static stack stack_from(const gb_bins *bins, uint32_t tile) {
    stack made = {tile, 1, tile_bins(bins, tile)};
    while (++tile * TILE_LANES < bins->dense &&
           made.bins * tile_bins(bins, tile) <= MOST_STACKED_BINS) {
        made.tiles++;
        made.bins *= tile_bins(bins, tile);
    }
    return made;
}

static bool make_dense_panels(gb_bins *bins) {
    bins->bin_bytes = bins->dense > 0 && tile_bins(bins, 0) > 256 ? 2 : 1;
    size_t row_bytes = 0;
    for (uint32_t tile = 0; tile * TILE_LANES < bins->dense;) {
        panel *const part = &bins->panels[bins->panel_count++];
        part->first_tile = tile;
        while (part->stack_count < PANEL_STACKS && tile * TILE_LANES < bins->dense) {
            part->stacks[part->stack_count] = stack_from(bins, tile);
            tile += part->stacks[part->stack_count++].tiles;
        }
        part->tiles = tile - part->first_tile;
        part->width = (part->stack_count > 2 ? PANEL_STACKS : part->stack_count) * TILE_LANES *
                      bins->bin_bytes;
        row_bytes += part->width;
    }
    bins->dense_panels = bins->panel_count;
    bins->by_column = gb_plugin_host->allocate(bins->dense, bins->stride * bins->bin_bytes);
    bins->by_row = gb_plugin_host->allocate(row_bytes, bins->stride);
    if (!bins->by_column || !bins->by_row) return false;
    for (uint32_t i = 0; i < bins->panel_count; i++)
        bins->panels[i].rows = bins->by_row + i * bins->stride * bins->panels->width;
    return true;
}

static void cut_listed_panels(gb_bins *bins) {
    const uint64_t *const starts = bins->job.listing->starts, rows = bins->job.rows;
    const size_t most_bins = GB_MAX(PANEL_CELLS, rows / ROWS_A_CELL) / TILE_LANES;
    panel *open = NULL;
    uint64_t entries = 0;
    uint32_t members = 0;
    for (uint32_t tile = GB_DIVIDE_UP(bins->dense, TILE_LANES); tile < bins->tiles; tile++) {
        if (!open || entries >= PANEL_ENTRIES * rows ||
            panel_bins_before(bins, open, open->tiles + 1) > most_bins) {
            open = &bins->panels[bins->panel_count++];
            open->first_tile = tile;
            entries = members = 0;
        }
        open->tiles++;
        open->width = panel_bins_before(bins, open, open->tiles) * TILE_LANES > PANEL_CELLS ? 4 : 2;
        const uint32_t *const features = bins->feature_at + (size_t)tile * TILE_LANES;
        for (int lane = 0; lane < TILE_LANES && features[lane] != NO_FEATURE; lane++, members++)
            entries += starts[features[lane] + 1] - starts[features[lane]];
        open->row_entries = entries == members * rows ? members : 0;
    }
}

static bool lay_out(gb_bins *bins) {
    const gb_host *const host = gb_plugin_host;
    const uint32_t features = bins->job.cuts->features;
    bins->dense = gb_dense_count(&bins->job);
    uint32_t folded = 0;
    for (uint32_t feature = 0; feature < features; feature++)
        folded += is_folded(bins, feature);
    bins->tiles = GB_DIVIDE_UP(bins->dense, TILE_LANES) + folded +
                  GB_DIVIDE_UP(features - bins->dense - folded, TILE_LANES);
    bins->stride = GB_ROUND_UP((size_t)bins->job.rows, 64);
    bins->feature_at = host->allocate((size_t)bins->tiles * TILE_LANES, sizeof *bins->feature_at);
    bins->place_of = host->allocate(features, sizeof *bins->place_of);
    bins->tile_starts = host->allocate(bins->tiles + 1, sizeof *bins->tile_starts);
    bins->panels = host->allocate(bins->tiles, sizeof *bins->panels);
    if (!bins->feature_at || !bins->place_of || !bins->tile_starts || !bins->panels) return false;

    place_features(bins);
    return make_dense_panels(bins);
}

gb_status bins_list(gb_device *device, gb_bins *bins, gb_error *error) {
    (void)device;
    if (bins->dense == bins->job.cuts->features) return GB_OK;
    cut_listed_panels(bins);
    return listed_fill(bins) ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status bins_create(gb_device *device, const gb_bins_job *job, gb_bins **bins, gb_error *error) {
    gb_bins *const made = gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    made->job.size = sizeof made->job;
    gb_sized_copy(&made->job, job);
    if (!lay_out(made)) {
        bins_destroy(device, made);
        return GB_OUT_OF_MEMORY(error);
    }
    *bins = made;
    return GB_OK;
}
