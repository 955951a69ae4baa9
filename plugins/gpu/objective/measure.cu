/* objective.measure */
#include "gb_metric.h"
#include "objective/launches.h"

constexpr uint32_t THREADS = 256, BLOCKS_A_PROCESSOR = 4;

struct metric_arguments {
    gb_view view;
    gb_metric metric;
    uint64_t *limbs;
};

GPU_INLINE void add_exactly(uint64_t *limbs, double term) {
    if (term == 0) return;
    const gb_exact_parts parts = gb_exact_split(term);
    gpu_atomic_add(&limbs[parts.first], (uint64_t)parts.low);
    gpu_atomic_add(&limbs[parts.first + 1], (uint64_t)parts.middle);
    gpu_atomic_add(&limbs[parts.first + 2], (uint64_t)parts.high);
}

/* Adds `term` to `*sum` and gives exactly what that rounded away: Knuth's two-sum. */
GPU_INLINE double add_leaving(double *sum, double term) {
    const double before = *sum, after = *sum = before + term, taken = after - before;
    return (before - (after - taken)) + (term - taken);
}

/* A thread's two doubles hold its terms exactly unless they span some fifty binary orders, so it
 * seldom touches the block's limbs before its end. */
GPU_KERNEL(THREADS) void measure_rows(const metric_arguments job) {
    uint64_t *const limbs = (uint64_t *)gpu_shared();
    if (gpu_thread() < GB_EXACT_LIMBS) limbs[gpu_thread()] = 0;
    gpu_barrier();

    double high = 0, low = 0;
    for (uint32_t row = gpu_block() * THREADS + gpu_thread(); row < job.view.rows;
         row += gpu_blocks() * THREADS) {
        const double term = gb_metric_term(&job.view, job.metric, row);
        add_exactly(limbs, add_leaving(&low, add_leaving(&high, term)));
    }
    add_exactly(limbs, high);
    add_exactly(limbs, low);
    gpu_barrier();
    if (gpu_thread() < GB_EXACT_LIMBS && limbs[gpu_thread()] != 0)
        gpu_atomic_add(&job.limbs[gpu_thread()], limbs[gpu_thread()]);
}

gb_status gpu_measure(gb_device *device, const gb_metric_job *job, gb_error *error) {
    const gb_view view = gb_view_of_metric(job, gpu_address_of);
    const metric_arguments arguments = {view, job->metric, (uint64_t *)job->total};
    const uint32_t needed = gpu_blocks_for(view.rows, THREADS);
    const vendor_shape shape = {GB_MIN(needed, device->processors * BLOCKS_A_PROCESSOR), THREADS,
                                sizeof(gb_exact_sum), false};
    GB_TRY(gpu_run_passes(device->queue, view, gb_passes_for_metric(&view, job->metric), error));
    GB_TRY(gpu_clear(device->queue, job->total, sizeof(gb_exact_sum), error));
    return gpu_launch(device->queue, measure_rows, shape, arguments, error);
}
