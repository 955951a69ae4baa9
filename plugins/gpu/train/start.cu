/* histogram.start: samples and rounds the derivatives, and plants the root. */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 1024, THREAD_ROWS = 8,
                   COUNTS = sizeof(gb_magnitudes) / sizeof(uint64_t);

struct start_arguments {
    gpu_tree tree;
    gb_rules rules;
    const uint64_t *magnitudes;
    const gb_gradient *exact; /* May be where the rounded ones go. */
    uint64_t key;
    uint32_t first_row;
};

struct start_shared {
    gb_magnitudes magnitudes;
    uint64_t rows[2];
    uint32_t present[COUNTS / 32]; /* A bit for each exponent that some row has. */
    gb_scale scale;
};

GPU_INLINE gb_spread spread_of(const start_shared *shared, uint32_t half) {
    int largest = 0;
    GPU_UNROLL
    for (int word = 0; word < 8; word++)
        if (const uint32_t present = shared->present[8 * half + word])
            largest = 32 * word + (int)(gb_double_bits(present) >> 52) - 1023;
    const uint64_t *const counts = (const uint64_t *)&shared->magnitudes + 256 * half;
    return gb_spread_below(counts, largest, shared->rows[half]);
}

/* Every block works it out, which is quicker than a kernel of its own. */
GPU_INLINE gb_scale choose_scale(const start_arguments &job) {
    start_shared *const shared = (start_shared *)gpu_shared();
    const uint32_t own = gpu_thread();
    const uint64_t count = own < COUNTS && own % 256 != 0 ? job.magnitudes[own] : 0;
    const uint64_t present = gpu_ballot(count > 0);
    if (own < COUNTS) ((uint64_t *)&shared->magnitudes)[own] = count;
    if (own < COUNTS && own % 32 == 0)
        shared->present[own / 32] = (uint32_t)(present >> gpu_lane());
    if (own < 2) shared->rows[own] = 0;
    gpu_barrier();
    if (count > 0) gpu_atomic_add(&shared->rows[own / 256], count);
    gpu_barrier();
    if (own == 0)
        shared->scale = gb_scale_from(spread_of(shared, 0), spread_of(shared, 1),
                                      shared->magnitudes.gradient, &job.rules);
    gpu_barrier();
    return shared->scale;
}

/* Returns the sum of this thread's rows. */
GPU_INLINE gb_sum round_rows(const start_arguments &job, gb_scale scale) {
    const gpu_tree &tree = job.tree;
    const size_t rows = tree.table.rows, stride = (size_t)gpu_blocks() * THREADS;
    gb_sum sum = {0, 0};
    for (size_t first = gpu_block() * THREADS + gpu_thread(); first < rows;
         first += THREAD_ROWS * stride) {
        gb_gradient values[THREAD_ROWS] = {};
        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++)
            if (first + turn * stride < rows)
                values[turn] = gpu_load_pair(job.exact + first + turn * stride);
        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++) {
            const uint32_t row = job.first_row + (uint32_t)(first + turn * stride);
            const gb_fixed fixed =
                job.rules.subsample < 1
                    ? gb_fixed_sample(values[turn], &scale, &job.rules, job.key, row)
                    : gb_fixed_round(values[turn], &scale);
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
    *tree.state = {0, 0, 1, 1, gpu_bunches(rows), 1, 0, scale, criteria, {0, 0}};
    tree.nodes[0] = root;
    tree.holdings[0] = {rows, histogram, 0, gb_leaf_value(&criteria, &root)};
    tree.builds[0] = {0, histogram, 0, rows, 0, GPU_NONE, GPU_NONE, GPU_NONE};
}

GPU_KERNEL(THREADS) void start_tree(const start_arguments job) {
    gpu_await();
    const gb_scale scale = choose_scale(job);
    gb_sum sum = {0, 0};
    gpu_block_prefix(round_rows(job, scale), &sum);

    gpu_state *const state = job.tree.state;
    if (gpu_thread() == 0) {
        gpu_atomic_add((uint64_t *)&state->total.gradient, (uint64_t)sum.gradient);
        gpu_atomic_add((uint64_t *)&state->total.hessian, (uint64_t)sum.hessian);
    }
    if (gpu_is_last_block(state) && gpu_thread() == 0) plant_root(job, scale);
}

gb_status gpu_start(gb_grower *grower, const gb_tree_job *job, gb_error *error) {
    const uint32_t rows = grower->tree.table.rows;
    gb_gradient *const exact = (gb_gradient *)job->gradients + (size_t)job->output * rows;
    grower->tree.derivatives =
        grower->own_derivatives ? grower->own_derivatives : (gb_fixed *)exact;
    grower->output = job->output;
    grower->sums = (float *)job->sums + (size_t)job->output * rows;
    grower->count_bound = 1;
    grower->copied = 0;
    grower->at_root = true;
    grower->forks_postponed = false;

    const start_arguments arguments = {
        grower->tree,
        grower->rules,
        (const uint64_t *)((const gb_magnitudes *)job->magnitudes + job->output),
        exact,
        job->key,
        grower->first_row};
    const uint32_t blocks = gpu_blocks_for(rows, THREADS * THREAD_ROWS);
    const vendor_shape shape = {GB_MIN(blocks, grower->processors), THREADS, sizeof(start_shared),
                                true};
    return gpu_launch(grower->queue, start_tree, shape, arguments, error);
}
