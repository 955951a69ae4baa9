/* The parts of the objective group. */
#ifndef GB_OPENMP_OBJECTIVE_SLOTS_H
#define GB_OPENMP_OBJECTIVE_SLOTS_H

#include "gb_passes.h"
#include "isa.h"

#define passes_run PER_ISA(passes_run)
#define pass_run_items PER_ISA(pass_run_items)
#define ranking_run PER_ISA(ranking_run)
#define objective_measure PER_ISA(objective_measure)

/* Some of one pass's items, on this thread. */
void pass_run_items(const gb_view *view, gb_pass pass, uint32_t first, uint32_t end);
void passes_run(const gb_view *view, const gb_passes *passes, int32_t threads);

/* A ranking objective's passes and derivatives, a few groups at a time. False if memory ran out. */
enum { RANKING_LARGEST_GROUP = GB_PAIR_BATCH };
bool ranking_run(const gb_view *view, gb_objective objective, int32_t threads,
                 gb_gradient *gradients);

gb_status objective_measure(gb_device *device, const gb_metric_job *job, gb_error *error);

#endif
