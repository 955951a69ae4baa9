/* The parts of the objective group. */
#ifndef GB_OPENMP_OBJECTIVE_SLOTS_H
#define GB_OPENMP_OBJECTIVE_SLOTS_H

#include "gb_passes.h"
#include "isa.h"

#define passes_run PER_ISA(passes_run)
#define objective_measure PER_ISA(objective_measure)

void passes_run(const gb_view *view, const gb_passes *passes, int32_t threads);

gb_status objective_measure(gb_device *device, const gb_metric_job *job, gb_error *error);

#endif
