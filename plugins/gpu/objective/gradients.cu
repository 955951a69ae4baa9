/* objective.gradients */
#include "gb_fixed.h"
#include "gb_objective.h"
#include "objective/launches.h"
#include "slots.h"

/* A thread for each count of gb_magnitudes. */
constexpr uint32_t EXPONENTS = 256, THREADS = 2 * EXPONENTS;

/* The cheap objectives wait for memory, so a thread has several rows' loads under way. The others
 * wait for arithmetic, and need the registers. */
constexpr uint32_t CHEAP_THREAD_ROWS = 4;

struct gradient_arguments {
    gb_view view;
    gb_objective objective;
    gb_gradient *gradients;
    uint64_t *magnitudes;
};

template <uint32_t ROWS>
GPU_INLINE void differentiate(const gradient_arguments &job, gb_objective objective) {
    const gb_view *const view = &job.view;
    uint32_t *const counts = (uint32_t *)gpu_shared();
    const uint32_t first = gpu_block() * THREADS * ROWS + gpu_thread(), last = view->rows - 1;
    gb_row states[ROWS];
    GPU_UNROLL
    for (uint32_t turn = 0; turn < ROWS; turn++)
        states[turn] = gb_row_begin(view, objective, GB_MIN(first + turn * THREADS, last));

    for (uint32_t output = 0; output < view->outputs; output++) {
        double margins[ROWS], labels[ROWS];
        GPU_UNROLL
        for (uint32_t turn = 0; turn < ROWS; turn++) {
            margins[turn] = gb_view_margin(view, GB_MIN(first + turn * THREADS, last), output);
            labels[turn] = gb_view_labels(view, output)[GB_MIN(first + turn * THREADS, last)];
        }
        counts[gpu_thread()] = 0;
        gpu_barrier();

        GPU_UNROLL
        for (uint32_t turn = 0; turn < ROWS; turn++) {
            const uint32_t row = first + turn * THREADS;
            if (row > last) break;
            const gb_gradient value = gb_row_gradient(view, objective, &states[turn], row, output,
                                                      margins[turn], labels[turn]);
            gpu_store_pair(&job.gradients[(size_t)output * view->rows + row], value);
            gpu_atomic_add(&counts[gb_exponent(value.gradient)], 1);
            gpu_atomic_add(&counts[EXPONENTS + gb_exponent(value.hessian)], 1);
        }
        gpu_barrier();
        const uint32_t count = counts[gpu_thread()];
        if (count > 0)
            gpu_atomic_add(&job.magnitudes[(size_t)output * THREADS + gpu_thread()], count);
    }
}

static bool is_cheap(gb_objective objective) {
    return objective == GB_OBJECTIVE_SQUARED_ERROR || objective == GB_OBJECTIVE_LOGISTIC ||
           objective == GB_OBJECTIVE_SOFTMAX;
}

GPU_KERNEL_AT(THREADS, 2) void compute_cheap_gradients(const gradient_arguments job) {
    if (job.objective == GB_OBJECTIVE_SQUARED_ERROR)
        differentiate<CHEAP_THREAD_ROWS>(job, GB_OBJECTIVE_SQUARED_ERROR);
    else if (job.objective == GB_OBJECTIVE_LOGISTIC)
        differentiate<CHEAP_THREAD_ROWS>(job, GB_OBJECTIVE_LOGISTIC);
    else
        differentiate<CHEAP_THREAD_ROWS>(job, GB_OBJECTIVE_SOFTMAX);
}

GPU_KERNEL(THREADS) void compute_gradients(const gradient_arguments job) {
    differentiate<1>(job, job.objective);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    static_assert(sizeof(gb_magnitudes) == THREADS * sizeof(uint64_t));
    const gb_view view = gb_view_of_gradients(job, gpu_address_of);
    const gradient_arguments arguments = {view, job->objective, (gb_gradient *)job->gradients,
                                          (uint64_t *)job->magnitudes};
    const bool cheap = is_cheap(job->objective);
    const uint32_t blocks = gpu_blocks_for(view.rows, THREADS * (cheap ? CHEAP_THREAD_ROWS : 1));
    const vendor_shape shape = {blocks, THREADS, THREADS * sizeof(uint32_t), false};
    const gpu_queue queue = device->queue;
    GB_TRY(gpu_run_passes(queue, view, gb_passes_for_gradients(&view, job->objective), error));
    GB_TRY(gpu_clear(queue, job->magnitudes, view.outputs * sizeof(gb_magnitudes), error));
    return gpu_launch(queue, cheap ? compute_cheap_gradients : compute_gradients, shape, arguments,
                      error);
}

const gb_objective_slots *gpu_objective_slots(void) {
    static const gb_objective_slots slots = {sizeof slots, gradients, gpu_measure};
    return &slots;
}
