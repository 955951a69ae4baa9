/* A tree's last kernels: the rows' last step down, their leaves, and the table's trip to the host.
 */
#include "train/descend.h"
#include "train/grower.h"

struct leaf_arguments {
    gpu_tree tree;
    float *sums;
    gpu_parcel *parcel;
    bool at_root, descends;
};

GPU_INLINE void send_table(const gpu_tree &tree, gpu_parcel *parcel) {
    const gpu_state &state = *tree.state;
    const size_t thread = (size_t)gpu_block() * DESCENT_THREADS + gpu_thread();
    const size_t words = state.count * (sizeof(gb_growth_node) / sizeof(uint64_t));
    if (thread == 0) {
        parcel->count = state.count;
        parcel->open = state.count - state.first_open;
        parcel->scale = state.scale;
    }
    for (size_t word = thread; word < words; word += (size_t)gpu_blocks() * DESCENT_THREADS)
        ((uint64_t *)(parcel + 1))[word] = ((const uint64_t *)tree.nodes)[word];

    uint32_t *const levels = (uint32_t *)((gb_growth_node *)(parcel + 1) + state.count);
    for (size_t level = thread; level < (size_t)state.count * tree.level_room;
         level += (size_t)gpu_blocks() * DESCENT_THREADS) {
        const gb_split &split = tree.nodes[level / tree.level_room].split;
        if (split.flags & GB_NODE_CATEGORICAL && level % tree.level_room < split.bin)
            levels[level] = tree.levels[level];
    }
}

GPU_KERNEL(DESCENT_THREADS) void send_alone(const leaf_arguments job) {
    gpu_await();
    send_table(job.tree, job.parcel);
}

gb_status gpu_send_table(gb_grower *grower, gpu_parcel *parcel, gb_error *error) {
    const uint64_t words = grower->count_bound * (sizeof(gb_growth_node) / sizeof(uint64_t));
    const vendor_shape shape = {gpu_blocks_for(words, DESCENT_THREADS), DESCENT_THREADS, 0, true};
    return gpu_launch(grower->queue, send_alone, shape,
                      leaf_arguments{grower->tree, nullptr, parcel}, error);
}

struct value_arguments {
    gpu_tree tree;
    const gpu_order *orders;
};

GPU_KERNEL(DESCENT_THREADS) void take_values(const value_arguments job) {
    gpu_await();
    const uint32_t node = gpu_block() * DESCENT_THREADS + gpu_thread();
    if (node < job.tree.state->count) job.tree.holdings[node].value = job.orders[node].value;
}

/* The kernel that read the last choice of nodes is done, because the table has been read since. */
static gb_status give_values(gb_grower *grower, const float *values, gb_error *error) {
    memcpy(grower->orders->pinned, values, grower->count_bound * sizeof *values);
    const value_arguments arguments = {grower->tree, (const gpu_order *)grower->orders->pinned};
    const vendor_shape shape = {gpu_blocks_for(grower->count_bound, DESCENT_THREADS),
                                DESCENT_THREADS, 0, true};
    return gpu_launch(grower->queue, take_values, shape, arguments, error);
}

/* Takes each row of another table, which stands in for the tree's own, from the root to a leaf. */
GPU_KERNEL(DESCENT_THREADS) void follow_tree(const leaf_arguments job) {
    gpu_await();
    const gpu_tree &tree = job.tree;
    const uint32_t row = gpu_block() * DESCENT_THREADS + gpu_thread();
    if (row >= tree.table.rows) return;
    uint32_t node = 0;
    while (const uint32_t left = tree.nodes[node].left) {
        const gb_split *const split = &tree.nodes[node].split;
        gb_split test = {0, {0, 0}, 0, split->bin, split->flags, 0};
        const uint32_t bin =
            gpu_bin_at(&tree.table, gpu_place_of(&tree.table, split->feature, &test.bin), row);
        node = left + !gb_split_goes_left(&test, tree.levels + (size_t)node * tree.level_room, bin);
    }
    job.sums[row] += tree.holdings[node].value;
}

static gb_status follow(gb_grower *grower, const gb_follower &follower, gb_error *error) {
    const uint32_t rows = follower.bins->table.rows;
    leaf_arguments arguments = {grower->tree,
                                (float *)follower.sums + (size_t)grower->output * rows};
    arguments.tree.table = follower.bins->table;
    const vendor_shape shape = {gpu_blocks_for(rows, DESCENT_THREADS), DESCENT_THREADS, 0, true};
    return gpu_launch(grower->queue, follow_tree, shape, arguments, error);
}

template <typename Number> GPU_KERNEL(DESCENT_THREADS) void add_leaves(const leaf_arguments job) {
    gpu_await();
    if (job.parcel) send_table(job.tree, job.parcel);
    uint32_t nodes[DESCENT_ROWS];
    gpu_locate<Number>(job.tree, gpu_block(), job.at_root, nodes);
    if (job.descends) gpu_descend(job.tree, gpu_block(), nodes);

    float sums[DESCENT_ROWS] = {};
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (nodes[turn] != GPU_NONE)
            sums[turn] =
                job.sums[gpu_descent_row(gpu_block(), turn)] + job.tree.holdings[nodes[turn]].value;
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (nodes[turn] != GPU_NONE) job.sums[gpu_descent_row(gpu_block(), turn)] = sums[turn];
}

gb_status gpu_add_leaves(gb_grower *grower, const gb_finish_job *job, gpu_parcel *parcel,
                         gb_error *error) {
    if (job->values) GB_TRY(give_values(grower, job->values, error));
    for (uint32_t index = 0; index < job->follower_count; index++)
        GB_TRY(follow(grower, job->followers[index], error));
    const leaf_arguments arguments = {grower->tree, grower->sums, parcel, grower->at_root,
                                      grower->forks_postponed};
    const vendor_shape shape = {gpu_blocks_for(grower->tree.table.rows, DESCENT_BLOCK_ROWS),
                                DESCENT_THREADS, 0, true};
    return gpu_launch(grower->queue, grower->narrow ? add_leaves<uint16_t> : add_leaves<uint32_t>,
                      shape, arguments, error);
}
