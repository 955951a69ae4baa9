#include "data/cuts.h"

#include "base/memory.h"
#include "data/residence.h"
#include "data/sample_columns.h"
#include "gb_backends.h"
#include "gb_route.h"

typedef struct cutter {
    gb_sample_columns sample;
    const gb_levels *levels;
    uint32_t features;
    uint32_t bins;    /* For values that are not missing. */
    uint32_t group;   /* Features a task. */
    size_t key_room;  /* For any one feature. */
    uint64_t *keys;   /* [worker][group + 1][key_room] */
    uint64_t *starts; /* [feature]: of its room in `values`, until the cuts are packed. */
    uint32_t *counts; /* [feature] */
    double *values;
    gb_usual *usual;
} cutter;

static uint32_t level_count(const cutter *self, uint32_t feature) {
    return self->levels ? self->levels[feature].count : 0;
}

/* The feature's room holds `count` cuts, which do not count if it is categorical. */
static void record(const cutter *self, uint32_t feature, uint32_t count, double usual,
                   float other_share) {
    double *const cuts = self->values + self->starts[feature];
    const uint32_t levels = level_count(self, feature);
    for (uint32_t level = 0; level + 1 < levels; level++)
        cuts[level] = level;
    self->counts[feature] = levels ? levels - 1 : count;
    self->usual[feature] =
        (gb_usual){gb_bin_find(cuts, self->counts[feature], usual), other_share, levels > 0};
}

static void cut_feature(const cutter *self, uint32_t feature, gb_column_sample column) {
    const gb_tallied values = gb_quantiles_tally(column);
    double *const cuts = self->values + self->starts[feature];
    const uint32_t count =
        level_count(self, feature) ? 0 : gb_quantiles_cut(&values, self->bins, cuts);
    record(self, feature, count, values.usual, (float)values.other_share);
}

static void cut_group(void *context, int64_t index, int32_t worker) {
    const cutter *const self = context;
    const uint32_t first = (uint32_t)index * self->group;
    const uint32_t count = GB_MIN(self->group, self->features - first);
    uint64_t *const keys = self->keys + (size_t)worker * (self->group + 1) * self->key_room;

    gb_column_sample columns[GB_WIDEST_GROUP];
    for (uint32_t j = 0; j < count; j++)
        columns[j] = (gb_column_sample){keys + (j + 1) * self->key_room, keys};
    gb_sample_columns_read(&self->sample, first, count, columns);
    for (uint32_t j = 0; j < count; j++)
        cut_feature(self, first + j, columns[j]);
}

/* Goes by the `profiles` if there are any, and else by the sample. */
static bool make_room(cutter *self, const gb_profile *profiles, int32_t workers) {
    self->starts = gb_allocate((size_t)self->features + 1, sizeof *self->starts);
    self->counts = gb_allocate(self->features, sizeof *self->counts);
    self->usual = gb_allocate(self->features, sizeof *self->usual);
    if (!self->starts || !self->counts || !self->usual) return false;
    for (uint32_t feature = 0; feature < self->features; feature++) {
        const uint32_t keys = profiles ? profiles[feature].cut_count
                                       : gb_sample_columns_most_keys(&self->sample, feature);
        const uint32_t levels = level_count(self, feature);
        self->key_room = GB_MAX(self->key_room, (size_t)keys + 1);
        self->starts[feature + 1] =
            self->starts[feature] + (levels ? levels : GB_MIN(keys, self->bins));
    }
    self->values = gb_allocate(self->starts[self->features], sizeof *self->values);
    self->keys =
        gb_allocate((size_t)workers * (self->group + 1) * self->key_room, sizeof *self->keys);
    return self->values && self->keys;
}

/* Closes the gaps between the features' cuts, and gives up the room that was not needed. */
static double *pack_cuts(cutter *self) {
    uint64_t used = 0;
    for (uint32_t feature = 0; feature < self->features; feature++) {
        memmove(self->values + used, self->values + self->starts[feature],
                self->counts[feature] * sizeof *self->values);
        self->starts[feature] = used;
        used += self->counts[feature];
    }
    self->starts[self->features] = used;
    return gb_duplicate(self->values, used, sizeof *self->values);
}

