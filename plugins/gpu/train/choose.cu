/* Settles each open node's split, and appends the children to the table. */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 512, MOST_BLOCKS = 1024;

struct choose_arguments {
    gpu_tree tree;
    bool appends;
};

/* A wave takes a node. */
GPU_INLINE void settle_splits(const gpu_tree &tree, const gpu_state &state) {
    const uint32_t waves = THREADS / GPU_WAVE;
    for (uint32_t rank = gpu_block() * waves + gpu_wave(); rank < state.count - state.first_open;
         rank += gpu_blocks() * waves) {
        gb_growth_node *const node = &tree.nodes[state.first_open + rank];
        const gb_sum total = node->sum;
        const gb_criteria criteria = gb_criteria_at(&state.criteria, node);
        gb_split own = gb_split_none();
        for (uint32_t group = gpu_lane(); group < tree.groups; group += GPU_WAVE) {
            const gb_split candidate = tree.candidates[(size_t)rank * tree.groups + group];
            if (gb_split_precedes(&candidate, &own)) own = candidate;
        }
        const gb_split best = gpu_wave_best(own);
        if (gpu_lane() == 0) node->split = gb_split_settle(&criteria, total, best);
    }
}

/* The children share their parent's part of the list, one from each end, because it is not yet
 * known how its rows divide. For the same reason the lighter is judged by its hessian. */
GPU_INLINE gpu_fork append_pair(const gpu_tree &tree, const gb_criteria &criteria, uint32_t index,
                                const gb_growth_node &parent, const gpu_holding &holding,
                                uint32_t left, uint32_t first_listed) {
    tree.nodes[index].left = left;
    GPU_UNROLL
    for (int side = 0; side < 2; side++) {
        const gb_growth_node child = gb_split_child(&criteria, &parent, index, side);
        tree.nodes[left + side] = child;
        tree.holdings[left + side] = {0, GPU_NONE, first_listed + side * holding.rows,
                                      gb_leaf_value(&criteria, &child)};
    }
    const gb_split &split = parent.split;
    const int lighter = 2 * split.left.hessian > parent.sum.hessian;
    const uint16_t listed = holding.histogram == GPU_NONE ? 3 : 1 << lighter;
    return {split.feature, left, split.bin, (uint16_t)split.flags, listed};
}

GPU_INLINE void append_children(const gpu_tree &tree, const gpu_state &state) {
    gpu_tally total = {0, 0};
    for (uint32_t first = state.first_open; first < state.count; first += THREADS) {
        const uint32_t index = first + gpu_thread(), held = GB_MIN(index, state.count - 1);
        const gb_growth_node parent = tree.nodes[held];
        const gpu_holding holding = tree.holdings[held];
        const bool splits = index == held && parent.split.feature != GB_LEAF;
        const gpu_tally before =
            gpu_block_prefix(splits ? gpu_tally{2, holding.rows} : gpu_tally{}, &total);
        if (index != held) continue;
        tree.forks[index - state.first_open] =
            splits ? append_pair(tree, state.criteria, index, parent, holding,
                                 state.count + before.nodes, before.rows)
                   : gpu_fork{GB_LEAF, 0, 0, 0, 0};
    }
    if (gpu_thread() != 0) return;
    tree.state->first_parent = state.first_open;
    tree.state->first_open = state.count;
    tree.state->count = state.count + total.nodes;
}

GPU_KERNEL(THREADS) void choose_splits(const choose_arguments job) {
    gpu_await();
    const gpu_state state = *job.tree.state;
    settle_splits(job.tree, state);
    if (job.appends && gpu_is_last_block(job.tree.state)) append_children(job.tree, state);
}

gb_status gpu_choose(gb_grower *grower, uint32_t most_open, bool appends, gb_error *error) {
    grower->unchosen = 0;
    const uint32_t blocks = gpu_blocks_for(most_open, THREADS / GPU_LEAST_WAVE);
    const vendor_shape shape = {GB_MIN(blocks, MOST_BLOCKS), THREADS,
                                GPU_MOST_WAVES * sizeof(gpu_tally), true};
    return gpu_launch(grower->queue, choose_splits, shape, choose_arguments{grower->tree, appends},
                      error);
}
