/* The parts of the objective group. */
#ifndef GPU_OBJECTIVE_LAUNCHES_H
#define GPU_OBJECTIVE_LAUNCHES_H

#include "gb_passes.h"
#include "runtime/kernel.h"

/* A gb_address_of. */
static inline void *gpu_address_of(const gb_buffer *buffer) {
    return (void *)buffer;
}

gb_status gpu_run_passes(gpu_queue queue, const gb_view &view, const gb_passes &passes,
                         gb_error *error);

gb_status gpu_measure(gb_device *device, const gb_metric_job *job, gb_error *error);

#endif
