/* histogram.partition: moves rows to the new children, lists those of the children that will be
 * built, and plans the builds. */
#include "train/descend.h"
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = DESCENT_THREADS, PROCESSOR_BLOCKS = 2;

/* With up to this many children, a block counts its rows of each in shared memory and then claims
 * their places in the list at once. With more, few of its rows would share a child. */
constexpr uint32_t MOST_COUNTED = 2048;

struct partition_arguments {
    gpu_tree tree;
    bool at_root;
};

/* The first of `count` new places in a child's list. The root is node 0, so left ones are odd. */
GPU_INLINE uint32_t claim(const gpu_tree &tree, uint32_t child, uint32_t count) {
    const uint32_t anchor = tree.holdings[child].anchor;
    const uint32_t earlier = gpu_atomic_add(&tree.holdings[child].rows, count);
    return child % 2 ? anchor + earlier : anchor - earlier - count;
}

GPU_INLINE void list_singly(const gpu_tree &tree, uint32_t batch,
                            const uint32_t (&nodes)[DESCENT_ROWS], uint32_t listed) {
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (listed >> turn & 1)
            tree.list[claim(tree, nodes[turn], 1)] = gpu_descent_row(batch, turn);
}

GPU_INLINE void list_together(const gpu_tree &tree, uint32_t batch, uint32_t first_child,
                              uint32_t children, const uint32_t (&nodes)[DESCENT_ROWS],
                              uint32_t listed) {
    uint32_t *const places = (uint32_t *)gpu_shared();
    uint32_t ranks[DESCENT_ROWS] = {};
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (listed >> turn & 1) ranks[turn] = gpu_atomic_add(&places[nodes[turn] - first_child], 1);
    gpu_barrier();
    for (uint32_t child = gpu_thread(); child < children; child += THREADS)
        if (places[child] > 0) places[child] = claim(tree, first_child + child, places[child]);
    gpu_barrier();
    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (listed >> turn & 1)
            tree.list[places[nodes[turn] - first_child] + ranks[turn]] =
                gpu_descent_row(batch, turn);
}

/* A place in the pool for a child: its parent's if it is the difference, and else a new one. */
GPU_INLINE uint32_t place_histogram(const gpu_tree &tree, uint32_t rows, bool built,
                                    uint32_t parent_histogram) {
    if (rows < GPU_LEAST_KEPT_ROWS) return GPU_NONE;
    const uint32_t place = built ? gpu_atomic_add(&tree.state->pool_used, 1) : parent_histogram;
    return place < tree.pool_count ? place : GPU_NONE;
}

/* Completes the holdings of a split's children, and describes how each would be built. */
GPU_INLINE void plan_pair(const gpu_tree &tree, uint32_t parent, const gpu_fork &fork,
                          gpu_build (&builds)[2]) {
    const gpu_holding above = tree.holdings[parent];
    gpu_holding pair[2] = {tree.holdings[fork.left], tree.holdings[fork.left + 1]};
    if (fork.listed == 1) pair[1].rows = above.rows - pair[0].rows;
    if (fork.listed == 2) pair[0].rows = above.rows - pair[1].rows;
    pair[0].histogram = place_histogram(tree, pair[0].rows, fork.listed & 1, above.histogram);
    pair[1].histogram = place_histogram(tree, pair[1].rows, fork.listed & 2, above.histogram);

    GPU_UNROLL
    for (uint32_t side = 0; side < 2; side++) {
        const gpu_holding &own = pair[side];
        const uint32_t sibling = fork.listed == 3 ? GPU_NONE : fork.left + 1 - side;
        tree.holdings[fork.left + side] = own;
        builds[side] = {fork.left + side,
                        own.histogram,
                        own.anchor - side * own.rows,
                        own.rows,
                        0,
                        sibling,
                        pair[1 - side].histogram,
                        above.histogram};
    }
}

