/* A tree's last kernel: the rows' last step down, their leaves, and the table's trip to the host.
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
    if (thread == 0) *parcel = {state.count, state.count - state.first_open, state.scale};
    for (size_t word = thread; word < words; word += (size_t)gpu_blocks() * DESCENT_THREADS)
        ((uint64_t *)(parcel + 1))[word] = ((const uint64_t *)tree.nodes)[word];
}

template <typename Number> GPU_KERNEL(DESCENT_THREADS) void add_leaves(const leaf_arguments job) {
    gpu_await();
    if (job.parcel) send_table(job.tree, job.parcel);
    gpu_descent rows[DESCENT_ROWS];
    gpu_locate<Number>(job.tree, gpu_block(), job.at_root, rows);
    if (job.descends) gpu_descend(job.tree, gpu_block(), rows);

    float sums[DESCENT_ROWS] = {};
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (rows[turn].node != GPU_NONE)
            sums[turn] = job.sums[gpu_descent_row(gpu_block(), turn)] +
                         job.tree.holdings[rows[turn].node].value;
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (rows[turn].node != GPU_NONE) job.sums[gpu_descent_row(gpu_block(), turn)] = sums[turn];
}

gb_status gpu_add_leaves(gb_grower *grower, gpu_parcel *parcel, gb_error *error) {
    const leaf_arguments arguments = {grower->tree, grower->sums, parcel, grower->at_root,
                                      grower->forks_postponed};
    const vendor_shape shape = {gpu_blocks_for(grower->tree.table.rows, DESCENT_BLOCK_ROWS),
                                DESCENT_THREADS, 0, true};
    return gpu_launch(grower->queue, grower->narrow ? add_leaves<uint16_t> : add_leaves<uint32_t>,
                      shape, arguments, error);
}
