#include "route/search.h"

#include "gb_route.h"
#include "vector/lanes.h"

#include <assert.h>

enum {
    CHAINS = 4, /* Vectors that descend together, to hide each step's latency. */
    GROUP = CHAINS * LANES,
    BATCH = 256,
};

void search_prepare(search *table, const double *cuts, uint32_t count) {
    assert(count <= SEARCH_MOST_CUTS);
    const uint32_t levels = count == 0 ? 0 : 32 - __builtin_clz(count);
    table->cuts = cuts;
    table->count = count;
    table->levels = levels;
    table->zero_is_missing = false;
    for (uint32_t place = 1; place < 1U << levels; place++) {
        const uint32_t cut = gb_heap_cut(place, levels);
        table->tree[place] = cut < count ? gb_threshold_narrow(cuts[cut]) : INFINITY;
    }
}

/* Counts the cuts below each of GROUP values. If `ties` is given, it marks those that equal one. */
GB_INLINE void descend(const search *table, const floats *values, ints *counts, ints *ties) {
    ints below[CHAINS] = {0}, tied[CHAINS] = {0};
#pragma GCC unroll 8
    for (int level = 0; level < 8; level++) {
        if (level >= (int)table->levels) break;
#pragma GCC unroll 4
        for (int chain = 0; chain < CHAINS; chain++) {
            const floats cuts = floats_lookup(table->tree + (1 << level), level, below[chain]);
            below[chain] = below[chain] + below[chain] - (cuts < values[chain]);
            tied[chain] |= cuts == values[chain];
        }
    }
#pragma GCC unroll 4
    for (int chain = 0; chain < CHAINS; chain++) {
        counts[chain] = below[chain];
        if (ties) ties[chain] = tied[chain];
    }
}

/* One column of up to BATCH rows, padded to whole groups. */
typedef struct batch {
    _Alignas(floats) float values[BATCH];
    int32_t below[BATCH], ties[BATCH];
} batch;

GB_INLINE void descend_batch(const search *table, batch *work, uint32_t count, bool finds_ties) {
    for (uint32_t row = count; row % GROUP != 0; row++)
        work->values[row] = 0;
    for (uint32_t row = 0; row < count; row += GROUP)
        descend(table, (const floats *)&work->values[row], (ints *)&work->below[row],
                finds_ties ? (ints *)&work->ties[row] : NULL);
}

/* A value is missing if it is NaN, equals `marker`, or is no larger than `band`. */
GB_INLINE void write_bins(const batch *work, uint32_t count, float marker, float band,
                          uint8_t *restrict bins) {
    for (uint32_t row = 0; row < count; row++) {
        const float value = work->values[row];
        bins[row] =
            (uint8_t)((work->below[row] + 1) & -((fabsf(value) > band) & (value != marker)));
    }
}

static void search_float32(const search *table, const float *column, int64_t stride, uint32_t count,
                           double marker, uint8_t *bins) {
    batch work;
#pragma GCC unroll 8
    for (uint32_t row = 0; row < count; row++)
        work.values[row] = column[row * stride];
    descend_batch(table, &work, count, false);
    write_bins(&work, count, (float)marker == marker ? (float)marker : NAN,
               table->zero_is_missing ? gb_threshold_narrow(GB_ZERO_BAND) : -1, bins);
}

/* Values are narrowed as the cuts were, which keeps their order unless the two become equal. */
static void search_float64(const search *table, const double *column, int64_t stride,
                           uint32_t count, double marker, uint8_t *bins) {
    batch work;
    double wide[BATCH];
#pragma GCC unroll 8
    for (uint32_t row = 0; row < count; row++)
        wide[row] = column[row * stride];
    const double band = table->zero_is_missing ? GB_ZERO_BAND : -1;
    for (uint32_t row = 0; row < count; row++) {
        const float narrow = gb_threshold_narrow(wide[row]);
        const bool present = (fabs(wide[row]) > band) & (wide[row] != marker);
        work.values[row] = present ? narrow : NAN;
    }
    descend_batch(table, &work, count, true);
    write_bins(&work, count, NAN, -1, bins);

    int32_t any_ties = 0;
    for (uint32_t row = 0; row < count; row++)
        any_ties |= work.ties[row] &= -(work.values[row] != wide[row]);
    for (uint32_t row = 0; any_ties && row < count; row++)
        if (work.ties[row]) bins[row] = (uint8_t)gb_bin_find(table->cuts, table->count, wide[row]);
}

void search_run(const search *table, const row_run *rows, int64_t column, uint8_t *bins) {
    const gb_matrix *const matrix = rows->matrix;
    const int64_t stride = matrix->row_stride;
    for (uint32_t done = 0, count; done < rows->count; done += count) {
        count = GB_MIN(rows->count - done, BATCH);
        const int64_t start = (rows->first + done) * stride + column * matrix->column_stride;
        if (matrix->type == GB_FLOAT32)
            search_float32(table, (const float *)matrix->values + start, stride, count,
                           rows->marker, bins + done);
        else
            search_float64(table, (const double *)matrix->values + start, stride, count,
                           rows->marker, bins + done);
    }
}
