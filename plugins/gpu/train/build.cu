/* histogram.build.
 *
 * The lists of a step's builds are laid end to end and cut into equal stripes, and a block takes
 * one tile of one stripe. So all blocks have the same work whatever the nodes' sizes, and those of
 * a stripe fetch the same rows at the same time. A block sums one node at a time in shared memory.
 * It then adds the result to a scratch histogram for the search kernel or, if it has the whole node
 * and nodes are many, searches it on the spot; then scratch is needed only where stripes meet.
 *
 * Shared sums have 32 bits, because NVIDIA has no wider atomic addition there. One that overflows
 * passes the lost multiple of 2^32 to scratch, which keeps it exact. */
#include "train/grower.h"
#include "train/search.h"

#ifndef X_SHARE
#define X_SHARE 1024
#endif
#ifndef X_COST
#define X_COST 1024
#endif
constexpr uint32_t RUN = 8;
constexpr uint32_t THREADS = gpu_team_threads(RUN) * (GPU_TILE / GPU_GROUP);
constexpr uint32_t SHARED_WORDS = GPU_MOST_BINS * GPU_LINE;

/* Two threads share a row's tile. */
constexpr uint32_t SLICE = GPU_TILE / 2;
constexpr uint32_t SLICE_WORDS = SLICE / sizeof(uint32_t);
constexpr uint32_t ROWS_AT_ONCE = THREADS / 2;

/* What a node costs besides its rows, in rows, when it is deferred and when it is searched. */
constexpr uint32_t DEFERRED_COST = X_COST;
constexpr uint32_t SEARCHED_COST = 3 * DEFERRED_COST;
constexpr uint32_t LEAST_STRIPE = X_SHARE;

/* A shared word is its sum plus this. No derivative is larger, so while a word's top bit is clear
 * the next addition cannot overflow the sum, and one test serves for many additions. */
constexpr uint32_t BIAS = 1 << 30;

struct build_arguments {
    gpu_tree tree;
    bool at_root, keeps;
};

struct __attribute__((aligned(16))) slice {
    uint32_t words[SLICE_WORDS];
};

struct sample {
    slice bins;
    gb_fixed value;
};

/* The tile's part of a scratch histogram, and where to note that an overflow went to it. */
struct spillway {
    uint64_t *words;
    uint32_t *used;
};

GPU_INLINE void spill(const spillway &way, uint32_t word, uint32_t old, int32_t value) {
    const int64_t exact = (int64_t)(int32_t)(old - BIAS) + value, lost = exact - (int32_t)exact;
    if (lost == 0) return;
    gpu_atomic_add(&way.words[word], (uint64_t)lost);
    *way.used = 1;
}

/* The sixteen rows of 32 lanes each go through their features in another order, so that no two
 * lanes are ever at one feature, and hence in one bank. */
GPU_INLINE void add_sample(const sample &row, const spillway &way) {
    uint32_t *const sums = (uint32_t *)gpu_shared();
    const uint32_t half = gpu_thread() % 2, byte_turn = gpu_thread() / 2 % 4;
    const uint32_t word_turn = gpu_thread() / 8 % SLICE_WORDS;
    uint32_t swapped[SLICE_WORDS];
    GPU_UNROLL
    for (uint32_t index = 0; index < SLICE_WORDS; index++)
        swapped[index] = word_turn & 1 ? row.bins.words[index ^ 1] : row.bins.words[index];

    GPU_UNROLL
    for (uint32_t index = 0; index < SLICE_WORDS; index++) {
        const uint32_t four = word_turn & 2 ? swapped[index ^ 2] : swapped[index];
        const uint32_t rotated = four >> 8 * byte_turn | four << (32 - 8 * byte_turn) % 32;
        uint32_t words[4], gradients[4], hessians[4], seen = 0;
        GPU_UNROLL
        for (uint32_t byte = 0; byte < 4; byte++) {
            const uint32_t feature =
                half * SLICE + 4 * (index ^ word_turn) + (byte + byte_turn) % 4;
            words[byte] = (rotated >> 8 * byte & 255) * GPU_LINE + feature;
            gradients[byte] = gpu_atomic_add(&sums[words[byte]], (uint32_t)row.value.gradient);
            hessians[byte] =
                gpu_atomic_add(&sums[words[byte]] + GPU_TILE, (uint32_t)row.value.hessian);
            seen |= gradients[byte] | hessians[byte];
        }
        if (__builtin_expect(seen >> 31 == 0, 1)) continue;
        GPU_UNROLL
        for (uint32_t byte = 0; byte < 4; byte++) {
            spill(way, words[byte], gradients[byte], row.value.gradient);
            spill(way, words[byte] + GPU_TILE, hessians[byte], row.value.hessian);
        }
    }
}

/* Places past the end give the last row, so that fetching ahead needs no branch. */
GPU_INLINE uint32_t row_at(const build_arguments &job, uint32_t place, uint32_t end) {
    return job.at_root ? GB_MIN(place, end - 1) : job.tree.list[GB_MIN(place, end - 1)];
}

GPU_INLINE sample fetch(const gpu_tree &tree, uint32_t tile, uint32_t row) {
    const slice *const halves = (const slice *)tree.table.by_row + 2 * tile + gpu_thread() % 2;
    return {halves[(size_t)row * (2 * tree.table.tiles)], gpu_load_pair(tree.derivatives + row)};
}

