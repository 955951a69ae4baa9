/* One block chooses one feature's cuts, by the formulas of gb_quantiles.h. */
#ifndef GPU_QUANTILES_H
#define GPU_QUANTILES_H

#include "gb_quantiles.h"
#include "resident/sums.h"

/* A missing value's key follows all others. */
GPU_INLINE uint64_t gpu_key_of(double value) {
    return gb_sort_key(value == value ? value : gb_bits_double(0x7ff8000000000000));
}

/* A feature's sample, in which one key may stand for many rows. */
struct gpu_sample {
    uint64_t *keys, *spare; /* The keys are sorted. */
    uint32_t length, rows;  /* At least one of each. */
    uint64_t many;          /* The key that has the rows by which they differ, besides its own. */
};

/* Its distinct values that are not missing, rising. */
struct gpu_values {
    const uint64_t *keys;
    const uint32_t *firsts; /* [distinct + 1]: the rows below each. */
    uint32_t *room;         /* For `distinct - 1` numbers. */
    uint32_t distinct;
};

GPU_INLINE uint32_t gpu_repeats(const gpu_values &values, uint32_t index) {
    return values.firsts[index + 1] - values.firsts[index];
}

/* The result lies in the sample's own arrays. */
GPU_INLINE gpu_values gpu_tally_values(const gpu_sample &sample) {
    uint64_t *const keys = sample.keys;
    uint32_t *const firsts = (uint32_t *)sample.spare;
    gpu_count found = {};
    for (uint32_t base = 0; base < sample.length; base += gpu_threads()) {
        const uint32_t index = GB_MIN(base + gpu_thread(), sample.length - 1);
        const uint64_t key = keys[index];
        const bool first = index == base + gpu_thread() && (index == 0 || keys[index - 1] != key);
        const uint32_t place = gpu_block_prefix(gpu_count{first}, &found).value;
        if (first && place < index) keys[place] = key;
        if (first) firsts[place] = index + (key > sample.many ? sample.rows - sample.length : 0);
    }
    if (gpu_thread() == 0) firsts[found.value] = sample.rows;
    gpu_barrier();
    const bool any_missing = keys[found.value - 1] == gpu_key_of(NAN);
    return {keys, firsts, firsts + sample.length + 1, found.value - any_missing};
}

/* Gives the share of the sample's `rows` that do not have the usual value. */
GPU_INLINE double gpu_find_usual(const gpu_values &values, uint32_t rows, double *usual) {
    gpu_greatest own = {};
    for (uint32_t index = gpu_thread(); index < values.distinct; index += gpu_threads())
        own = gpu_add(own, {(uint64_t)gpu_repeats(values, index) << 32 | ~index});
    const uint64_t best = gpu_block_total(own).value;
    const uint32_t most = (uint32_t)(best >> 32), missing = rows - values.firsts[values.distinct];
    *usual = most > missing ? gb_sort_value(values.keys[~(uint32_t)best]) : (double)NAN;
    return gb_other_share(GB_MAX(most, missing), rows);
}

GPU_INLINE gb_crowding gpu_add(gb_crowding a, gb_crowding b) {
    return {a.common_values + b.common_values, a.rare_rows + b.rare_rows};
}

GPU_INLINE gb_crowding gpu_crowding(const gpu_values &values, const gb_cutter &cutter) {
    gb_crowding own = {};
    for (uint32_t index = gpu_thread(); index < values.distinct; index += gpu_threads())
        own = gb_cutter_crowding(&cutter, own, gpu_repeats(values, index));
    return gpu_block_total(own);
}

/* The offer of the first thread that makes one, which is anything but zero. */
GPU_INLINE uint32_t gpu_first_offer(uint32_t offer) {
    uint32_t *const of_waves = (uint32_t *)gpu_shared();
    const uint64_t offering = gpu_ballot(offer != 0);
    gpu_barrier();
    if (gpu_lane() == (offering ? gpu_lowest_lane(offering) : 0)) of_waves[gpu_wave()] = offer;
    gpu_barrier();
    const uint32_t of_wave = gpu_lane() < gpu_threads() / GPU_WAVE ? of_waves[gpu_lane()] : 0;
    const uint64_t waves = gpu_ballot(of_wave != 0);
    return waves ? of_waves[gpu_lowest_lane(waves)] : 0;
}

/* Writes the index of the value after each cut to `values.room`. Each thread tries one value. */
GPU_INLINE void gpu_place_cuts(const gpu_values &values, gb_cutter *cutter) {
    gpu_count passed = {};
    uint32_t binned = 0; /* Both are weights. */
    for (uint32_t base = 1; base < values.distinct && !gb_cutter_is_done(cutter);
         base += gpu_threads()) {
        const uint32_t next = base + gpu_thread();
        const bool exists = next < values.distinct;
        const uint32_t last_repeats = exists ? gpu_repeats(values, next - 1) : 0;
        const uint32_t next_repeats = exists ? gpu_repeats(values, next) : 0;
        const uint32_t weight = (uint32_t)gb_cutter_weight(cutter, last_repeats);
        const uint32_t below = gpu_block_prefix(gpu_count{weight}, &passed).value + weight;
        while (!gb_cutter_is_done(cutter)) {
            const bool ends =
                exists && below > binned &&
                gb_cutter_ends_bin(cutter, below - binned, next, last_repeats, next_repeats);
            const uint32_t end = gpu_first_offer(ends ? below : 0);
            if (end == 0) break;
            if (ends && below == end) values.room[cutter->made] = next;
            gb_cutter_advance(cutter, end - binned);
            binned = end;
        }
    }
}

/* Takes room among `cuts` by adding to `*used`, and writes the sample's cuts there. */
GPU_INLINE void gpu_profile(const gpu_sample &sample, uint32_t bins, double *cuts, uint64_t *used,
                            gb_profile *profile) {
    const gpu_values values = gpu_tally_values(sample);
    double usual;
    const double other_share = gpu_find_usual(values, sample.rows, &usual);
    gb_cutter cutter =
        gb_cutter_begin(values.distinct, values.firsts[values.distinct], other_share, bins);
    for (bool settled = false; !settled;)
        settled = gb_cutter_settle(&cutter, gpu_crowding(values, cutter));
    gpu_place_cuts(values, &cutter);

    if (gpu_thread() == 0)
        *profile = {gpu_atomic_add(used, cutter.made), cutter.made, (float)other_share, usual};
    gpu_barrier();
    for (uint32_t cut = gpu_thread(); cut < cutter.made; cut += gpu_threads()) {
        const uint64_t *const above = values.keys + values.room[cut];
        cuts[profile->first_cut + cut] =
            gb_threshold_between(gb_sort_value(above[-1]), gb_sort_value(above[0]));
    }
}

#endif
