#include "explain/method.h"

#include "infer/scratch.h"
#include "team.h"

gb_status method_create(gb_device *device, const gb_method_job *job, gb_method **method,
                        gb_error *error) {
    (void)device;
    const gb_method_plan *const plan = job->plan;
    gb_method *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->plans = *plan;
    if (plan->shap_plan && !router_create(&self->routes, plan->forest, plan->plan)) {
        method_destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    *method = self;
    return GB_OK;
}

void method_destroy(gb_method *method) {
    router_destroy(&method->routes);
    gb_plugin_host->release(method);
}

typedef struct division {
    const method_kernel *kernel;
    const method_block *whole;
    scratch_pool pool;
    atomic_bool failed;
} division;

static void run_block(void *context, int64_t index, int32_t worker) {
    division *const call = context;
    const method_kernel *const kernel = call->kernel;
    method_block block = *call->whole;
    const gb_matrix *const matrix = block.job->matrix;
    const int64_t first = index * kernel->block_rows;
    block.rows =
        (row_run){matrix, gb_missing_marker(block.method->plans.forest->missing, matrix->type),
                  first, (uint32_t)GB_MIN(matrix->rows - first, kernel->block_rows)};
    block.results = (char *)block.results + (size_t)first * kernel->result_bytes;
    block.scratch = scratch_take(&call->pool, worker);
    if (block.scratch)
        kernel->run(&block);
    else
        call->failed = true;
    scratch_give(&call->pool, worker, block.scratch);
}

gb_status method_for_blocks(const method_kernel *kernel, const method_block *whole,
                            gb_error *error) {
    division call = {kernel, whole, {.bytes = kernel->scratch_bytes}};
    team_for(whole->job->threads, GB_DIVIDE_UP(whole->job->matrix->rows, kernel->block_rows),
             run_block, &call);
    scratch_empty(&call.pool);
    return call.failed ? GB_OUT_OF_MEMORY(error) : GB_OK;
}
