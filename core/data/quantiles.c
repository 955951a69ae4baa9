#include "data/quantiles.h"

#include "base/sort.h"

/* A threshold from `low` up to but not including `high`. It lies midway, and where possible each
 * value stays on its side when rounded to float32, as other libraries will round it. */
static double threshold_between(double low, double high) {
    const double floor = GB_MAX(low, (double)(float)low);
    const double ceiling = GB_MIN(high, (double)(float)high);
    const double middle = low / 2 + high / 2;
    const double choices[] = {(float)middle, middle, floor};
    for (size_t i = 0; i < GB_COUNT_OF(choices); i++)
        if (choices[i] >= floor && choices[i] < ceiling) return choices[i];
    return middle >= low && middle < high ? middle : low;
}

/* Leaves each key once, with its number of repeats, and returns how many keys that is. */
static uint32_t collapse_repeats(uint64_t *keys, uint64_t *repeats, uint32_t count) {
    if (count == 0) return 0;
    uint32_t last = 0;
    repeats[0] = 1;
    for (uint32_t i = 1; i < count; i++) {
        const bool same = keys[i] == keys[last];
        repeats[last + !same] = same ? repeats[last] + 1 : 1;
        last += !same;
        keys[last] = keys[i];
    }
    return last + 1;
}

gb_tallied gb_quantiles_tally(gb_column_sample sample) {
    const uint32_t count = sample.count + (sample.zeros > 0), present = sample.count + sample.zeros;
    sample.keys[sample.count] = gb_sort_key(0);
    uint64_t *const keys = gb_sort(sample.keys, sample.spare, count);
    uint64_t *const repeats = keys == sample.spare ? sample.keys : sample.spare;
    gb_tallied values = {keys, repeats, collapse_repeats(keys, repeats, count), present, NAN, 0};

    uint64_t most = sample.missing;
    for (uint32_t i = 0; i < values.distinct; i++) {
        if (keys[i] == gb_sort_key(0)) repeats[i] = sample.zeros;
        if (repeats[i] <= most) continue;
        most = repeats[i];
        values.usual = gb_sort_value(keys[i]);
    }
    values.other_share = 1 - (double)most / GB_MAX(present + sample.missing, 1);
    return values;
}

/* A column that is nearly constant has little to divide, and a table may have very many of them, so
 * its other values get bins at eight times the usual rate rather than all that there are. */
static uint32_t bins_for(const gb_tallied *values, uint32_t bins) {
    enum { RATE = 8, FEWEST = 16 };
    const double earned = GB_MAX(ceil(RATE * values->other_share * bins), FEWEST);
    return (uint32_t)GB_MIN(earned, bins);
}

/* The rows that a bin should hold. A value with that many fills a bin, and the other values
 * share the other bins evenly, which may in turn make more values common. */
static uint64_t rows_per_bin(const uint64_t *repeats, uint32_t distinct, uint32_t count,
                             uint32_t bins, uint64_t *capped_total) {
    uint64_t share = GB_DIVIDE_UP((uint64_t)count, bins);
    for (;;) {
        uint64_t common = 0, rare_rows = 0;
        for (uint32_t i = 0; i < distinct; i++) {
            common += repeats[i] >= share;
            rare_rows += repeats[i] >= share ? 0 : repeats[i];
        }
        const uint64_t next = common < bins ? GB_DIVIDE_UP(rare_rows, bins - common) : share;
        *capped_total = rare_rows + common * share;
        if (next >= share || next == 0) return share;
        share = next;
    }
}

uint32_t gb_quantiles_cut(const gb_tallied *values, uint32_t bins, double *cuts) {
    const uint64_t *const keys = values->keys, *const repeats = values->repeats;
    const uint32_t distinct = values->distinct;
    if (distinct == 0) return 0;
    bins = bins_for(values, bins);
    uint64_t unbinned; /* Rows of the open bin and beyond, with a common value's capped. */
    const uint64_t share = rows_per_bin(repeats, distinct, values->present, bins, &unbinned);

    /* Setting a value apart can leave a bin nearly empty, so it is done only while the bins that
     * remain need not be much fuller for it. */
    const uint64_t very_common = 2 * GB_DIVIDE_UP((uint64_t)values->present, bins);
    uint32_t made = 0;
    uint64_t filled = 0;
    for (uint32_t i = 1; i < distinct && made + 1 < bins; i++) {
        filled += GB_MIN(repeats[i - 1], share);
        const uint32_t bins_left = bins - made;
        const bool one_each = distinct - i < bins_left;
        const bool full = (2 * filled + GB_MIN(repeats[i], share)) * bins_left > 2 * unbinned;
        const bool apart = (repeats[i - 1] >= share || repeats[i] >= very_common) &&
                           4 * (unbinned - filled) <= 5 * share * (bins_left - 1);
        if (!one_each && !full && !apart) continue;
        cuts[made++] = threshold_between(gb_sort_value(keys[i - 1]), gb_sort_value(keys[i]));
        unbinned -= filled;
        filled = 0;
    }
    return made;
}
