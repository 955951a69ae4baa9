/* split.find: searches the histograms that the build kernel left in scratch. The candidates are
 * chosen among by whichever comes next, histogram.partition or split.read. */
#include "train/grower.h"
#include "train/search.h"

constexpr uint32_t RUN = 4, THREADS = gpu_team_threads(RUN), MOST_BLOCKS = 1 << 20;

struct find_arguments {
    gpu_tree tree;
    bool keeps;
};

GPU_KERNEL_AT(THREADS, 1) void search_scratch(const find_arguments job) {
    gpu_await();
    const gpu_tree &tree = job.tree;
    const gpu_part part = gpu_part_of<RUN>(tree.table, gpu_block() % tree.groups);
    const uint32_t builds = tree.state->builds;
    const bool all = gpu_defers_all(&tree, builds);

    for (uint32_t place = gpu_block() / tree.groups; place < (all ? builds : tree.stripes);
         place += gpu_blocks() / tree.groups) {
        const uint32_t index = all ? place : tree.deferred[place];
        if (index == GPU_NONE) continue;
        const gpu_build build = tree.builds[index];
        gpu_real_sum cells[RUN] = {};
        gpu_drain(tree.scratch + place * tree.histogram_cells, part, cells);
        gpu_search(tree, part, build, job.keeps, cells);
    }
}

static gb_status find_dense(gb_grower *grower, const gb_step *step, gb_error *error) {
    const gpu_tree &tree = grower->tree;
    const uint32_t places =
        gpu_defers_all(&tree, grower->unchosen) ? grower->unchosen : tree.stripes;
    const vendor_shape shape = {GB_MIN(places, gpu_blocks_for(MOST_BLOCKS, tree.groups)) *
                                    tree.groups,
                                THREADS, sizeof(gpu_search_shared), true};
    return gpu_launch(grower->queue, search_scratch, shape, find_arguments{tree, !step->last},
                      error);
}

gb_status gpu_find(gb_grower *grower, const gb_step *step, gb_error *error) {
    grower->unchosen = GB_MAX(step->most_open, 1);
    if (grower->tree.table.dense > 0) GB_TRY(find_dense(grower, step, error));
    return gpu_aside_find(grower, step, error);
}
