/* Summing rows into the histogram of one tile in shared memory: the loop that training lives in.
 *
 * A line there is 32 gradient sums and then 32 hessian sums, so each feature has a bank of its own.
 * The sums have 32 bits, because NVIDIA has no wider atomic addition in shared memory. One that
 * overflows passes the lost multiple of 2^32 to a histogram in global memory, which keeps it exact.
 */
#ifndef GPU_ACCUMULATE_H
#define GPU_ACCUMULATE_H

#include "runtime/kernel.h"
#include "train/tree.h"

constexpr uint32_t BUILD_THREADS = 512, LINE_WORDS = 2 * GPU_TILE;

/* Two threads share a row, each taking a slice of the tile, and fetch several rows at a time. */
constexpr uint32_t SLICE = GPU_TILE / 2, SLICE_WORDS = SLICE / sizeof(uint32_t);
constexpr uint32_t ROWS_ABREAST = BUILD_THREADS / 2, BATCH = 2;

struct __attribute__((aligned(16))) gpu_slice {
    uint32_t words[SLICE_WORDS];
};

struct gpu_sample {
    gpu_slice bins;
    gb_fixed value;
};

/* One block's share of a list of rows, or without one, of the rows of those numbers.
 *
 * The blocks that share a list deal its bunches out among them, one each *turn*. The first block
 * joins in at some turn and the last drops out at some turn, because they have other builds too. So
 * all of a step's blocks go through the table at about the same pace, and find in the cache the
 * rows that the others have fetched along with their own. */
struct gpu_span {
    const uint32_t *list;
    uint32_t first; /* In the list. */
    uint32_t blocks, rank, joining_turn, leaving_turn;
    uint32_t first_turn, rows; /* This block's. */
};

/* The place in the build of the block's row `index`: before it come the bunches of earlier turns
 * and lower ranks, less those that the first and the last block were not there for. */
GPU_INLINE uint32_t gpu_span_place(const gpu_span &span, uint32_t index) {
    const uint32_t turn = span.first_turn + index / GPU_BUNCH;
    const uint32_t missed =
        GB_MIN(turn + 1, span.joining_turn) + (turn - GB_MIN(turn, span.leaving_turn));
    return (turn * span.blocks + span.rank - missed) * GPU_BUNCH + index % GPU_BUNCH;
}

/* The tile's part of a histogram in global memory, and where to note that it took an overflow. */
struct gpu_spillway {
    gpu_cell *cells;
    uint32_t *used;
};

GPU_INLINE int32_t gpu_shared_sum(uint32_t word) {
    return ((const int32_t *)gpu_shared())[word];
}

/* Adds to the global sum that stands for a shared word. */
GPU_INLINE void add_to_cell(gpu_cell *cells, uint32_t word, int64_t value) {
    const uint32_t cell = word / LINE_WORDS * GPU_TILE + word % GPU_TILE;
    gpu_atomic_add((uint64_t *)cells + (2 * cell + word / GPU_TILE % 2), (uint64_t)value);
}

GPU_INLINE bool overflows(int32_t old, int32_t value) {
    const int32_t sum = (int32_t)((uint32_t)old + (uint32_t)value);
    return ((old ^ sum) & (value ^ sum)) < 0;
}

/* Choosing between two elements in place would choose an address, and put the array in memory. */
GPU_INLINE uint32_t pick(bool first, uint32_t a, uint32_t b) {
    return first ? a : b;
}

/* The sixteen rows of 32 lanes each go through their features in another order, so that no two
 * lanes are ever at one feature, and hence in one bank. */
GPU_INLINE void find_words(const gpu_slice &bins, uint32_t (&words)[SLICE]) {
    const uint32_t turn = gpu_thread() / 2 % SLICE, first_feature = gpu_thread() % 2 * SLICE + turn;
    uint32_t swapped[SLICE_WORDS];
    GPU_UNROLL
    for (uint32_t index = 0; index < SLICE_WORDS; index++)
        swapped[index] = pick(turn & 4, bins.words[index ^ 1], bins.words[index]);
    GPU_UNROLL
    for (uint32_t step = 0; step < SLICE; step++) {
        const uint32_t four = pick(turn & 8, swapped[step / 4 ^ 2], swapped[step / 4]);
        words[step] = gpu_byte(four, step % 4 ^ turn % 4) * LINE_WORDS + (first_feature ^ step);
    }
}

/* Bit 2 n of `lost` is for the gradient of words[n], and the next bit for its hessian. */
GPU_INLINE void spill(const gpu_spillway &way, const uint32_t (&words)[SLICE], uint32_t lost,
                      int32_t gradient) {
    *way.used = 1;
    for (; lost; lost &= lost - 1) {
        const uint32_t bit = gpu_lowest_lane(lost), hessian = bit % 2;
        uint32_t word = 0;
        GPU_UNROLL
        for (uint32_t step = 0; step < SLICE; step++)
            word = pick(step == bit / 2, words[step], word);
        const int64_t carry = INT64_C(1) << 32;
        add_to_cell(way.cells, word + hessian * GPU_TILE, hessian || gradient > 0 ? carry : -carry);
    }
}