/* Gives the survey what is to be kept, and releases the rest. */
static gb_status conclude(cutter *self, bool ready, double missing, gb_survey *survey,
                          gb_error *error) {
    *survey = (gb_survey){
        {sizeof survey->cuts, self->features, self->starts, ready ? pack_cuts(self) : NULL,
         missing},
        self->usual,
    };
    gb_release(self->keys);
    gb_release(self->counts);
    gb_release(self->values);
    return survey->cuts.values ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status gb_survey_make(gb_survey *survey, const gb_sample *sample, uint32_t features,
                         const gb_levels *levels, const gb_params *params, gb_error *error) {
    const uint32_t threads = (uint32_t)gb_threads_resolve((int32_t)params->threads);
    cutter self = {
        .levels = levels,
        .features = features,
        .bins = (uint32_t)params->max_bin - 1,
        .group = GB_MAX(1, GB_MIN(features / (2 * threads), GB_WIDEST_GROUP)),
    };
    const uint32_t tasks = GB_DIVIDE_UP(features, self.group);
    const int32_t workers = (int32_t)GB_MIN(threads, tasks);

    const bool ready = gb_sample_columns_open(&self.sample, sample, features, params->missing) &&
                       make_room(&self, NULL, workers);
    if (ready) gb_parallel_for(workers, tasks, cut_group, &self);
    gb_sample_columns_close(&self.sample);
    return conclude(&self, ready, params->missing, survey, error);
}

static void adopt(const cutter *self, const gb_profile *profiles, const double *cuts) {
    for (uint32_t feature = 0; feature < self->features; feature++) {
        const gb_profile own = profiles[feature];
        if (level_count(self, feature) == 0)
            memcpy(self->values + self->starts[feature], cuts + own.first_cut,
                   own.cut_count * sizeof *cuts);
        record(self, feature, own.cut_count, own.usual, own.other_share);
    }
}

gb_status gb_survey_on_device(gb_survey *survey, const gb_sample *sample,
                              const gb_residence *residence, const gb_levels *levels,
                              const gb_params *params, gb_error *error) {
    const gb_sample_part *const part = sample->parts;
    cutter self = {.levels = levels,
                   .features = (uint32_t)part->matrix.columns,
                   .bins = (uint32_t)params->max_bin - 1};
    const gb_cut_job job = {sizeof job,      sample->threads,
                            &part->matrix,   {part->numbers, part->count},
                            params->missing, self.bins};
    gb_profile *const profiles = gb_allocate(self.features, sizeof *profiles);
    if (!profiles) return GB_OUT_OF_MEMORY(error);
    double *cuts = NULL;
    gb_status status =
        residence->backend->table->resident->cut(residence->device, &job, profiles, &cuts, error);
    if (status == GB_OK) {
        const bool ready = make_room(&self, profiles, 0);
        if (ready) adopt(&self, profiles, cuts);
        status = conclude(&self, ready, params->missing, survey, error);
    }
    gb_release(cuts);
    gb_release(profiles);
    return status;
}

gb_status gb_survey_copy(gb_survey *survey, const gb_survey *source, gb_error *error) {
    const gb_cuts *const cuts = &source->cuts;
    *survey = *source;
    survey->cuts.starts = gb_duplicate(cuts->starts, (size_t)cuts->features + 1, sizeof(uint64_t));
    survey->cuts.values = gb_duplicate(cuts->values, cuts->starts[cuts->features], sizeof(double));
    survey->usual = gb_duplicate(source->usual, cuts->features, sizeof *source->usual);
    const bool copied = survey->cuts.starts && survey->cuts.values && survey->usual;
    return copied ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_survey_clear(gb_survey *survey) {
    gb_release((void *)survey->cuts.starts);
    gb_release((void *)survey->cuts.values);
    gb_release(survey->usual);
    *survey = (gb_survey){0};
}
