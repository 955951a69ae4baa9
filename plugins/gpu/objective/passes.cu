/* A launch for each pass, and a thread for each item. */
#include "objective/launches.h"

constexpr uint32_t THREADS = 128;

struct pass_arguments {
    gb_view view;
    gb_pass pass;
};

GPU_KERNEL(THREADS) void run_pass(const pass_arguments job) {
    const uint32_t item = gpu_block() * THREADS + gpu_thread();
    if (item < job.pass.items) gb_pass_run(&job.view, job.pass, item);
}

gb_status gpu_run_passes(gpu_queue queue, const gb_view &view, const gb_passes &passes,
                         gb_error *error) {
    for (const gb_pass *pass = passes.list; pass < passes.list + passes.count; pass++) {
        const vendor_shape shape = {gpu_blocks_for(pass->items, THREADS), THREADS, 0, false};
        GB_TRY(gpu_launch(queue, run_pass, shape, pass_arguments{view, *pass}, error));
    }
    return GB_OK;
}
