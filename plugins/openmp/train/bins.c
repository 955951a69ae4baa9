#include "train/bins.h"

#include "gb_host_memory.h"
#include "gb_route.h"
#include "route/search.h"
#include "team.h"

enum { RUN_ROWS = 256, TASK_ROWS = 8 * RUN_ROWS };

void bins_destroy(gb_device *device, gb_bins *bins) {
    (void)device;
    void *const arrays[] = {bins->feature_at, bins->place_of, bins->tile_starts,
                            bins->by_column,  bins->by_row,   bins};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_plugin_host->release(arrays[i]);
}

/* A counting sort, which keeps features of equal size in their order. */
static void place_features(gb_bins *bins) {
    uint32_t next[MOST_BINS + 1] = {0};
    for (uint32_t feature = 0; feature < bins->features; feature++)
        next[gb_bin_count(bins->cuts, feature) - 1]++;
    for (int count = MOST_BINS - 1; count > 0; count--)
        next[count] += next[count + 1];
    for (uint32_t feature = 0; feature < bins->features; feature++) {
        bins->place_of[feature] = next[gb_bin_count(bins->cuts, feature)]++;
        bins->feature_at[bins->place_of[feature]] = feature;
    }
    for (size_t tile = 0; tile < bins->tiles; tile++)
        bins->tile_starts[tile + 1] =
            bins->tile_starts[tile] + gb_bin_count(bins->cuts, bins->feature_at[tile * TILE_LANES]);
}

gb_status bins_create(gb_device *device, const gb_cuts *cuts, uint32_t rows, gb_bins **bins,
                      gb_error *error) {
    const gb_host *const host = gb_plugin_host;
    gb_bins *const made = host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    *made = (gb_bins){
        .cuts = cuts,
        .rows = rows,
        .features = cuts->features,
        .tiles = GB_DIVIDE_UP(cuts->features, TILE_LANES),
        .panels = GB_DIVIDE_UP(cuts->features, PANEL_PLACES),
        .stride = GB_ROUND_UP((size_t)rows, 64),
    };
    const size_t row_bytes =
        (made->panels - 1) * PANEL_PLACES + panel_width(made, made->panels - 1);
    made->feature_at = host->allocate((size_t)made->tiles * TILE_LANES, sizeof *made->feature_at);
    made->place_of = host->allocate(made->features, sizeof *made->place_of);
    made->tile_starts = host->allocate(made->tiles + 1, sizeof *made->tile_starts);
    made->by_column = host->allocate(made->features, made->stride);
    made->by_row = host->allocate(row_bytes, made->stride);
    if (!made->feature_at || !made->place_of || !made->tile_starts || !made->by_column ||
        !made->by_row) {
        bins_destroy(device, made);
        return GB_OUT_OF_MEMORY(error);
    }
    place_features(made);
    *bins = made;
    return GB_OK;
}

typedef struct binning {
    gb_bins *bins;
    const gb_matrix *matrix;
    uint32_t first_row;
    search *searches; /* [place] */
} binning;

/* Bins one tile of a run of rows. `row` is the first one's number in the table. */
static void bin_tile(const binning *self, const row_run *run, size_t row, uint32_t tile) {
    const gb_bins *const bins = self->bins;
    uint8_t lanes[TILE_LANES][RUN_ROWS] = {0};
    for (size_t lane = 0; lane < TILE_LANES && tile * TILE_LANES + lane < bins->features; lane++) {
        const size_t place = tile * TILE_LANES + lane;
        search_run(&self->searches[place], run, bins->feature_at[place], lanes[lane]);
        memcpy(bins->by_column + place * bins->stride + row, lanes[lane], run->count);
    }

    uint8_t turned[RUN_ROWS][TILE_LANES];
    for (size_t i = 0; i < RUN_ROWS; i++)
        for (size_t lane = 0; lane < TILE_LANES; lane++)
            turned[i][lane] = lanes[lane][i];
    const size_t width = panel_width(bins, tile / PANEL_TILES), count = run->count;
    uint8_t *const first =
        panel_rows(bins, tile / PANEL_TILES) + row * width + tile % PANEL_TILES * TILE_LANES;
    for (size_t i = 0; i < count; i++)
        memcpy(first + i * width, turned[i], TILE_LANES);
}

static void bin_task(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const binning *const self = context;
    const int64_t end = GB_MIN((index + 1) * TASK_ROWS, self->matrix->rows);
    row_run run = {self->matrix, gb_missing_marker(self->bins->cuts->missing, self->matrix->type),
                   index * TASK_ROWS, 0};
    for (; run.first < end; run.first += RUN_ROWS) {
        run.count = (uint32_t)GB_MIN(end - run.first, RUN_ROWS);
        for (uint32_t tile = 0; tile < self->bins->tiles; tile++)
            bin_tile(self, &run, self->first_row + (size_t)run.first, tile);
    }
}

gb_status bins_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                    int32_t threads, gb_error *error) {
    (void)device;
    binning self = {bins, matrix, first_row,
                    gb_plugin_host->allocate(bins->features, sizeof *self.searches)};
    if (!self.searches) return GB_OUT_OF_MEMORY(error);
    for (uint32_t feature = 0; feature < bins->features; feature++)
        search_prepare(&self.searches[bins->place_of[feature]],
                       bins->cuts->values + bins->cuts->starts[feature],
                       gb_bin_count(bins->cuts, feature) - 2);
    team_for(threads, GB_DIVIDE_UP(matrix->rows, TASK_ROWS), bin_task, &self);
    gb_plugin_host->release(self.searches);
    return GB_OK;
}

gb_status bins_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                    uint32_t *numbers, gb_error *error) {
    (void)device, (void)error;
    for (size_t row = first_row; row < (size_t)first_row + rows; row++)
        for (uint32_t feature = 0; feature < bins->features; feature++)
            *numbers++ = feature_column(bins, feature)[row];
    return GB_OK;
}
