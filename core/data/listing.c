/* A run of rows is cut into a part for each thread. Each part counts its entries by feature, learns
 * from the other parts' counts where they go in the run's segment, and then writes them. In the end
 * the segments are joined. */
#include "data/listing.h"

#include "base/memory.h"
#include "data/matrix.h"
#include "data/segments.h"
#include "gb_backends.h"

enum { FEWEST_PART_ROWS = 4096, RUN_ROWS = 256 };

typedef enum treatment {
    DENSE,
    STORED,  /* Zero is in the usual bin, so what a sparse matrix leaves out is passed over. */
    VISITED, /* Every row is read. */
    WHOLE,   /* Every row is listed, so that the feature is a plain column. */
} treatment;

typedef struct rule {
    treatment treatment;
    bool usually_missing;
    double above, up_to; /* Other values between these are in the usual bin. */
} rule;

struct gb_lister {
    const gb_survey *survey;
    int32_t threads;
    rule *rules;
    uint32_t *features; /* Those that are listed, with the STORED ones last. */
    uint32_t count, stored_count;
    gb_segments segments;
    gb_listing listing;
};

/* One run of rows. */
typedef struct walk {
    const gb_lister *lister;
    const gb_matrix *matrix;
    uint32_t first_row;
    double marker;
    int64_t parts;
    uint64_t *cursors; /* [part][feature] */
    gb_segment segment;
} walk;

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

double gb_listed_share(const gb_survey *survey, const gb_plugin *table) {
    uint32_t rare = 0;
    for (uint32_t feature = 0; feature < survey->cuts.features; feature++)
        rare += survey->usual[feature].other_share < table->listed_share;
    const bool repays = rare >= table->fewest_listed || gb_layouts_needed(survey) & GB_BINS_LISTED;
    return repays ? table->listed_share : 0;
}

static bool is_usual(const rule *own, double value) {
    return (own->usually_missing & (value != value)) |
           ((value > own->above) & (value <= own->up_to));
}

static rule rule_for(const gb_lister *self, uint32_t feature, double share) {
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
    if (is_usual(&made, gb_absent_value(cuts->missing))) made.treatment = STORED;
    return made;
}

GB_INLINE void write_entries(const walk *self, uint64_t first, uint32_t feature,
                             const uint32_t *rows, const double *values, uint32_t count) {
    const gb_cuts *const all = &self->lister->survey->cuts;
    const double *const cuts = all->values + all->starts[feature];
    const uint32_t cut_count = gb_bin_count(all, feature) - 2;
    const gb_segment segment = self->segment;
    const uint32_t first_row = self->first_row, bin_bytes = self->lister->listing.bin_bytes;
    uint32_t bins[RUN_ROWS];
    gb_bins_find(cuts, cut_count, values, count, bins);
    for (uint64_t i = 0; i < count; i++) {
        const uint32_t bin = bins[i];
        segment.rows[first + i] = first_row + rows[i];
        if (bin_bytes == 1)
            ((uint8_t *)segment.bins)[first + i] = (uint8_t)bin;
        else if (bin_bytes == 2)
            ((uint16_t *)segment.bins)[first + i] = (uint16_t)bin;
        else
            ((uint32_t *)segment.bins)[first + i] = bin;
    }
}

