/* One block sorts one run of keys in device memory. */
#ifndef GPU_SORT_H
#define GPU_SORT_H

#include "resident/sums.h"

/* A block has a thread for each digit, and each thread has GPU_SORT_ITEMS keys of a tile. */
constexpr uint32_t GPU_DIGIT_BITS = 9, GPU_SORTERS = 1 << GPU_DIGIT_BITS, GPU_SORT_ITEMS = 8;

/* Blocks take every gpu_blocks()th run. */
static inline vendor_shape gpu_sorting_shape(uint32_t runs) {
    constexpr uint32_t most_blocks = 1 << 16, counters = GPU_SORTERS / GPU_LEAST_WAVE * GPU_SORTERS;
    return {GB_MIN(runs, most_blocks), GPU_SORTERS, GPU_SUM_BYTES + counters * sizeof(uint32_t)};
}

/* [wave][digit], in shared memory. */
GPU_INLINE uint32_t *gpu_counters() {
    return (uint32_t *)((char *)gpu_shared() + GPU_SUM_BYTES);
}

GPU_INLINE uint32_t gpu_digit(uint64_t key, uint32_t shift) {
    return (uint32_t)(key >> shift) % GPU_SORTERS;
}

/* Where the keys with this thread's digit begin, once they are in the order of the digits. */
GPU_INLINE uint32_t gpu_digit_start(const uint64_t *keys, uint32_t count, uint32_t shift) {
    uint32_t *const counters = gpu_counters();
    counters[gpu_thread()] = 0;
    gpu_barrier();
    for (uint32_t index = gpu_thread(); index < count; index += GPU_SORTERS)
        gpu_atomic_add(&counters[gpu_digit(keys[index], shift)], 1);
    gpu_barrier();
    gpu_count total = {};
    return gpu_block_prefix(gpu_count{counters[gpu_thread()]}, &total).value;
}

/* Counts the lanes' digits, and gives how many of this lane's digit came before it. */
GPU_INLINE uint32_t gpu_rank_in_wave(uint32_t *counters, uint32_t digit) {
    uint64_t peers = ~(uint64_t)0 >> (64 - GPU_WAVE);
    GPU_UNROLL
    for (uint32_t bit = 0; bit < GPU_DIGIT_BITS; bit++) {
        const uint64_t ones = gpu_ballot(digit >> bit & 1);
        peers &= digit >> bit & 1 ? ones : ~ones;
    }
    const uint32_t below = gpu_count_lanes(peers & (((uint64_t)1 << gpu_lane()) - 1));
    const uint32_t earlier = below ? 0 : gpu_atomic_add(&counters[digit], gpu_count_lanes(peers));
    return gpu_shuffle(earlier, gpu_lowest_lane(peers)) + below;
}

/* Moves the first tile of `count` keys, of which each wave has a stretch, and keeps the order of
 * those with the same digit. `*next` is the place for the next key with this thread's digit. */
GPU_INLINE void gpu_sort_tile(const uint64_t *from, uint64_t *to, uint32_t count, uint32_t shift,
                              uint32_t *next) {
    constexpr uint32_t waves = GPU_SORTERS / GPU_WAVE;
    uint32_t *const of_digit = gpu_counters() + gpu_thread();
    uint32_t *const of_wave = gpu_counters() + gpu_wave() * GPU_SORTERS;
    const uint32_t stretch = gpu_wave() * GPU_SORT_ITEMS * GPU_WAVE;
    uint64_t keys[GPU_SORT_ITEMS];
    uint32_t ranks[GPU_SORT_ITEMS] = {};
    GPU_UNROLL
    for (uint32_t item = 0; item < GPU_SORT_ITEMS; item++) {
        const uint32_t index = stretch + item * GPU_WAVE + gpu_lane();
        keys[item] = index < count ? from[index] : UINT64_MAX;
    }
    for (uint32_t wave = 0; wave < waves; wave++)
        of_digit[wave * GPU_SORTERS] = 0;
    gpu_barrier();

    GPU_UNROLL
    for (uint32_t item = 0; item < GPU_SORT_ITEMS; item++)
        if (stretch + item * GPU_WAVE < count)
            ranks[item] = gpu_rank_in_wave(of_wave, gpu_digit(keys[item], shift));
    gpu_barrier();
    for (uint32_t wave = 0; wave < waves; wave++) {
        const uint32_t own = of_digit[wave * GPU_SORTERS];
        of_digit[wave * GPU_SORTERS] = *next;
        *next += own;
    }
    gpu_barrier();

    GPU_UNROLL
    for (uint32_t item = 0; item < GPU_SORT_ITEMS; item++)
        if (stretch + item * GPU_WAVE + gpu_lane() < count)
            to[of_wave[gpu_digit(keys[item], shift)] + ranks[item]] = keys[item];
    gpu_barrier();
}

/* With a thread for each key, it is quicker for each to count those that precede its own. */
GPU_INLINE void gpu_sort_few(const uint64_t *from, uint64_t *to, uint32_t count) {
    if (gpu_thread() < count) {
        const uint64_t key = from[gpu_thread()];
        uint32_t place = 0;
        for (uint32_t other = 0; other < count; other++)
            place += from[other] < key || (from[other] == key && other < gpu_thread());
        to[place] = key;
    }
    gpu_barrier();
}

/* Sorts keys that their bits from `lowest_bit` up suffice to order, with the help of `spare`, of
 * the same length. Returns whichever holds the result. It is a radix sort from the lowest digit up,
 * over only the bits in which the keys differ. */
GPU_INLINE uint64_t *gpu_sort(uint64_t *keys, uint64_t *spare, uint32_t count,
                              uint32_t lowest_bit) {
    gpu_barrier();
    if (count <= GPU_SORTERS) {
        gpu_sort_few(keys, spare, count);
        return spare;
    }
    gpu_bits own = {};
    for (uint32_t index = gpu_thread(); index < count; index += GPU_SORTERS)
        own.value |= keys[index] ^ keys[0];
    const uint64_t differing = gpu_block_total(own).value;

    for (uint32_t shift = lowest_bit; shift < 64; shift++) {
        if (!(differing >> shift & 1)) continue;
        uint32_t next = gpu_digit_start(keys, count, shift);
        for (uint32_t first = 0; first < count; first += GPU_SORTERS * GPU_SORT_ITEMS)
            gpu_sort_tile(keys + first, spare, count - first, shift, &next);
        shift += GPU_DIGIT_BITS - 1;
        uint64_t *const sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

#endif
