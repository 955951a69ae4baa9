#include "train/booster.h"

#include "base/limits.h"
#include "gb_support.h"

/* To this depth a tree is queued whole, as if it were full. Beyond it, waiting to learn how many
 * nodes are open costs less than providing for all that might be. */
enum { BLIND_DEPTH = 10 };

static const uint64_t host_pool_bytes = (uint64_t)600 << 20, device_pool_bytes = (uint64_t)2 << 30;

static gb_status make_buffers(gb_booster *self, const double *intercepts, gb_error *error) {
    const gb_memory_slots *const memory = self->table->memory;
    const gb_problem *const problem = self->problem;
    gb_device *const device = self->device;
    const size_t outputs = problem->outputs, margins = outputs * problem->rows;
    const size_t column = problem->rows * sizeof(double);

    GB_TRY(memory->mirror(device, problem->labels, column, &self->labels, error));
    if (problem->weights)
        GB_TRY(memory->mirror(device, problem->weights, column, &self->weights, error));
    GB_TRY(memory->mirror(device, intercepts, outputs * sizeof(double), &self->intercepts, error));
    GB_TRY(memory->allocate(device, margins * sizeof(float), &self->sums, error));
    GB_TRY(memory->allocate(device, margins * sizeof(gb_gradient), &self->gradients, error));
    return memory->allocate(device, outputs * sizeof(gb_magnitudes), &self->magnitudes, error);
}

/* Every leaf has a row. */
static uint32_t most_nodes(uint32_t rows, uint32_t depth) {
    const uint32_t leaves = depth < 31 ? GB_MIN((uint32_t)1 << depth, rows) : rows;
    return 2 * leaves - 1;
}

gb_status gb_booster_open(gb_booster *booster, const gb_binned *binned, const gb_problem *problem,
                          const double *intercepts, const gb_params *params, gb_harvest *harvest,
                          gb_error *error) {
    *booster = (gb_booster){
        .table = binned->backend->table,
        .problem = problem,
        .max_depth = params->max_depth > 0 ? (uint32_t)params->max_depth : GB_MOST_DEPTH,
        .threads = gb_threads_resolve((int32_t)params->threads),
    };
    GB_TRY(gb_backend_open(binned->backend, &booster->device, error));
    GB_TRY(make_buffers(booster, intercepts, error));

    const gb_grower_job job = {
        .size = sizeof job,
        .threads = booster->threads,
        .bins = binned->bins,
        .rules = &params->rules,
        .most_nodes = most_nodes(problem->rows, booster->max_depth),
        .pool_bytes = booster->table->space == GB_SPACE_HOST ? host_pool_bytes : device_pool_bytes,
        .sink = gb_harvest_take,
        .sink_context = harvest,
    };
    return booster->table->histogram->create_grower(booster->device, &job, &booster->grower, error);
}

static gb_status grow_tree(gb_booster *self, uint32_t output, gb_error *error) {
    const gb_histogram_slots *const histogram = self->table->histogram;
    const gb_split_slots *const split = self->table->split;
    const gb_tree_job job = {sizeof job, output, self->gradients, self->magnitudes, self->sums};
    GB_TRY(histogram->start(self->grower, &job, error));

    for (gb_step step = {.size = sizeof step, .most_open = 1}; !step.last; step.depth++) {
        if (step.depth > BLIND_DEPTH) {
            gb_growth growth = {.size = sizeof growth};
            GB_TRY(split->read(self->grower, &growth, error));
            if (growth.open == 0) break;
            step.most_open = growth.open;
        }
        step.last = step.depth + 1 == self->max_depth;
        GB_TRY(histogram->build(self->grower, &step, error));
        GB_TRY(split->find(self->grower, &step, error));
        GB_TRY(histogram->partition(self->grower, &step, error));
        step.most_open = GB_MIN(2 * step.most_open, self->problem->rows);
    }
    return split->finish(self->grower, error);
}

gb_status gb_booster_round(gb_booster *booster, gb_error *error) {
    const gb_gradient_job job = {
        .size = sizeof job,
        .threads = booster->threads,
        .objective = booster->problem->objective->loss,
        .rows = booster->problem->rows,
        .outputs = booster->problem->outputs,
        .labels = booster->labels,
        .weights = booster->weights,
        .intercepts = booster->intercepts,
        .sums = booster->sums,
        .gradients = booster->gradients,
        .magnitudes = booster->magnitudes,
    };
    GB_TRY(booster->table->objective->gradients(booster->device, &job, error));
    for (uint32_t output = 0; output < job.outputs; output++)
        GB_TRY(grow_tree(booster, output, error));
    return GB_OK;
}

gb_status gb_booster_flush(gb_booster *booster, gb_error *error) {
    return booster->table->split->flush(booster->grower, error);
}

void gb_booster_close(gb_booster *booster) {
    if (!booster->device) return;
    if (booster->grower) booster->table->histogram->destroy_grower(booster->grower);
    gb_buffer *const buffers[] = {booster->labels, booster->weights,   booster->intercepts,
                                  booster->sums,   booster->gradients, booster->magnitudes};
    for (size_t i = 0; i < GB_COUNT_OF(buffers); i++)
        if (buffers[i]) booster->table->memory->release(booster->device, buffers[i]);
    booster->table->device->close(booster->device);
    *booster = (gb_booster){0};
}
