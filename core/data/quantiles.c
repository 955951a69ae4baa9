#include "data/quantiles.h"

#include "base/sort.h"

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
    values.other_share = gb_other_share((uint32_t)most, present + sample.missing);
    return values;
}

static gb_crowding crowding_of(const gb_cutter *cutter, const uint64_t *repeats) {
    gb_crowding all = {0, 0};
    for (uint32_t i = 0; i < cutter->distinct; i++)
        all = gb_cutter_crowding(cutter, all, repeats[i]);
    return all;
}

uint32_t gb_quantiles_cut(const gb_tallied *values, uint32_t bins, double *cuts) {
    const uint64_t *const keys = values->keys, *const repeats = values->repeats;
    gb_cutter cutter =
        gb_cutter_begin(values->distinct, values->present, values->other_share, bins);
    for (bool settled = false; !settled;)
        settled = gb_cutter_settle(&cutter, crowding_of(&cutter, repeats));

    uint64_t filled = 0;
    for (uint32_t i = 1; i < cutter.distinct && !gb_cutter_is_done(&cutter); i++) {
        filled += gb_cutter_weight(&cutter, repeats[i - 1]);
        if (!gb_cutter_ends_bin(&cutter, filled, i, repeats[i - 1], repeats[i])) continue;
        cuts[cutter.made] =
            gb_threshold_between(gb_sort_value(keys[i - 1]), gb_sort_value(keys[i]));
        gb_cutter_advance(&cutter, filled);
        filled = 0;
    }
    return cutter.made;
}
