#include "train/tally.h"

enum { ROWS_AHEAD = 6 };

void listed_gather(tally *self, size_t count) {
    const uint32_t *const rows = self->rows[self->turn];
    const uint64_t *const starts = self->panel->row_starts;
    const narrow_cell *const values = self->all_values;
    const uint64_t each = self->panel->row_entries;
    for (size_t i = 0; i < count; i++) {
        const uint64_t even[2] = {rows[i] * each, (rows[i] + 1) * each};
        memcpy(self->spans[i], starts ? starts + rows[i] : even, sizeof self->spans[i]);
        self->values[i] = values[rows[i]];
    }
}

/* `width` is a constant. */
GB_INLINE void add_entries(tally *self, size_t begin, size_t end, size_t width) {
    narrow_cell *const cells = (narrow_cell *)self->narrow;
    const void *const entries = self->panel->rows;
    for (size_t i = begin; i < end; i++) {
        const uint64_t *const ahead = self->spans[GB_MIN(i + ROWS_AHEAD, end - 1)];
        __builtin_prefetch((const char *)entries + ahead[0] * width);
        __builtin_prefetch((const char *)entries + ahead[1] * width);
        const narrow_cell value = self->values[i];
        const uint64_t last = self->spans[i][1];
        for (uint64_t entry = self->spans[i][0]; entry < last; entry++)
            cells[width == 2 ? ((const uint16_t *)entries)[entry]
                             : ((const uint32_t *)entries)[entry]] += value;
    }
}

void listed_add(tally *self, size_t begin, size_t end) {
    if (self->panel->width == 2)
        add_entries(self, begin, end, 2);
    else
        add_entries(self, begin, end, 4);
}

void listed_settle(const tally *self, uint32_t tile, tile_cells narrow) {
    narrow_bin *const bins = narrow.bins;
    narrow_bin entered = {0};
    for (size_t bin = 0; bin < narrow.count; bin++)
#pragma omp simd
        for (int lane = 0; lane < TILE_LANES; lane++)
            entered.cells[lane] += bins[bin].cells[lane];

    const uint32_t *const features =
        self->bins->feature_at + (size_t)(self->panel->first_tile + tile) * TILE_LANES;
    const uint32_t *const usual_bins = self->bins->job.listing->usual_bins;
    const uint32_t fold = tile_fold(self->bins, self->panel->first_tile + tile);
    for (int lane = 1; fold > 0 && lane < TILE_LANES; lane++)
        entered.cells[0] += entered.cells[lane];
    for (uint32_t lane = 0; lane < TILE_LANES && features[lane] != NO_FEATURE; lane++)
        ((narrow_cell *)bins)[cell_at(fold, lane, usual_bins[features[lane]])] +=
            self->total - entered.cells[lane];
}