/* In these three, `writes` is a constant: false to count. */
GB_INLINE void read_run(const walk *self, uint64_t *cursors, bool writes, uint32_t feature,
                        int64_t first, int64_t end) {
    const gb_matrix matrix = *self->matrix;
    const rule own = self->lister->rules[feature];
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

GB_INLINE void read_stored(const walk *self, uint64_t *cursors, bool writes, uint32_t row) {
    const gb_matrix *const matrix = self->matrix;
    for (int64_t entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++) {
        const uint32_t feature = (uint32_t)matrix->indices[entry];
        const double value = gb_stored_at(matrix, entry, self->marker);
        if (self->lister->rules[feature].treatment != STORED ||
            is_usual(&self->lister->rules[feature], value))
            continue;
        if (writes) write_entries(self, cursors[feature], feature, &row, &value, 1);
        cursors[feature]++;
    }
}

GB_INLINE void walk_part(const walk *self, int64_t part, bool writes) {
    const gb_matrix *const matrix = self->matrix;
    const gb_lister *const lister = self->lister;
    const uint32_t read = lister->count - (matrix->row_starts ? lister->stored_count : 0);
    uint64_t *const cursors = self->cursors + part * matrix->columns;
    const int64_t end = matrix->rows * (part + 1) / self->parts;
    for (int64_t first = matrix->rows * part / self->parts; first < end; first += RUN_ROWS) {
        const int64_t last = GB_MIN(first + RUN_ROWS, end);
        for (uint32_t i = 0; i < read; i++)
            read_run(self, cursors, writes, lister->features[i], first, last);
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

static bool list_run(gb_lister *lister, walk *run) {
    const size_t features = lister->survey->cuts.features;
    gb_parallel_for((int32_t)run->parts, run->parts, count_part, run);
    /* The first part's cursors are where the features begin. */
    uint64_t next = 0;
    for (size_t feature = 0; feature < features; feature++)
        for (int64_t part = 0; part < run->parts; part++) {
            const uint64_t count = run->cursors[part * features + feature];
            run->cursors[part * features + feature] = next;
            next += count;
        }
    if (!gb_segments_add(&lister->segments, run->cursors, next, &run->segment)) return false;
    gb_parallel_for((int32_t)run->parts, run->parts, write_part, run);
    return true;
}

gb_status gb_lister_add(gb_lister *lister, const gb_matrix *matrix, uint32_t first_row,
                        gb_error *error) {
    walk run = {lister, matrix, first_row,
                gb_missing_marker(lister->survey->cuts.missing, matrix->type),
                GB_MIN(lister->threads, GB_DIVIDE_UP(matrix->rows, FEWEST_PART_ROWS))};
    run.cursors = gb_allocate((size_t)(run.parts * matrix->columns), sizeof *run.cursors);
    const bool listed = run.cursors && list_run(lister, &run);
    gb_release(run.cursors);
    return listed ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status gb_lister_finish(gb_lister *lister, gb_error *error) {
    return gb_segments_join(&lister->segments, &lister->listing) ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static void choose_features(gb_lister *self, double share, uint32_t *usual_bins) {
    const gb_cuts *const cuts = &self->survey->cuts;
    uint32_t most_bins = 0;
    for (uint32_t feature = 0; feature < cuts->features; feature++) {
        self->rules[feature] = rule_for(self, feature, share);
        const treatment chosen = self->rules[feature].treatment;
        usual_bins[feature] = chosen == DENSE ? GB_DENSE : self->survey->usual[feature].bin;
        if (chosen == VISITED || chosen == WHOLE) self->features[self->count++] = feature;
        if (chosen != DENSE) most_bins = GB_MAX(most_bins, gb_bin_count(cuts, feature));
    }
    for (uint32_t feature = 0; feature < cuts->features; feature++)
        if (self->rules[feature].treatment == STORED)
            self->features[self->count + self->stored_count++] = feature;
    self->count += self->stored_count;
    self->listing.bin_bytes = most_bins <= 1 << 8 ? 1 : most_bins <= 1 << 16 ? 2 : 4;
    self->segments = (gb_segments){cuts->features, self->listing.bin_bytes};
}

gb_status gb_lister_create(const gb_survey *survey, double share, int32_t threads,
                           gb_lister **lister, gb_error *error) {
    const uint32_t features = survey->cuts.features;
    gb_lister *const self = gb_allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    uint32_t *const usual_bins = gb_allocate(features, sizeof *usual_bins);
    *self = (gb_lister){
        .survey = survey,
        .threads = threads,
        .rules = gb_allocate(features, sizeof *self->rules),
        .features = gb_allocate(features, sizeof *self->features),
        .listing = {sizeof self->listing, usual_bins},
    };
    const bool made = usual_bins && self->rules && self->features;
    if (made) choose_features(self, share, usual_bins);
    *lister = self->count > 0 ? self : NULL;
    if (!*lister) gb_lister_destroy(self);
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

const gb_listing *gb_lister_listing(const gb_lister *lister) {
    return lister ? &lister->listing : NULL;
}

void gb_lister_destroy(gb_lister *lister) {
    if (!lister) return;
    gb_segments_clear(&lister->segments);
    gb_release(lister->rules);
    gb_release(lister->features);
    gb_release((void *)lister->listing.usual_bins);
    gb_release((void *)lister->listing.starts);
    gb_release((void *)lister->listing.rows);
    gb_release((void *)lister->listing.bins);
    gb_release(lister);
}
