/* Taking rows one level down the tree. A thread has several rows, and asks for all of their nodes,
 * then forks, then bins, so that the waits for memory overlap. */
#ifndef GPU_DESCEND_H
#define GPU_DESCEND_H

#include "runtime/kernel.h"
#include "train/tree.h"

constexpr uint32_t DESCENT_THREADS = 512, DESCENT_ROWS = 4,
                   DESCENT_BLOCK_ROWS = DESCENT_THREADS * DESCENT_ROWS;

struct gpu_descent {
    uint32_t node; /* GPU_NONE past the last row. */
    bool listed;
};

GPU_INLINE uint32_t gpu_descent_row(uint32_t batch, uint32_t turn) {
    return batch * DESCENT_BLOCK_ROWS + turn * DESCENT_THREADS + gpu_thread();
}

/* `Number` is the type of gpu_tree.row_nodes. */
template <typename Number>
GPU_INLINE void gpu_locate(const gpu_tree &tree, uint32_t batch, bool at_root,
                           gpu_descent (&rows)[DESCENT_ROWS]) {
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        const uint32_t row = gpu_descent_row(batch, turn);
        rows[turn] = {row < tree.table.rows ? 0 : GPU_NONE, false};
        if (row < tree.table.rows && !at_root)
            rows[turn].node = ((const Number *)tree.row_nodes)[row];
    }
}

/* Moves the rows whose node has just been split to its children. */
GPU_INLINE void gpu_descend(const gpu_tree &tree, uint32_t batch,
                            gpu_descent (&rows)[DESCENT_ROWS]) {
    const uint32_t first_parent = tree.state->first_parent;
    const uint32_t parents = tree.state->first_open - first_parent;
    gpu_fork forks[DESCENT_ROWS];
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        const uint32_t rank = rows[turn].node - first_parent;
        forks[turn] = rank < parents ? tree.forks[rank] : gpu_fork{GB_LEAF, 0, 0, 0, 0};
    }
    uint32_t bins[DESCENT_ROWS] = {};
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if ((uint32_t)forks[turn].place < tree.table.dense)
            bins[turn] =
                gpu_bin_at(&tree.table, (uint32_t)forks[turn].place, gpu_descent_row(batch, turn));
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++) {
        const gpu_fork &fork = forks[turn];
        if (fork.place == GB_LEAF) continue;
        if ((uint32_t)fork.place >=
            tree.table.dense) /* A search, so it does not hold up those loads. */
            bins[turn] =
                gpu_bin_at(&tree.table, (uint32_t)fork.place, gpu_descent_row(batch, turn));
        const gb_split split = {0, {0, 0}, 0, fork.bin, fork.flags, 0};
        const uint32_t *const levels = tree.levels + (size_t)rows[turn].node * tree.level_room;
        const uint32_t side = !gb_split_goes_left(&split, levels, bins[turn]);
        rows[turn] = {fork.left + side, (fork.listed >> side & 1) != 0};
    }
}

#endif
