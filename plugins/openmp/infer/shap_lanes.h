/* The SHAP step on vectors, and the work that its two CPU kernels are given. */
#ifndef GB_OPENMP_INFER_SHAP_LANES_H
#define GB_OPENMP_INFER_SHAP_LANES_H

#include "route/router.h"

#define GB_LANES floats
#define GB_LANES_FMA floats_fma
#include "gb_shap.h"

typedef struct shap_task {
    const router *routes;
    const gb_shap_plan *plan;
    uint32_t first_tree, end_tree;
    row_run rows;
    float *values; /* Of the first of the rows. A single row's are zeros at first. */
    void *scratch; /* Zeros at first, and after that as the same kernel left it. */
} shap_task;

static inline gb_ranks shap_task_ranks(const shap_task *task, uint32_t output) {
    return gb_plan_ranks(task->routes->plan, output, task->first_tree, task->end_tree);
}

#endif
