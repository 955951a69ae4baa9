/* Settles each open node's split, and appends the children to the table. */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 512, MOST_BLOCKS = 1024;

struct choose_arguments {
    gpu_tree tree;
    bool settles, appends;
    const gpu_order *orders; /* NULL to divide every open node that has a split. */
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
        uint32_t own_index = 0;
        for (uint32_t index = gpu_lane(); index < tree.groups + tree.slots; index += GPU_WAVE) {
            const gb_split candidate = gpu_candidates(&tree, rank)[index];
            if (!gb_split_precedes(&candidate, &own)) continue;
            own = candidate;
            own_index = index;
        }
        const gb_split best = gpu_wave_best(own);
        if (gpu_lane() == 0) node->split = gb_split_settle(&criteria, total, best);
        if (!(best.flags & GB_NODE_CATEGORICAL)) continue;

        const uint32_t winner = gpu_lowest_lane(gpu_ballot(own.feature == best.feature));
        const uint32_t *const levels =
            gpu_slot_levels(&tree, rank, gpu_shuffle(own_index, winner) - tree.groups);
        for (uint32_t level = gpu_lane(); level < best.bin; level += GPU_WAVE)
            tree.levels[(size_t)(state.first_open + rank) * tree.level_room + level] =
                levels[level];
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
    uint32_t bin = split.bin;
    const uint32_t place = gpu_place_of(&tree.table, split.feature, &bin);
    return {(int32_t)place, left, bin, (uint16_t)split.flags, listed};
}

GPU_INLINE void append_children(const gpu_tree &tree, const gpu_state &state,
                                const gpu_order *orders) {
    const uint32_t first_parent = orders ? 0 : state.first_open;
    gpu_tally total = {0, 0};
    for (uint32_t first = first_parent; first < state.count; first += THREADS) {
        const uint32_t index = first + gpu_thread(), held = GB_MIN(index, state.count - 1);
        const gb_growth_node parent = tree.nodes[held];
        const gpu_holding holding = tree.holdings[held];
        const bool splits =
            index == held && (orders ? orders[held].chosen : parent.split.feature != GB_LEAF);
        const gpu_tally before =
            gpu_block_prefix(splits ? gpu_tally{2, holding.rows} : gpu_tally{}, &total);
        if (index != held) continue;
        tree.forks[index - first_parent] =
            splits ? append_pair(tree, state.criteria, index, parent, holding,
                                 state.count + before.nodes, before.rows)
                   : gpu_fork{GB_LEAF, 0, 0, 0, 0};
    }
    if (gpu_thread() != 0) return;
    tree.state->first_parent = first_parent;
    tree.state->first_open = state.count;
    tree.state->count = state.count + total.nodes;
}

GPU_KERNEL(THREADS) void choose_splits(const choose_arguments job) {
    gpu_await();
    const gpu_state state = *job.tree.state;
    if (job.settles) settle_splits(job.tree, state);
    if (job.appends && gpu_is_last_block(job.tree.state))
        append_children(job.tree, state, job.orders);
}

gb_status gpu_choose(gb_grower *grower, bool appends, gb_error *error) {
    const choose_arguments arguments = {grower->tree, grower->unchosen > 0, appends,
                                        grower->orders ? (const gpu_order *)grower->orders->pinned
                                                       : nullptr};
    const uint32_t blocks = gpu_blocks_for(grower->unchosen, THREADS / GPU_LEAST_WAVE);
    grower->unchosen = 0;
    const vendor_shape shape = {GB_MIN(blocks, MOST_BLOCKS), THREADS,
                                GPU_MOST_WAVES * sizeof(gpu_tally), true};
    return gpu_launch(grower->queue, choose_splits, shape, arguments, error);
}
