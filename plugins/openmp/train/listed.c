/* Turns the listing, which goes by column, into each listed panel's rows: a counting sort, in which
 * a row's start serves as its cursor and so ends as the next row's. */
#include "gb_host_memory.h"
#include "team.h"
#include "train/bins.h"

/* A task is one panel's share of a band of rows, whose entries should stay in the cache. Each looks
 * up where its band begins in every feature, so very sparse panels have fewer, taller bands. */
enum { BAND_ROWS = 1 << 14, FEWEST_BAND_ENTRIES = 64 };

typedef struct turning {
    const gb_bins *bins;
    panel *panels; /* The listed ones. */
    int64_t bands;
    bool writes; /* Or else counts. */
} turning;

/* `member` counts the panel's features. */
static void turn_feature(const turning *self, const panel *part, uint32_t place, uint32_t member,
                         uint32_t first_row, uint32_t end_row) {
    const gb_listing *const listing = self->bins->job.listing;
    const uint32_t feature = self->bins->feature_at[part->first_tile * TILE_LANES + place];
    const uint64_t end = gb_listed_from(listing, feature, end_row);
    const size_t first_bin = panel_bins_before(self->bins, part, place / TILE_LANES);
    const uint32_t fold = tile_fold(self->bins, part->first_tile + place / TILE_LANES);
    for (uint64_t entry = gb_listed_from(listing, feature, first_row); entry < end; entry++) {
        const uint64_t row = listing->rows[entry];
        const uint64_t at =
            part->row_entries ? row * part->row_entries + member : part->row_starts[row + 1]++;
        if (!self->writes) continue;
        const size_t cell = first_bin * TILE_LANES +
                            cell_at(fold, place % TILE_LANES, gb_listed_bin(listing, entry));
        if (part->width == 2)
            ((uint16_t *)part->rows)[at] = (uint16_t)cell;
        else
            ((uint32_t *)part->rows)[at] = (uint32_t)cell;
    }
}

static void turn_band(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const turning *const self = context;
    const panel *const part = &self->panels[index / self->bands];
    const int64_t rows = self->bins->job.rows, band = index % self->bands;
    const uint32_t *const features = self->bins->feature_at + (size_t)part->first_tile * TILE_LANES;
    if (part->row_entries && !self->writes) return;
    for (uint32_t place = 0, member = 0; place < part->tiles * TILE_LANES; place++)
        if (features[place] != NO_FEATURE)
            turn_feature(self, part, place, member++, (uint32_t)(rows * band / self->bands),
                         (uint32_t)(rows * (band + 1) / self->bands));
}

static bool make_room(panel *part, uint32_t rows) {
    uint64_t entries = (uint64_t)rows * part->row_entries;
    for (uint32_t row = 0; !part->row_entries && row < rows; row++) {
        const uint64_t count = part->row_starts[row + 1];
        part->row_starts[row + 1] = entries;
        entries += count;
    }
    part->rows = gb_plugin_host->allocate(entries, part->width);
    return part->rows;
}

bool listed_fill(gb_bins *bins) {
    const uint32_t rows = bins->job.rows, features = bins->job.cuts->features;
    const uint32_t first = bins->dense_panels, count = bins->panel_count - first;
    const uint64_t column_entries = bins->job.listing->starts[features] / (features - bins->dense);
    turning self = {bins, bins->panels + first,
                    1 + (int64_t)GB_MIN(rows / BAND_ROWS, column_entries / FEWEST_BAND_ENTRIES)};

    for (panel *part = self.panels; part < self.panels + count; part++) {
        if (part->row_entries) continue;
        part->row_starts = gb_plugin_host->allocate((size_t)rows + 1, sizeof *part->row_starts);
        if (!part->row_starts) return false;
    }
    team_for(bins->job.threads, count * self.bands, turn_band, &self);
    for (panel *part = self.panels; part < self.panels + count; part++)
        if (!make_room(part, rows)) return false;
    self.writes = true;
    team_for(bins->job.threads, count * self.bands, turn_band, &self);
    return true;
}
