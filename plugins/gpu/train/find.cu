/* split.find: searches the histograms that the build kernel left in scratch. The candidates are
 * chosen among by whichever comes next, histogram.partition or split.read. */
#include "train/grower.h"
#include "train/search.h"

constexpr uint32_t RUN = 4, THREADS = gpu_team_threads(RUN), MOST_BLOCKS = 1 << 20;

struct find_arguments {
    gpu_tree tree;
    bool keeps;
    bool twins; /* A build and its sibling have a block each. */
};

/* Of two blocks that read the same scratch, the later to finish clears it. `readers` only grows, so
 * its parity tells. A block has used what it read by now, so no fence is needed. */
GPU_INLINE bool reads_last(uint32_t *readers) {
    uint32_t *const earlier = (uint32_t *)((gpu_search_shared *)gpu_shared() + 1);
    gpu_barrier();
    if (gpu_thread() == 0) *earlier = gpu_atomic_add(readers, 1);
    gpu_barrier();
    return *earlier % 2;
}

GPU_KERNEL_AT(THREADS, 1) void search_scratch(const find_arguments job) {
    const gpu_tree &tree = job.tree;
    const uint32_t sides = job.twins ? 2 : 1, block = gpu_block() / sides,
                   side = gpu_block() % sides;
    const uint32_t group = block % tree.groups;
    gpu_await();
    const gpu_part part = gpu_part_of<RUN>(tree.table, group);
    const uint32_t builds = tree.state->builds;
    const bool all = gpu_defers_all(&tree, builds);

    for (uint32_t place = block / tree.groups; place < (all ? builds : tree.stripes);
         place += gpu_blocks() / sides / tree.groups) {
        const uint32_t index = all ? place : tree.deferred[place];
        if (index == GPU_NONE) continue;
        const gpu_build build = tree.builds[index];
        gpu_cell *const scratch = tree.scratch + place * tree.histogram_cells;
        gpu_real_sum cells[RUN] = {};
        gpu_add_scratch(scratch, part, cells);
        if (!job.twins) gpu_clear_scratch<RUN>(scratch, part);
        gpu_search(tree, part, build, job.keeps, side, job.twins ? side : (uint32_t)GPU_SIBLING,
                   cells);
        if (job.twins && reads_last(&tree.readers[place * tree.groups + group]))
            gpu_clear_scratch<RUN>(scratch, part);
    }
}

static gb_status find_dense(gb_grower *grower, const gb_step *step, gb_error *error) {
    const gpu_tree &tree = grower->tree;
    const uint32_t places =
        gpu_defers_all(&tree, grower->unchosen) ? grower->unchosen : tree.stripes;
    const bool twins = !grower->at_root && (uint64_t)places * tree.groups <= grower->processors;
    const uint32_t blocks = GB_MIN(places, gpu_blocks_for(MOST_BLOCKS, tree.groups)) * tree.groups;
    const vendor_shape shape = {twins ? 2 * blocks : blocks, THREADS,
                                sizeof(gpu_search_shared) + sizeof(uint32_t), true};
    return gpu_launch(grower->queue, search_scratch, shape,
                      find_arguments{tree, !step->last, twins}, error);
}

gb_status gpu_find(gb_grower *grower, const gb_step *step, gb_error *error) {
    grower->unchosen = GB_MAX(step->most_open, 1);
    if (grower->tree.table.dense > 0) GB_TRY(find_dense(grower, step, error));
    return gpu_aside_find(grower, step, error);
}
