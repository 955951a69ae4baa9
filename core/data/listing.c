/* The rows are cut into a part for each thread. Each part counts its entries by feature, learns
 * from the other parts' counts where they go, and then writes them. */
#include "data/listing.h"

#include "base/memory.h"
#include "data/matrix.h"
#include "gb_backends.h"

enum { FEWEST_PART_ROWS = 4096, RUN_ROWS = 256 };

typedef enum treatment {
    DENSE,
    STORED,  /* An entry that a sparse matrix leaves out is in the usual bin, so it is passed over.
              */
    VISITED, /* Every row is read. */
    WHOLE,   /* Every row is listed, so that the feature is a plain column. */
} treatment;

typedef struct rule {
    treatment treatment;
    bool usually_missing;
    double above, up_to; /* Other values between these are in the usual bin. */
} rule;

typedef struct lister {
    const gb_survey *survey;
    const gb_matrix *matrix;
    double marker;
    rule *rules;
    uint32_t *read, read_count; /* The features that are VISITED or WHOLE. */
    int64_t parts;
    uint64_t *cursors; /* [part][feature] */
    gb_listing *listing;
} lister;

static uint64_t layout_for(const gb_survey *survey, uint32_t feature) {
    const uint32_t bins = gb_bin_count(&survey->cuts, feature);
    if (bins <= 256) return GB_BINS_DENSE_8;
    const bool dense = bins <= GB_MOST_DENSE_BINS && !survey->usual[feature].categorical;
    return dense ? GB_BINS_DENSE_16 : GB_BINS_LISTED;
}

uint64_t gb_layouts_needed(const gb_survey *survey) {
    uint64_t layouts = GB_BINS_DENSE_8;
    for (uint32_t feature = 0; feature < survey->cuts.features; feature++)
        layouts |= layout_for(survey, feature);
    return layouts;
}

static bool is_usual(const rule *own, double value) {
    return (own->usually_missing & (value != value)) |
           ((value > own->above) & (value <= own->up_to));
}

static rule rule_for(const lister *self, uint32_t feature, double share) {
    const gb_cuts *const cuts = &self->survey->cuts;
    const gb_usual usual = self->survey->usual[feature];
    const uint32_t bins = gb_bin_count(cuts, feature);
    if (layout_for(self->survey, feature) != GB_BINS_LISTED && usual.other_share >= share)
        return (rule){DENSE};
    if (usual.other_share > 0.5) return (rule){WHOLE, false, NAN, NAN};

    const double *const values = cuts->values + cuts->starts[feature];
    rule made = {VISITED, usual.bin == 0, NAN, NAN};
    if (usual.bin > 0) {
        made.above = usual.bin > 1 ? values[usual.bin - 2] : -INFINITY;
        made.up_to = usual.bin < bins - 1 ? values[usual.bin - 1] : INFINITY;
    }
    if (self->matrix->row_starts && is_usual(&made, gb_absent_value(self->marker)))
        made.treatment = STORED;
    return made;
}

static void write_entries(const lister *self, uint64_t first, uint32_t feature,
                          const uint32_t *rows, const double *values, uint32_t count) {
    const gb_cuts *const all = &self->survey->cuts;
    const double *const cuts = all->values + all->starts[feature];
    const uint32_t cut_count = gb_bin_count(all, feature) - 2;
    const gb_listing listing = *self->listing;
    for (uint64_t i = 0; i < count; i++) {
        const uint32_t bin = gb_bin_find(cuts, cut_count, values[i]);
        ((uint32_t *)listing.rows)[first + i] = rows[i];
        if (listing.bin_bytes == 1)
            ((uint8_t *)listing.bins)[first + i] = (uint8_t)bin;
        else if (listing.bin_bytes == 2)
            ((uint16_t *)listing.bins)[first + i] = (uint16_t)bin;
        else
            ((uint32_t *)listing.bins)[first + i] = bin;
    }
}

/* In these three, `writes` is a constant: false to count. */
GB_INLINE void read_run(const lister *self, uint64_t *cursors, bool writes, uint32_t feature,
                        int64_t first, int64_t end) {
    const gb_matrix matrix = *self->matrix;
    const rule own = self->rules[feature];
    uint32_t rows[RUN_ROWS] = {0}, count = 0;
    double values[RUN_ROWS] = {0};
    for (int64_t row = first; row < end; row++) {
        rows[count] = (uint32_t)row;
        values[count] = gb_entry_at(&matrix, row, feature, self->marker);
        count += !is_usual(&own, values[count]);
    }
    if (writes) write_entries(self, cursors[feature], feature, rows, values, count);
    cursors[feature] += count;
}

