#include "train/booster.h"

#include "gb_support.h"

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

gb_status gb_booster_open(gb_booster *booster, const gb_dataset *dataset, const gb_binned *binned,
                          const gb_problem *problem, const double *intercepts,
                          const gb_params *params, gb_harvest *harvest, gb_error *error) {
    *booster = (gb_booster){
        .table = binned->backend->table,
        .problem = problem,
        .threads = gb_threads_resolve((int32_t)params->threads),
    };
    GB_TRY(gb_backend_open(binned->backend, &booster->device, error));
    GB_TRY(make_buffers(booster, intercepts, error));
    return gb_growing_open(&booster->growing, booster->device, dataset, binned, params, harvest,
                           error);
}

gb_status gb_booster_round(gb_booster *booster, uint32_t number, gb_error *error) {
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
    const gb_round round = {number, job.outputs, job.gradients, job.magnitudes, booster->sums};
    return gb_growing_round(&booster->growing, &round, error);
}

gb_status gb_booster_flush(gb_booster *booster, gb_error *error) {
    return gb_growing_flush(&booster->growing, error);
}

void gb_booster_close(gb_booster *booster) {
    if (!booster->device) return;
    gb_growing_close(&booster->growing);
    gb_buffer *const buffers[] = {booster->labels, booster->weights,   booster->intercepts,
                                  booster->sums,   booster->gradients, booster->magnitudes};
    for (size_t i = 0; i < GB_COUNT_OF(buffers); i++)
        if (buffers[i]) booster->table->memory->release(booster->device, buffers[i]);
    booster->table->device->close(booster->device);
    *booster = (gb_booster){0};
}