GPU_INLINE void plan_builds(const gpu_tree &tree) {
    const uint32_t first_parent = tree.state->first_parent;
    const uint32_t parents = tree.state->first_open - first_parent;
    gpu_tally total = {0, 0};
    for (uint32_t first = 0; first < parents; first += THREADS) {
        const uint32_t rank = first + gpu_thread();
        const gpu_fork fork = rank < parents ? tree.forks[rank] : gpu_fork{GB_LEAF, 0, 0, 0, 0};
        gpu_build builds[2] = {};
        if (fork.place != GB_LEAF) plan_pair(tree, first_parent + rank, fork, builds);

        gpu_tally own = {0, 0};
        GPU_UNROLL
        for (uint32_t side = 0; side < 2; side++)
            if (fork.listed >> side & 1) own = gpu_add(own, {1, gpu_bunches(builds[side].rows)});
        gpu_tally before = gpu_block_prefix(own, &total);
        GPU_UNROLL
        for (uint32_t side = 0; side < 2; side++) {
            if (!(fork.listed >> side & 1)) continue;
            builds[side].bunches_before = before.rows;
            tree.builds[before.nodes] = builds[side];
            before = gpu_add(before, {1, gpu_bunches(builds[side].rows)});
        }
    }
    if (gpu_thread() != 0) return;
    tree.state->builds = total.nodes;
    tree.state->bunches = total.rows;
}

template <typename Number>
GPU_INLINE void move_batch(const partition_arguments &job, uint32_t batch) {
    const gpu_tree &tree = job.tree;
    const uint32_t first_child = tree.state->first_open, children = tree.state->count - first_child;
    uint32_t nodes[DESCENT_ROWS];
    gpu_locate<Number>(tree, batch, job.at_root, nodes);
    const uint32_t listed = gpu_descend(tree, batch, nodes);
    gpu_barrier();
    for (uint32_t child = gpu_thread(); child < GB_MIN(children, MOST_COUNTED); child += THREADS)
        ((uint32_t *)gpu_shared())[child] = 0;
    gpu_barrier();

    GPU_UNROLL
    for (uint32_t turn = 0; turn < DESCENT_ROWS; turn++)
        if (nodes[turn] != GPU_NONE)
            ((Number *)tree.row_nodes)[gpu_descent_row(batch, turn)] = (Number)nodes[turn];
    if (children <= MOST_COUNTED) {
        list_together(tree, batch, first_child, children, nodes, listed);
    } else {
        list_singly(tree, batch, nodes, listed);
    }
}

template <typename Number>
GPU_KERNEL_AT(THREADS, PROCESSOR_BLOCKS)
void move_rows(const partition_arguments job) {
    gpu_await();
    const uint32_t batches = GB_DIVIDE_UP(job.tree.table.rows, DESCENT_BLOCK_ROWS);
    for (uint32_t batch = gpu_block(); batch < batches; batch += gpu_blocks())
        move_batch<Number>(job, batch);
    if (gpu_is_last_block(job.tree.state)) plan_builds(job.tree);
}

gb_status gpu_partition(gb_grower *grower, const gb_step *step, gb_error *error) {
    gpu_order *const orders = step->chosen ? (gpu_order *)grower->orders->pinned : nullptr;
    if (orders) {
        memset(orders, 0, grower->count_bound * sizeof *orders);
        for (uint32_t index = 0; index < step->chosen_count; index++)
            orders[step->chosen[index]].chosen = 1;
    }
    GB_TRY(gpu_choose(grower, true, orders, error));
    const uint64_t bound =
        grower->count_bound + 2 * (uint64_t)(step->chosen ? step->chosen_count : step->most_open);
    grower->count_bound = (uint32_t)GB_MIN(bound, grower->most_nodes);
    grower->forks_postponed = step->last;
    if (step->last) return GB_OK;

    const partition_arguments arguments = {grower->tree, grower->at_root};
    const uint32_t batches = gpu_blocks_for(grower->tree.table.rows, DESCENT_BLOCK_ROWS);
    const vendor_shape shape = {GB_MIN(batches, PROCESSOR_BLOCKS * grower->processors), THREADS,
                                MOST_COUNTED * sizeof(uint32_t), true};
    grower->at_root = false;
    return gpu_launch(grower->queue, grower->narrow ? move_rows<uint16_t> : move_rows<uint32_t>,
                      shape, arguments, error);
}
