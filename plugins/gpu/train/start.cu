/* histogram.start: rounds the derivatives in place, and plants the root. */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 1024, THREAD_ROWS = 8,
                   COUNTS = sizeof(gb_magnitudes) / sizeof(uint64_t);

struct start_arguments {
    gpu_tree tree;
    gb_rules rules;
    const uint64_t *magnitudes;
    uint64_t key;
};

struct start_shared {
    gb_magnitudes magnitudes;
    gb_scale scale;
};

/* Every block works it out, which is quicker than a kernel of its own. */
GPU_INLINE gb_scale choose_scale(const start_arguments &job) {
    start_shared *const shared = (start_shared *)gpu_shared();
    if (gpu_thread() < COUNTS)
        ((uint64_t *)&shared->magnitudes)[gpu_thread()] = job.magnitudes[gpu_thread()];
    gpu_barrier();
    if (gpu_thread() == 0) shared->scale = gb_scale_choose(&shared->magnitudes, &job.rules);
    gpu_barrier();
    return shared->scale;
}

/* Returns the sum of this thread's rows. */
GPU_INLINE gb_sum round_rows(const gpu_tree &tree, gb_scale scale) {
    const size_t rows = tree.table.rows, stride = (size_t)gpu_blocks() * THREADS;
    gb_sum sum = {0, 0};
    for (size_t first = gpu_block() * THREADS + gpu_thread(); first < rows;
         first += THREAD_ROWS * stride) {
        gb_gradient values[THREAD_ROWS] = {};
        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++)
            if (first + turn * stride < rows)
                values[turn] =
                    gpu_load_pair((gb_gradient *)tree.derivatives + first + turn * stride);
        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++) {
            const gb_fixed fixed = gb_fixed_round(values[turn], &scale);
            if (first + turn * stride < rows)
                gpu_store_pair(tree.derivatives + first + turn * stride, fixed);
            sum = gb_sum_add(sum, gb_sum_of(fixed));
        }
    }
    return sum;
}

GPU_INLINE void plant_root(const start_arguments &job, gb_scale scale) {
    const gpu_tree &tree = job.tree;
    const gb_criteria criteria = gb_criteria_make(&job.rules, &scale);
    gb_growth_node root = gb_split_root(&criteria, job.key);
    root.sum = tree.state->total;
    const uint32_t rows = tree.table.rows, histogram = tree.pool_count > 0 ? 0 : GPU_NONE;
    *tree.state = {0, 0, 1, 1, rows, 1, 0, scale, criteria, {0, 0}};
    tree.nodes[0] = root;
    tree.holdings[0] = {rows, histogram, 0, gb_leaf_value(&criteria, &root)};
    tree.builds[0] = {0, histogram, 0, rows, 0, GPU_NONE, GPU_NONE, GPU_NONE};
}

GPU_KERNEL(THREADS) void start_tree(const start_arguments job) {
    gpu_await();
    const gb_scale scale = choose_scale(job);
    gb_sum sum = {0, 0};
    gpu_block_prefix(round_rows(job.tree, scale), &sum);

    gpu_state *const state = job.tree.state;
    if (gpu_thread() == 0) {
        gpu_atomic_add((uint64_t *)&state->total.gradient, (uint64_t)sum.gradient);
        gpu_atomic_add((uint64_t *)&state->total.hessian, (uint64_t)sum.hessian);
    }
    if (gpu_is_last_block(state) && gpu_thread() == 0) plant_root(job, scale);
}

gb_status gpu_start(gb_grower *grower, const gb_tree_job *job, gb_error *error) {
    const uint32_t rows = grower->tree.table.rows;
    grower->tree.derivatives = (gb_fixed *)job->gradients + (size_t)job->output * rows;
    grower->sums = (float *)job->sums + (size_t)job->output * rows;
    grower->count_bound = 1;
    grower->copied = 0;
    grower->at_root = true;
    grower->forks_postponed = false;

    const start_arguments arguments = {
        grower->tree, grower->rules,
        (const uint64_t *)((const gb_magnitudes *)job->magnitudes + job->output), job->key};
    const uint32_t blocks = gpu_blocks_for(rows, THREADS * THREAD_ROWS);
    const vendor_shape shape = {GB_MIN(blocks, grower->processors), THREADS, sizeof(start_shared),
                                true};
    return gpu_launch(grower->queue, start_tree, shape, arguments, error);
}
