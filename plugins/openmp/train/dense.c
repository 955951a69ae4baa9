/* Binning the dense features. */
#include "gb_host_memory.h"
#include "route/search.h"
#include "team.h"
#include "train/bins.h"

enum { RUN_ROWS = 256, TASK_ROWS = 8 * RUN_ROWS };

typedef struct binning {
    gb_bins *bins;
    const gb_matrix *matrix;
    uint32_t first_row;
    search *searches;  /* [place] */
    uint32_t *columns; /* [place]: of the matrix. */
} binning;

/* The vector search serves up to 256 bins. */
static void search_wide(const binning *self, const row_run *run, size_t place, uint16_t *numbers) {
    const gb_cuts *const cuts = self->bins->job.cuts;
    const uint32_t feature = self->bins->feature_at[place], count = gb_bin_count(cuts, feature) - 2;
    const double *const values = cuts->values + cuts->starts[feature];
    const gb_matrix matrix = *run->matrix;
    double entries[RUN_ROWS];
    uint32_t found[RUN_ROWS];
    for (uint32_t i = 0; i < run->count; i++)
        entries[i] = gb_matrix_at(&matrix, run->first + i, self->columns[place], run->marker);
    gb_bins_find(values, count, entries, run->count, found);
    for (uint32_t i = 0; i < run->count; i++)
        numbers[i] = (uint16_t)found[i];
}

/* A run of rows of one place or lane, in the table's width. */
typedef union bin_run {
    uint8_t narrow[RUN_ROWS];
    uint16_t wide[RUN_ROWS];
} bin_run;

/* Here and below, `bytes` is the table's bin_bytes, as a constant. */
GB_INLINE void bin_lane(const binning *self, const row_run *run, const stack *pile, size_t lane,
                        bin_run *stacked, size_t bytes) {
    const gb_bins *const bins = self->bins;
    const size_t row = self->first_row + (size_t)run->first;
    uint32_t unit = 1;
    for (uint32_t tile = pile->first_tile; tile < pile->first_tile + pile->tiles; tile++) {
        const size_t place = (size_t)tile * TILE_LANES + lane;
        if (place >= bins->dense) return;
        uint8_t *const column = bins->by_column + (place * bins->stride + row) * bytes;
        if (bytes == 1)
            search_run(&self->searches[place], run, self->columns[place], column);
        else
            search_wide(self, run, place, (uint16_t *)column);
        for (size_t i = 0, count = run->count; i < count; i++)
            if (bytes == 1)
                stacked->narrow[i] += (uint8_t)(unit * column[i]);
            else
                stacked->wide[i] += (uint16_t)(unit * ((const uint16_t *)column)[i]);
        unit *= tile_bins(bins, tile);
    }
}

GB_INLINE void bin_stack(const binning *self, const row_run *run, const panel *part, size_t index,
                         size_t bytes) {
    bin_run lanes[TILE_LANES];
    for (size_t lane = 0; lane < TILE_LANES; lane++) {
        memset(&lanes[lane], 0, RUN_ROWS * bytes);
        bin_lane(self, run, &part->stacks[index], lane, &lanes[lane], bytes);
    }
    uint8_t turned[sizeof lanes];
    for (size_t i = 0; i < RUN_ROWS; i++)
        for (size_t lane = 0; lane < TILE_LANES; lane++)
            memcpy(turned + (i * TILE_LANES + lane) * bytes, (uint8_t *)&lanes[lane] + i * bytes,
                   bytes);
    const size_t width = part->width, count = run->count, stack_width = TILE_LANES * bytes;
    uint8_t *const first = (uint8_t *)part->rows + (self->first_row + (size_t)run->first) * width +
                           index * stack_width;
    for (size_t i = 0; i < count; i++)
        memcpy(first + i * width, turned + i * stack_width, stack_width);
}

static void bin_panels(const binning *self, const row_run *run) {
    const gb_bins *const bins = self->bins;
    for (const panel *part = bins->panels; part < bins->panels + bins->dense_panels; part++)
        for (size_t index = 0; index < part->stack_count; index++)
            if (bins->bin_bytes == 1)
                bin_stack(self, run, part, index, 1);
            else
                bin_stack(self, run, part, index, 2);
}

static void bin_task(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const binning *const self = context;
    const int64_t end = GB_MIN((index + 1) * TASK_ROWS, self->matrix->rows);
    const double marker = gb_missing_marker(self->bins->job.cuts->missing, self->matrix->type);
    for (row_run run = {self->matrix, marker, index * TASK_ROWS}; run.first < end;
         run.first += RUN_ROWS) {
        run.count = (uint32_t)GB_MIN(end - run.first, RUN_ROWS);
        bin_panels(self, &run);
    }
}

static void prepare_places(const binning *self) {
    const gb_cuts *const cuts = self->bins->job.cuts;
    for (uint32_t feature = 0, dense = 0; feature < cuts->features; feature++) {
        if (gb_is_listed(self->bins->job.listing, feature)) continue;
        const uint32_t place = self->bins->place_of[feature];
        if (self->bins->bin_bytes == 1)
            search_prepare(&self->searches[place], cuts->values + cuts->starts[feature],
                           gb_bin_count(cuts, feature) - 2);
        self->columns[place] = self->matrix->columns == cuts->features ? feature : dense;
        dense++;
    }
}

gb_status dense_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     int32_t threads, gb_error *error) {
    (void)device;
    binning self = {bins, matrix, first_row, gb_plugin_host->allocate(bins->dense, sizeof(search)),
                    gb_plugin_host->allocate(bins->dense, sizeof(uint32_t))};
    const bool ready = self.searches && self.columns;
    if (ready) {
        prepare_places(&self);
        team_for(threads, GB_DIVIDE_UP(matrix->rows, TASK_ROWS), bin_task, &self);
    }
    gb_plugin_host->release(self.searches);
    gb_plugin_host->release(self.columns);
    return ready ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status dense_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                     uint32_t *numbers, gb_error *error) {
    (void)device, (void)error;
    for (size_t row = first_row; row < (size_t)first_row + rows; row++)
        for (uint32_t feature = 0; feature < bins->job.cuts->features; feature++)
            if (!gb_is_listed(bins->job.listing, feature)) {
                *numbers = 0;
                memcpy(numbers++, dense_column(bins, feature) + row * bins->bin_bytes,
                       bins->bin_bytes);
            }
    return GB_OK;
}
