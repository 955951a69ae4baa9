/* A launch for each pass, and a thread for each item. */
#include "objective/launches.h"

constexpr uint32_t THREADS = 128;

struct pass_arguments {
    gb_view view;
    gb_pass pass;
};

GPU_KERNEL_AT(THREADS, 12) void run_pass(const pass_arguments job) {
    gpu_await();
    const uint32_t item = gpu_block() * THREADS + gpu_thread();
    if (item < job.pass.items && job.pass.kind != GB_PASS_PULL)
        gb_pass_run(&job.view, job.pass, item);
}

/* It needs more registers than the others, and they are quicker without. */
GPU_KERNEL_AT(THREADS, 8) void pull_pairs(const pass_arguments job) {
    gpu_await();
    const uint32_t item = gpu_block() * THREADS + gpu_thread();
    if (item < job.pass.items) gb_pass_pull(&job.view, job.pass.which, item);
}

gb_status gpu_run_passes(gpu_queue queue, const gb_view &view, const gb_passes &passes,
                         gb_error *error) {
    for (const gb_pass *pass = passes.list; pass < passes.list + passes.count; pass++) {
        const vendor_shape shape = {gpu_blocks_for(pass->items, THREADS), THREADS, 0, true};
        GB_TRY(gpu_launch(queue, pass->kind == GB_PASS_PULL ? pull_pairs : run_pass, shape,
                          pass_arguments{view, *pass}, error));
    }
    return GB_OK;
}
