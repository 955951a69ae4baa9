#include "data/cuts.h"

#include "base/memory.h"
#include "base/sort.h"
#include "data/quantiles.h"
#include "gb_backends.h"
#include "gb_random.h"
#include "gb_route.h"

enum {
    SAMPLE_ROWS = 1 << 17, /* About 500 a bin, which places each cut to a few percent of a bin. */
    WIDEST_GROUP = 8,      /* Features that are read together, to share their cache lines. */
    ROWS_AHEAD = 16,
};

typedef struct cutter {
    const gb_matrix *matrix;
    double marker;
    uint32_t *sample, sample_count;
    size_t sample_room;
    uint32_t group;  /* Features a task. */
    uint32_t bins;   /* For values that are not missing. */
    uint64_t *keys;  /* [worker][group + 1][sample_count] */
    double *values;  /* [feature][bins] */
    uint64_t *sizes; /* [feature] */
} cutter;

/* A row is in the sample by a hash of its number, so the choice does not depend on how the table is
 * ordered, or divided into batches. */
static bool draw_sample(cutter *self, const double *weights) {
    const uint32_t rows = (uint32_t)self->matrix->rows;
    uint32_t eligible = weights ? 0 : rows;
    for (uint32_t row = 0; weights && row < rows; row++)
        eligible += weights[row] > 0;
    const uint64_t bar = eligible > SAMPLE_ROWS ? UINT64_MAX / eligible * SAMPLE_ROWS : UINT64_MAX;

    for (uint32_t row = 0; row < rows; row++) {
        if (gb_random(0, row) > bar || (weights && weights[row] == 0)) continue;
        if (!gb_reserve(&self->sample, &self->sample_room, self->sample_count + 1, sizeof row))
            return false;
        self->sample[self->sample_count++] = row;
    }
    return true;
}

static void cut_group(void *context, int64_t index, int32_t worker) {
    const cutter *const self = context;
    const gb_matrix matrix = *self->matrix;
    const size_t length = self->sample_count, item = matrix.type == GB_FLOAT32 ? 4 : 8;
    const int64_t first = index * self->group;
    const int64_t features = GB_MIN(self->group, matrix.columns - first);
    uint64_t *const keys = self->keys + (size_t)worker * (self->group + 1) * length;
    uint64_t *const spare = keys + self->group * length;

    uint32_t counts[WIDEST_GROUP] = {0};
    for (size_t i = 0; i < length; i++) {
        const int64_t ahead = self->sample[GB_MIN(i + ROWS_AHEAD, length - 1)];
        const int64_t place = ahead * matrix.row_stride + first * matrix.column_stride;
        __builtin_prefetch((const char *)matrix.values + place * (int64_t)item);
        for (int64_t j = 0; j < features; j++) {
            const double value = gb_matrix_at(&matrix, self->sample[i], first + j, self->marker);
            keys[j * length + counts[j]] = gb_sort_key(value);
            counts[j] += !isnan(value);
        }
    }
    for (int64_t j = 0; j < features; j++) {
        uint64_t *const unsorted = keys + j * length;
        uint64_t *const sorted = gb_sort(unsorted, spare, counts[j]);
        self->sizes[first + j] =
            gb_quantiles_cut(sorted, sorted == spare ? unsorted : spare, counts[j], self->bins,
                             self->values + (first + j) * self->bins);
    }
}

static bool cut_features(cutter *self, int32_t threads, gb_cuts *cuts) {
    const uint32_t features = cuts->features;
    self->group = GB_MAX(1, GB_MIN(features / (2 * (uint32_t)threads), WIDEST_GROUP));
    const uint32_t tasks = GB_DIVIDE_UP(features, self->group);
    const int32_t workers = GB_MIN(threads, (int32_t)tasks);

    uint64_t *const starts = gb_allocate(features + 1, sizeof *starts);
    self->values = gb_allocate((size_t)features * self->bins, sizeof *self->values);
    self->keys =
        gb_allocate((size_t)workers * (self->group + 1) * self->sample_count, sizeof *self->keys);
    cuts->starts = starts;
    cuts->values = self->values;
    if (!starts || !self->values || !self->keys) return false;

    self->sizes = starts + 1;
    gb_parallel_for(workers, tasks, cut_group, self);
    for (size_t feature = 0; feature < features; feature++) {
        memmove(self->values + starts[feature], self->values + feature * self->bins,
                starts[feature + 1] * sizeof *self->values);
        starts[feature + 1] += starts[feature];
    }
    return true;
}

gb_status gb_cuts_choose(gb_cuts *cuts, const gb_matrix *matrix, const double *weights,
                         const gb_params *params, gb_error *error) {
    *cuts = (gb_cuts){
        .size = sizeof *cuts,
        .features = (uint32_t)matrix->columns,
        .missing = params->missing,
    };
    cutter self = {
        .matrix = matrix,
        .marker = gb_missing_marker(params->missing, matrix->type),
        .bins = (uint32_t)GB_MIN(params->max_bin - 1, matrix->rows),
    };
    const bool done = draw_sample(&self, weights) &&
                      cut_features(&self, gb_threads_resolve((int32_t)params->threads), cuts);
    gb_release(self.sample);
    gb_release(self.keys);
    return done ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_cuts_clear(gb_cuts *cuts) {
    gb_release((void *)cuts->starts);
    gb_release((void *)cuts->values);
    *cuts = (gb_cuts){0};
}
