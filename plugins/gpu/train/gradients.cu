/* The objective group. */
#include "gb_fixed.h"
#include "gb_objective.h"
#include "runtime/kernel.h"
#include "slots.h"

/* A thread for each count of gb_magnitudes. */
constexpr uint32_t EXPONENTS = 256, THREADS = 2 * EXPONENTS, THREAD_ROWS = 4;

struct gradient_arguments {
    gb_objective objective;
    uint32_t rows, outputs;
    const double *labels, *weights, *intercepts;
    const float *sums;
    gb_gradient *gradients;
    uint64_t *magnitudes;
};

/* What a row's outputs have in common. */
struct row_terms {
    double label, weight;
    double largest, total; /* Of softmax. */
};

GPU_INLINE double margin_of(const gradient_arguments &job, size_t row, uint32_t output) {
    return gb_margin(job.intercepts[output], job.sums[(size_t)output * job.rows + row]);
}

GPU_INLINE row_terms terms_of(const gradient_arguments &job, size_t row) {
    row_terms terms = {job.labels[row], job.weights ? job.weights[row] : 1, 0, 0};
    if (job.objective != GB_OBJECTIVE_SOFTMAX) return terms;
    terms.largest = margin_of(job, row, 0);
    for (uint32_t output = 1; output < job.outputs; output++)
        terms.largest = GB_MAX(margin_of(job, row, output), terms.largest);
    for (uint32_t output = 0; output < job.outputs; output++)
        terms.total += gb_softmax_term(margin_of(job, row, output), terms.largest);
    return terms;
}

GPU_INLINE gb_gradient derive(gb_objective objective, const row_terms &terms, double margin,
                              uint32_t output) {
    if (objective != GB_OBJECTIVE_SOFTMAX)
        return gb_gradient_pointwise(objective, margin, terms.label, terms.weight);
    const double chance = gb_softmax_term(margin, terms.largest) / terms.total;
    return gb_gradient_softmax(chance, output, terms.label, terms.weight);
}

GPU_KERNEL_AT(THREADS, 2) void compute_gradients(const gradient_arguments job) {
    uint32_t *const counts = (uint32_t *)gpu_shared();
    const size_t first = (size_t)gpu_block() * THREADS * THREAD_ROWS + gpu_thread();
    row_terms terms[THREAD_ROWS];
    GPU_UNROLL
    for (uint32_t turn = 0; turn < THREAD_ROWS; turn++)
        terms[turn] = terms_of(job, GB_MIN(first + turn * THREADS, job.rows - 1));

    for (uint32_t output = 0; output < job.outputs; output++) {
        double margins[THREAD_ROWS];
        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++)
            margins[turn] = margin_of(job, GB_MIN(first + turn * THREADS, job.rows - 1), output);
        counts[gpu_thread()] = 0;
        gpu_barrier();

        GPU_UNROLL
        for (uint32_t turn = 0; turn < THREAD_ROWS; turn++) {
            const size_t row = first + turn * THREADS;
            if (row >= job.rows) break;
            const gb_gradient value = derive(job.objective, terms[turn], margins[turn], output);
            gpu_store_pair(&job.gradients[(size_t)output * job.rows + row], value);
            gpu_atomic_add(&counts[gb_exponent(value.gradient)], 1);
            gpu_atomic_add(&counts[EXPONENTS + gb_exponent(value.hessian)], 1);
        }
        gpu_barrier();
        const uint32_t count = counts[gpu_thread()];
        if (count > 0)
            gpu_atomic_add(&job.magnitudes[(size_t)output * THREADS + gpu_thread()], count);
    }
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    static_assert(sizeof(gb_magnitudes) == THREADS * sizeof(uint64_t));
    const gradient_arguments arguments = {job->objective,
                                          job->rows,
                                          job->outputs,
                                          (const double *)job->labels,
                                          (const double *)job->weights,
                                          (const double *)job->intercepts,
                                          (const float *)job->sums,
                                          (gb_gradient *)job->gradients,
                                          (uint64_t *)job->magnitudes};
    const vendor_shape shape = {gpu_blocks_for(job->rows, THREADS * THREAD_ROWS), THREADS,
                                THREADS * sizeof(uint32_t), false};
    GB_TRY(gpu_clear(device->queue, job->magnitudes, job->outputs * sizeof(gb_magnitudes), error));
    return gpu_launch(device->queue, compute_gradients, shape, arguments, error);
}

const gb_objective_slots *gpu_objective_slots(void) {
    static const gb_objective_slots slots = {sizeof slots, gradients};
    return &slots;
}
