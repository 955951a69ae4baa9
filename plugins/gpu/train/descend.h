/* Taking rows one level down the tree. A thread has several rows, and asks for all of their nodes,
 * then forks, then bins, so that the waits for memory overlap. */
#ifndef GPU_DESCEND_H
#define GPU_DESCEND_H

#include "runtime/kernel.h"
#include "train/tree.h"

constexpr uint32_t DESCENT_THREADS = 512, DESCENT_ROWS = 8,
                   DESCENT_BLOCK_ROWS = DESCENT_THREADS * DESCENT_ROWS;

GPU_INLINE uint32_t gpu_descent_row(uint32_t batch, uint32_t turn) {
    return batch * DESCENT_BLOCK_ROWS + turn * DESCENT_THREADS + gpu_thread();
}

/* `Number` is the type of gpu_tree.row_nodes. Rows past the last get GPU_NONE. */
template <typename Number>
GPU_INLINE void gpu_locate(const gpu_tree &tree, uint32_t batch, bool at_root,
                           uint32_t (&nodes)[DESCENT_ROWS]) {
    const Number *const own = (const Number *)tree.row_nodes + gpu_descent_row(batch, 0);
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        const bool exists = gpu_descent_row(batch, turn) < tree.table.rows;
        nodes[turn] = exists ? 0 : GPU_NONE;
        if (exists && !at_root) nodes[turn] = own[turn * DESCENT_THREADS];
    }
}

/* Moves the rows whose node has just been split to its children, and returns a bit for each that is
 * to be listed. A fork is read twice, since holding it would cost more registers than there are.
 * `PLAIN` is whether every feature is dense and numeric. */
template <bool PLAIN>
GPU_INLINE uint32_t gpu_descend_by(const gpu_tree &tree, uint32_t batch,
                                   uint32_t (&nodes)[DESCENT_ROWS]) {
    const uint32_t first_parent = tree.state->first_parent;
    const uint32_t parents = tree.state->first_open - first_parent;
    const uint8_t *const own = tree.table.by_column + gpu_descent_row(batch, 0);
    uint32_t bins[DESCENT_ROWS];
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        const uint32_t rank = nodes[turn] - first_parent;
        bins[turn] = rank < parents ? (uint32_t)tree.forks[rank].place : GPU_NONE;
    }
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (bins[turn] < tree.table.dense)
            bins[turn] = own[(size_t)bins[turn] * tree.table.rows + turn * DESCENT_THREADS];

    uint32_t listed = 0;
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        if (bins[turn] == GPU_NONE) continue;
        const gpu_fork fork = tree.forks[nodes[turn] - first_parent];
        if (!PLAIN && (uint32_t)fork.place >= tree.table.dense)
            bins[turn] =
                gpu_bin_at(&tree.table, (uint32_t)fork.place, gpu_descent_row(batch, turn));
        const uint32_t flags = fork.flags & (PLAIN ? (uint32_t)GB_NODE_MISSING_LEFT : UINT32_MAX);
        const gb_split split = {0, {0, 0}, 0, fork.bin, flags, 0};
        const uint32_t *const levels = tree.levels + (size_t)nodes[turn] * tree.level_room;
        const uint32_t side = !gb_split_goes_left(&split, levels, bins[turn]);
        nodes[turn] = fork.left + side;
        listed |= (fork.listed >> side & 1) << turn;
    }
    return listed;
}

GPU_INLINE uint32_t gpu_descend(const gpu_tree &tree, uint32_t batch,
                                uint32_t (&nodes)[DESCENT_ROWS]) {
    return tree.levels || tree.table.listing.starts ? gpu_descend_by<false>(tree, batch, nodes)
                                                    : gpu_descend_by<true>(tree, batch, nodes);
}

#endif