/* While a row is added, the next is on its way, and so is the number of the one after it. */
GPU_INLINE void add_rows(const build_arguments &job, uint32_t tile, uint32_t first, uint32_t end,
                         uint32_t words, const spillway &way) {
    uint32_t place = first + gpu_thread() / 2;
    sample next = fetch(job.tree, tile, row_at(job, place, end));
    uint32_t row_after = row_at(job, place + ROWS_AT_ONCE, end);

    slice *const sums = (slice *)gpu_shared();
    gpu_barrier();
    for (uint32_t index = gpu_thread(); index < words / SLICE_WORDS; index += THREADS)
        sums[index] = {{BIAS, BIAS, BIAS, BIAS}};
    gpu_barrier();

    for (; place < end; place += ROWS_AT_ONCE) {
        const sample row = next;
        next = fetch(job.tree, tile, row_after);
        row_after = row_at(job, place + 2 * ROWS_AT_ONCE, end);
        add_sample(row, way);
    }
    gpu_barrier();
}

GPU_INLINE int64_t shared_sum(uint32_t word) {
    return (int32_t)(((const uint32_t *)gpu_shared())[word] - BIAS);
}

GPU_INLINE void add_to_scratch(uint32_t words, uint64_t *scratch) {
    for (uint32_t word = gpu_thread(); word < words; word += THREADS) {
        const int64_t sum = shared_sum(word);
        if (sum != 0) gpu_atomic_add(&scratch[word], (uint64_t)sum);
    }
}

/* The sums move to registers, which frees the shared memory for the search. */
GPU_INLINE void search_shared(const build_arguments &job, uint32_t tile, const gpu_build &build,
                              uint64_t *spills) {
    const gpu_tree &tree = job.tree;
    const gpu_part part = gpu_part_of<RUN>(tree.table, tile * (GPU_TILE / GPU_GROUP));
    gb_sum cells[RUN] = {};
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++) {
        const uint32_t word = (part.first_bin + step) * GPU_LINE + part.feature % GPU_TILE;
        if (step < part.bins) cells[step] = {shared_sum(word), shared_sum(word + GPU_TILE)};
    }
    if (tree.spilled[gpu_block()]) gpu_drain(spills, part, cells);
    gpu_barrier();
    if (gpu_thread() == 0) tree.spilled[gpu_block()] = 0;
    gpu_search(tree, part, build, job.keeps, cells);
}

/* Where a build's rows begin when all are laid end to end, each after a gap for its cost. */
GPU_INLINE uint64_t position_of(const gpu_build &build, uint32_t index, uint32_t cost) {
    return build.rows_before + (uint64_t)(index + 1) * cost;
}

/* The last build that begins by `position`, or the first. Each lane of a wave probes one. */
GPU_INLINE uint32_t build_at(const gpu_tree &tree, uint32_t count, uint32_t cost,
                             uint64_t position) {
    uint32_t first = 0;
    while (count > 1) {
        const uint32_t stride = GB_DIVIDE_UP(count, GPU_WAVE), offset = gpu_lane() * stride;
        const bool begun =
            offset > 0 && offset < count &&
            position_of(tree.builds[first + offset], first + offset, cost) <= position;
        const uint32_t passed = gpu_count_lanes(gpu_ballot(begun)) * stride;
        first += passed;
        count = GB_MIN(stride, count - passed);
    }
    return first;
}

GPU_KERNEL(THREADS) void build_stripes(const build_arguments job) {
    gpu_await();
    const gpu_tree &tree = job.tree;
    const uint32_t tile = gpu_block() % tree.table.tiles, stripe = gpu_block() / tree.table.tiles;
    const uint32_t builds = tree.state->builds, first_line = tree.table.first_lines[tile];
    const uint32_t words = (tree.table.first_lines[tile + 1] - first_line) * GPU_LINE;
    const bool defers_all = gpu_defers_all(&tree, builds);
    const uint32_t cost = defers_all ? DEFERRED_COST : SEARCHED_COST;
    const uint64_t work = tree.state->listed_rows + (uint64_t)builds * cost;
    const uint64_t length = GB_MAX(GB_DIVIDE_UP(work, tree.stripes), LEAST_STRIPE);
    const uint64_t low = stripe * length, high = low + length;
    if (tile == 0 && gpu_thread() == 0) tree.deferred[stripe] = GPU_NONE;

    for (uint32_t index = build_at(tree, builds, cost, low); index < builds; index++) {
        const gpu_build build = tree.builds[index];
        const uint64_t begin = position_of(build, index, cost), end = begin + build.rows;
        if (begin >= high) break;
        if (end <= GB_MAX(begin, low)) continue;

        /* Scratch is by build, or else by the stripe where it begins, then by stripe for spills. */
        const bool searches = !defers_all && begin >= low && end <= high;
        const uint32_t place = defers_all ? index
                               : searches ? tree.stripes + stripe
                                          : (uint32_t)(begin / length);
        uint64_t *const scratch = tree.scratch + place * tree.histogram_words;
        const spillway way = {scratch + (size_t)first_line * GPU_LINE, &tree.spilled[gpu_block()]};
        if (begin >= low && end > high && tile == 0 && gpu_thread() == 0)
            tree.deferred[stripe] = index;

        add_rows(job, tile, build.first + (uint32_t)(GB_MAX(begin, low) - begin),
                 build.first + (uint32_t)(GB_MIN(end, high) - begin), words, way);
        if (searches) {
            search_shared(job, tile, build, scratch);
        } else {
            add_to_scratch(words, way.words);
        }
    }
}

gb_status gpu_build_histograms(gb_grower *grower, const gb_step *step, gb_error *error) {
    GB_TRY(gpu_reserve(grower, step, error));
    const gpu_tree &tree = grower->tree;
    const vendor_shape shape = {tree.stripes * tree.table.tiles, THREADS,
                                SHARED_WORDS * sizeof(uint32_t), true};
    const build_arguments arguments = {tree, grower->at_root, !step->last};
    return gpu_launch(grower->queue, build_stripes, shape, arguments, error);
}