/* All of a row's sums grow by the same amount, so only the extremes need a test for overflow. */
GPU_INLINE void add_sample(const gpu_sample &row, const gpu_spillway &way) {
    uint32_t *const sums = (uint32_t *)gpu_shared();
    const gb_fixed value = row.value;
    uint32_t words[SLICE];
    find_words(row.bins, words);

    gb_fixed old[SLICE];
    GPU_UNROLL
    for (uint32_t step = 0; step < SLICE; step++) {
        uint32_t *const sum = sums + words[step];
        old[step] = {(int32_t)gpu_atomic_add(sum, (uint32_t)value.gradient),
                     (int32_t)gpu_atomic_add(sum + GPU_TILE, (uint32_t)value.hessian)};
    }
    int32_t lowest = INT32_MAX, highest = INT32_MIN, heaviest = INT32_MIN;
    GPU_UNROLL
    for (const gb_fixed &sum : old) {
        lowest = GB_MIN(sum.gradient, lowest);
        highest = GB_MAX(sum.gradient, highest);
        heaviest = GB_MAX(sum.hessian, heaviest);
    }
    const int32_t farthest = value.gradient > 0 ? highest : lowest;
    if (!overflows(farthest, value.gradient) && !overflows(heaviest, value.hessian)) return;

    uint32_t lost = 0;
    GPU_UNROLL
    for (uint32_t step = 0; step < SLICE; step++)
        lost |= (overflows(old[step].gradient, value.gradient) +
                 2U * overflows(old[step].hessian, value.hessian))
                << 2 * step;
    spill(way, words, lost, value.gradient);
}

/* Places past the end give the last row, so that fetching ahead needs no branch. */
GPU_INLINE void look_up(const gpu_span &span, uint32_t first, uint32_t (&rows)[BATCH]) {
    GPU_UNROLL
    for (uint32_t turn = 0; turn < BATCH; turn++) {
        const uint32_t place =
            span.first + gpu_span_place(span, GB_MIN(first + turn * ROWS_ABREAST, span.rows - 1));
        rows[turn] = span.list ? span.list[place] : place;
    }
}

GPU_INLINE void fetch(const gpu_tree &tree, uint32_t tile, const uint32_t (&rows)[BATCH],
                      gpu_sample (&samples)[BATCH]) {
    const gpu_slice *const slices =
        (const gpu_slice *)tree.table.by_row + (2 * tile + gpu_thread() % 2);
    GPU_UNROLL
    for (uint32_t turn = 0; turn < BATCH; turn++)
        samples[turn] = {slices[(size_t)rows[turn] * (2 * tree.table.tiles)],
                         gpu_load_pair(tree.derivatives + rows[turn])};
}

/* Replaces the first `lines` of shared memory with the sums of a span, which is not empty. While a
 * batch is added, the next is on its way, and so are the numbers of the one after. */
GPU_INLINE void gpu_accumulate(const gpu_tree &tree, uint32_t tile, uint32_t lines,
                               const gpu_span &span, const gpu_spillway &way) {
    constexpr uint32_t stride = BATCH * ROWS_ABREAST;
    uint32_t place = gpu_thread() / 2, rows[BATCH];
    gpu_sample next[BATCH];
    look_up(span, place, rows);
    fetch(tree, tile, rows, next);
    look_up(span, place + stride, rows);

    gpu_barrier();
    for (uint32_t index = gpu_thread(); index < lines * (LINE_WORDS / SLICE_WORDS);
         index += BUILD_THREADS)
        ((gpu_slice *)gpu_shared())[index] = {};
    gpu_barrier();

    for (; place < span.rows; place += stride) {
        gpu_sample batch[BATCH];
        GPU_UNROLL
        for (uint32_t turn = 0; turn < BATCH; turn++)
            batch[turn] = next[turn];
        fetch(tree, tile, rows, next);
        look_up(span, place + 2 * stride, rows);
        GPU_UNROLL
        for (uint32_t turn = 0; turn < BATCH; turn++)
            if (place + turn * ROWS_ABREAST < span.rows) add_sample(batch[turn], way);
    }
    gpu_barrier();
}

/* Adds the shared sums to a tile in global memory, neighbouring lanes to neighbouring words. */
GPU_INLINE void gpu_flush(uint32_t lines, gpu_cell *cells) {
    constexpr uint32_t lines_abreast = BUILD_THREADS / LINE_WORDS, batch = 8;
    const uint32_t word = gpu_thread() % 2 * GPU_TILE + gpu_thread() % LINE_WORDS / 2;
    for (uint32_t first = gpu_thread() / LINE_WORDS; first < lines;
         first += batch * lines_abreast) {
        int32_t sums[batch];
        GPU_UNROLL
        for (uint32_t turn = 0; turn < batch; turn++) {
            const uint32_t line = first + turn * lines_abreast;
            sums[turn] = line < lines ? gpu_shared_sum(line * LINE_WORDS + word) : 0;
        }
        GPU_UNROLL
        for (uint32_t turn = 0; turn < batch; turn++)
            if (sums[turn] != 0)
                add_to_cell(cells + (first + turn * lines_abreast) * GPU_TILE, word, sums[turn]);
    }
}

#endif
