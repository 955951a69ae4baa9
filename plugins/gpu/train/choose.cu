/* Settles each open node's split, and appends the children to the table. */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 512, MOST_BLOCKS = 1024;
constexpr uint32_t MOST_APPENDED_AT_ONCE = 256, APPENDING_THREADS = 512, APPENDED_RUN = 32;

struct choose_arguments {
    gpu_tree tree;
    bool settles, alone, appends;
    const gpu_order *orders; /* NULL to divide every open node that has a split. */
};

/* With so few candidates, none of them categorical, a thread takes a node. One block is then enough
 * for most steps, and has no other to wait for. */
static bool settles_alone(const gpu_tree &tree) {
    return tree.slots == 0 && tree.groups <= 8;
}

/* A node has LANES threads: one, or a wave. */
template <uint32_t LANES>
GPU_INLINE void settle_splits(const gpu_tree &tree, const gpu_state &state) {
    const uint32_t teams = THREADS / LANES, lane = gpu_thread() % LANES;
    for (uint32_t rank = gpu_block() * teams + gpu_thread() / LANES;
         rank < state.count - state.first_open; rank += gpu_blocks() * teams) {
        gb_growth_node *const node = &tree.nodes[state.first_open + rank];
        const gb_sum total = node->sum;
        const gb_criteria criteria = gb_criteria_at(&state.criteria, node);
        gb_split own = gb_split_none();
        uint32_t own_index = 0;
        for (uint32_t index = lane; index < tree.groups + tree.slots; index += LANES) {
            const gb_split candidate = gpu_candidates(&tree, rank)[index];
            if (!gb_split_precedes(&candidate, &own)) continue;
            own = candidate;
            own_index = index;
        }
        const gb_split best = LANES == 1 ? own : gpu_wave_best(own);
        if (lane == 0) node->split = gb_split_settle(&criteria, total, best);
        if (LANES == 1 || !(best.flags & GB_NODE_CATEGORICAL)) continue;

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

GPU_INLINE gpu_tally tally_of(const gpu_tree &tree, const gpu_order *orders, uint32_t index) {
    const uint32_t rows = tree.holdings[index].rows;
    const bool splits = orders ? orders[index].chosen : tree.nodes[index].split.feature != GB_LEAF;
    return splits ? gpu_tally{2, rows} : gpu_tally{};
}

GPU_INLINE uint32_t first_parent_of(const gpu_state &state, const gpu_order *orders) {
    return orders ? 0 : state.first_open;
}

/* Takes the nodes from `first` up to `end`. `*total` is the tally of those before, and grows. */
GPU_INLINE void append_children(const gpu_tree &tree, const gpu_state &state,
                                const gpu_order *orders, uint32_t first, uint32_t end,
                                gpu_tally *total) {
    for (; first < end; first += gpu_threads()) {
        const uint32_t index = first + gpu_thread(), held = GB_MIN(index, end - 1);
        const gb_growth_node parent = tree.nodes[held];
        const gpu_holding holding = tree.holdings[held];
        const gpu_tally own = index == held ? tally_of(tree, orders, held) : gpu_tally{};
        const gpu_tally before = gpu_block_prefix(own, total);
        if (index != held) continue;
        tree.forks[index - first_parent_of(state, orders)] =
            own.nodes ? append_pair(tree, state.criteria, index, parent, holding,
                                    state.count + before.nodes, before.rows)
                      : gpu_fork{GB_LEAF, 0, 0, 0, 0};
    }
}

GPU_INLINE void open_children(gpu_state *target, const gpu_state &state, const gpu_order *orders,
                              uint32_t children) {
    if (gpu_thread() != 0) return;
    target->first_parent = first_parent_of(state, orders);
    target->first_open = state.count;
    target->count = state.count + children;
}

GPU_KERNEL(THREADS) void choose_splits(const choose_arguments job) {
    gpu_await();
    const gpu_state state = *job.tree.state;
    if (job.settles && job.alone) settle_splits<1>(job.tree, state);
    if (job.settles && !job.alone) settle_splits<GPU_WAVE>(job.tree, state);
    if (!job.appends || !gpu_is_last_block(job.tree.state)) return;
    gpu_tally total = {0, 0};
    append_children(job.tree, state, job.orders, first_parent_of(state, job.orders), state.count,
                    &total);
    open_children(job.tree.state, state, job.orders, total.nodes);
}

/* For more open nodes than one block writes quickly. Each takes a run of them, and tallies the
 * others for itself. */
GPU_KERNEL(APPENDING_THREADS) void append_many(const choose_arguments job) {
    gpu_await();
    const gpu_state state = *job.tree.state;
    const uint32_t run = GB_DIVIDE_UP(state.count - state.first_open, gpu_blocks());
    const uint32_t first = GB_MIN(state.first_open + gpu_block() * run, state.count);
    gpu_tally own = {0, 0}, before = {0, 0}, all = {0, 0};
    uint32_t children = 0;
    for (uint32_t index = state.first_open + gpu_thread(); index < state.count;
         index += APPENDING_THREADS) {
        const gpu_tally tally = tally_of(job.tree, nullptr, index);
        if (index < first) own = gpu_add(own, tally);
        children += tally.nodes;
    }
    gpu_block_prefix(own, &before);
    gpu_block_prefix(gpu_tally{children, 0}, &all);
    append_children(job.tree, state, nullptr, first, GB_MIN(first + run, state.count), &before);
    if (gpu_is_last_block(job.tree.state)) open_children(job.tree.state, state, nullptr, all.nodes);
}

gb_status gpu_choose(gb_grower *grower, bool appends, const gpu_order *orders, gb_error *error) {
    const uint32_t open = grower->unchosen;
    const bool many = appends && !orders && open > MOST_APPENDED_AT_ONCE;
    const bool alone = !many && open > THREADS / GPU_LEAST_WAVE && settles_alone(grower->tree);
    const choose_arguments arguments = {grower->tree, open > 0, alone, appends && !many, orders};
    const uint32_t blocks = gpu_blocks_for(open, alone ? THREADS : THREADS / GPU_LEAST_WAVE);
    const uint32_t shared_bytes = GPU_MOST_WAVES * sizeof(gpu_tally);
    grower->unchosen = 0;
    GB_TRY(gpu_launch(grower->queue, choose_splits,
                      {GB_MIN(blocks, MOST_BLOCKS), THREADS, shared_bytes, true}, arguments,
                      error));
    if (!many) return GB_OK;
    const uint32_t runs = GB_MIN(gpu_blocks_for(open, APPENDED_RUN), grower->processors);
    return gpu_launch(grower->queue, append_many, {runs, APPENDING_THREADS, shared_bytes, true},
                      arguments, error);
}
