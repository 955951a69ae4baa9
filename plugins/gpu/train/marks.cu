/* Works out the gpu_mark of every dense feature at every open node, so that the search of a tile
 * only has to read a byte. */
#include "runtime/kernel.h"
#include "train/grower.h"

constexpr uint32_t THREADS = 256, MOST_BLOCKS = 1 << 16;

GPU_KERNEL(THREADS) void mark_features(const gpu_tree tree) {
    gpu_await();
    const uint32_t dense = tree.table.dense, first_open = tree.state->first_open;
    const uint64_t marks = (uint64_t)(tree.state->count - first_open) * dense;
    for (uint64_t index = gpu_block() * THREADS + gpu_thread(); index < marks;
         index += gpu_blocks() * THREADS)
        tree.marks[index] = (uint8_t)gpu_mark(&tree, first_open + (uint32_t)(index / dense),
                                              tree.table.columns[index % dense].feature);
}

gb_status gpu_mark_features(gb_grower *grower, const gb_step *step, gb_error *error) {
    const uint32_t blocks =
        gpu_blocks_for((uint64_t)step->most_open * grower->tree.table.dense, THREADS);
    const vendor_shape shape = {GB_MIN(blocks, MOST_BLOCKS), THREADS, 0, true};
    return gpu_launch(grower->queue, mark_features, shape, grower->tree, error);
}
