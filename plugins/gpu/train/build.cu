/* histogram.build.
 *
 * The lists of a step's builds are laid end to end and cut into equal stripes, and a block takes
 * one tile of one stripe. So all blocks have the same work whatever the nodes' sizes, and those of
 * a stripe fetch the same rows at the same time. A stripe's part of a build says only how many of
 * its rows to take; gpu_span says which. A block sums one node at a time in shared memory. It then
 * adds the result to a scratch histogram for the search kernel or, if it has the whole node and
 * nodes are many, searches it on the spot; then scratch is needed only where stripes meet. */
#include "train/accumulate.h"
#include "train/grower.h"
#include "train/search.h"

constexpr uint32_t RUN = GPU_TILE * GPU_MOST_BINS / BUILD_THREADS;

/* What a node costs besides its rows, when it is deferred and when it is searched. These and all
 * positions are in bunches. */
constexpr uint32_t DEFERRED_COST = 32, SEARCHED_COST = 3 * DEFERRED_COST;
constexpr uint32_t LEAST_STRIPE = 16;

struct build_arguments {
    gpu_tree tree;
    bool at_root, keeps;
};

/* The sums move to registers, which frees the shared memory for the search. */
GPU_INLINE void search_shared(const build_arguments &job, uint32_t tile, const gpu_build &build,
                              gpu_cell *spills) {
    const gpu_tree &tree = job.tree;
    const gpu_part part = gpu_part_of<RUN>(tree.table, tile * (GPU_TILE / GPU_GROUP));
    gpu_real_sum cells[RUN] = {};
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++) {
        const uint32_t word = (part.first_bin + step) * LINE_WORDS + part.place % GPU_TILE;
        if (step < part.bins)
            cells[step] = {(double)gpu_shared_sum(word), (double)gpu_shared_sum(word + GPU_TILE)};
    }
    if (tree.spilled[gpu_block()]) {
        gpu_add_scratch(spills, part, cells);
        gpu_clear_scratch<RUN>(spills, part);
    }
    gpu_barrier();
    if (gpu_thread() == 0) tree.spilled[gpu_block()] = 0;
    gpu_search(tree, part, build, job.keeps, GPU_BUILT, GPU_SIBLING, cells);
}

/* Where a build's rows begin when all are laid end to end, each after a gap for its cost. */
GPU_INLINE uint64_t position_of(const gpu_build &build, uint32_t index, uint32_t cost) {
    return build.bunches_before + (uint64_t)(index + 1) * cost;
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

/* A block's part of the line on which the builds are laid. */
struct stripe_bounds {
    uint32_t number;
    uint64_t length, low, high;
};

/* A stripe's bunches are its turns. Whichever block is dealt the build's last bunch finds it short.
 */
GPU_INLINE gpu_span span_of(const stripe_bounds &stripe, const gpu_build &build, uint64_t begin) {
    const uint32_t length = (uint32_t)stripe.length;
    const uint32_t rank = GB_DIVIDE_UP((uint32_t)(stripe.low - GB_MIN(begin, stripe.low)), length);
    const uint32_t joining = (uint32_t)(begin - (stripe.low - (uint64_t)rank * length));
    const uint32_t end = joining + gpu_bunches(build.rows), blocks = GB_DIVIDE_UP(end, length);
    const uint32_t leaving = end - (blocks - 1) * length, first_turn = rank == 0 ? joining : 0;
    const uint32_t rows = ((rank + 1 == blocks ? leaving : length) - first_turn) * GPU_BUNCH;
    gpu_span span = {nullptr, build.first, blocks, rank, joining, leaving, first_turn, rows};
    span.rows -= GB_MAX(gpu_span_place(span, rows - 1) + 1, build.rows) - build.rows;
    return span;
}

/* Scratch is by build if all are deferred. Otherwise it is by the stripe where a build begins, and
 * after those, by stripe again for the overflows of builds that are searched here. */
GPU_INLINE void build_part(const build_arguments &job, const stripe_bounds &stripe, bool defers_all,
                           uint32_t index, const gpu_build &build, uint64_t begin) {
    const gpu_tree &tree = job.tree;
    const uint32_t tile = gpu_block() % tree.table.tiles, first_line = tree.table.first_lines[tile];
    const uint32_t lines = tree.table.first_lines[tile + 1] - first_line;
    const uint64_t end = begin + gpu_bunches(build.rows);
    const bool begins = begin >= stripe.low, ends = end <= stripe.high;
    const bool searches = !defers_all && begins && ends;
    if (begins && !ends && tile == 0 && gpu_thread() == 0) tree.deferred[stripe.number] = index;

    gpu_span span = span_of(stripe, build, begin);
    if (!job.at_root) span.list = tree.list;
    const uint32_t place = defers_all ? index
                           : searches ? tree.stripes + stripe.number
                                      : stripe.number - span.rank;
    gpu_cell *const scratch = tree.scratch + place * tree.histogram_cells;
    const gpu_spillway way = {scratch + (size_t)first_line * GPU_TILE, &tree.spilled[gpu_block()]};
    gpu_accumulate(tree, tile, lines, span, way);
    if (searches) {
        search_shared(job, tile, build, scratch);
    } else {
        gpu_flush(lines, way.cells);
    }
}

GPU_KERNEL_AT(BUILD_THREADS, 1) void build_stripes(const build_arguments job) {
    gpu_await();
    const gpu_tree &tree = job.tree;
    const uint32_t builds = tree.state->builds, number = gpu_block() / tree.table.tiles;
    const bool defers_all = gpu_defers_all(&tree, builds);
    const uint32_t cost = defers_all ? DEFERRED_COST : SEARCHED_COST;
    const uint64_t work = tree.state->bunches + (uint64_t)builds * cost;
    const uint64_t length = GB_MAX(GB_DIVIDE_UP(work, tree.stripes), LEAST_STRIPE);
    const stripe_bounds stripe = {number, length, number * length, (number + 1) * length};
    if (gpu_block() % tree.table.tiles == 0 && gpu_thread() == 0) tree.deferred[number] = GPU_NONE;

    for (uint32_t index = build_at(tree, builds, cost, stripe.low); index < builds; index++) {
        const gpu_build build = tree.builds[index];
        const uint64_t begin = position_of(build, index, cost);
        if (begin >= stripe.high) break;
        if (begin + gpu_bunches(build.rows) > GB_MAX(begin, stripe.low))
            build_part(job, stripe, defers_all, index, build, begin);
    }
}

gb_status gpu_build_from(gb_grower *grower, uint32_t first, bool keeps, gb_error *error) {
    build_arguments arguments = {grower->tree, grower->at_root, keeps};
    arguments.tree.builds += first;
    const vendor_shape shape = {grower->tree.stripes * grower->tree.table.tiles, BUILD_THREADS,
                                GPU_MOST_BINS * LINE_WORDS * sizeof(uint32_t), true};
    return gpu_launch(grower->queue, build_stripes, shape, arguments, error);
}

gb_status gpu_build_histograms(gb_grower *grower, const gb_step *step, gb_error *error) {
    GB_TRY(gpu_reserve(grower, step->most_open, gpu_scratch_for(grower, step->most_open), error));
    if (grower->tree.table.dense == 0) return GB_OK;
    if (grower->marked) GB_TRY(gpu_mark_features(grower, step, error));
    return gpu_build_from(grower, 0, !step->last, error);
}