GB_INLINE void read_stored(const lister *self, uint64_t *cursors, bool writes, uint32_t row) {
    const gb_matrix *const matrix = self->matrix;
    for (int64_t entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++) {
        const uint32_t feature = (uint32_t)matrix->indices[entry];
        const double value = gb_stored_at(matrix, entry, self->marker);
        if (self->rules[feature].treatment != STORED || is_usual(&self->rules[feature], value))
            continue;
        if (writes) write_entries(self, cursors[feature], feature, &row, &value, 1);
        cursors[feature]++;
    }
}

GB_INLINE void walk_part(const lister *self, int64_t part, bool writes) {
    const gb_matrix *const matrix = self->matrix;
    uint64_t *const cursors = self->cursors + part * matrix->columns;
    const int64_t end = matrix->rows * (part + 1) / self->parts;
    for (int64_t first = matrix->rows * part / self->parts; first < end; first += RUN_ROWS) {
        const int64_t last = GB_MIN(first + RUN_ROWS, end);
        for (uint32_t i = 0; i < self->read_count; i++)
            read_run(self, cursors, writes, self->read[i], first, last);
        for (int64_t row = first; matrix->row_starts && row < last; row++)
            read_stored(self, cursors, writes, (uint32_t)row);
    }
}

static void count_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    walk_part(context, part, false);
}

static void write_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    walk_part(context, part, true);
}

/* Returns the most bins of any listed feature, or zero if there is none. */
static uint32_t choose_features(lister *self, double share, uint32_t *usual_bins) {
    uint32_t most_bins = 0;
    for (uint32_t feature = 0; feature < self->survey->cuts.features; feature++) {
        self->rules[feature] = rule_for(self, feature, share);
        const treatment chosen = self->rules[feature].treatment;
        usual_bins[feature] = chosen == DENSE ? GB_DENSE : self->survey->usual[feature].bin;
        if (chosen == VISITED || chosen == WHOLE) self->read[self->read_count++] = feature;
        if (chosen != DENSE)
            most_bins = GB_MAX(most_bins, gb_bin_count(&self->survey->cuts, feature));
    }
    return most_bins;
}

static bool list_entries(lister *self, uint32_t most_bins) {
    gb_listing *const listing = self->listing;
    const size_t features = self->survey->cuts.features;
    uint64_t *const starts = gb_allocate(features + 1, sizeof *starts);
    listing->starts = starts;
    self->cursors = gb_allocate(self->parts * features, sizeof *self->cursors);
    if (!starts || !self->cursors) return false;

    gb_parallel_for((int32_t)self->parts, self->parts, count_part, self);
    for (size_t feature = 0, next = 0; feature < features; starts[++feature] = next)
        for (int64_t part = 0; part < self->parts; part++) {
            const uint64_t count = self->cursors[part * features + feature];
            self->cursors[part * features + feature] = next;
            next += count;
        }
    listing->bin_bytes = most_bins <= 1 << 8 ? 1 : most_bins <= 1 << 16 ? 2 : 4;
    listing->rows = gb_allocate(starts[features], sizeof *listing->rows);
    listing->bins = gb_allocate(starts[features], listing->bin_bytes);
    if (!listing->rows || !listing->bins) return false;
    gb_parallel_for((int32_t)self->parts, self->parts, write_part, self);
    return true;
}

gb_status gb_listing_create(const gb_survey *survey, double share, const gb_matrix *matrix,
                            int32_t threads, gb_listing **listing, gb_error *error) {
    const uint32_t features = survey->cuts.features;
    uint32_t *const usual_bins = gb_allocate(features, sizeof *usual_bins);
    lister self = {
        .survey = survey,
        .matrix = matrix,
        .marker = gb_missing_marker(survey->cuts.missing, matrix->type),
        .rules = gb_allocate(features, sizeof *self.rules),
        .read = gb_allocate(features, sizeof *self.read),
        .parts = GB_MIN(threads, GB_DIVIDE_UP(matrix->rows, FEWEST_PART_ROWS)),
        .listing = gb_duplicate(&(gb_listing){sizeof **listing, usual_bins}, 1, sizeof **listing),
    };
    bool made = usual_bins && self.rules && self.read && self.listing;
    const uint32_t most_bins = made ? choose_features(&self, share, usual_bins) : 0;
    if (most_bins > 0) made = list_entries(&self, most_bins);

    *listing = made && most_bins > 0 ? self.listing : NULL;
    if (!self.listing) gb_release(usual_bins);
    if (!*listing) gb_listing_destroy(self.listing);
    gb_release(self.rules);
    gb_release(self.read);
    gb_release(self.cursors);
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_listing_destroy(gb_listing *listing) {
    if (!listing) return;
    gb_release((void *)listing->usual_bins);
    gb_release((void *)listing->starts);
    gb_release((void *)listing->rows);
    gb_release((void *)listing->bins);
    gb_release(listing);
}
