/* The slots for leaf indices and for the methods of gb_method.h, and what they have in common. */
#ifndef GB_OPENMP_EXPLAIN_METHOD_H
#define GB_OPENMP_EXPLAIN_METHOD_H

#include "gb_method.h"
#include "route/router.h"

#define method_create PER_ISA(method_create)
#define method_destroy PER_ISA(method_destroy)
#define method_for_blocks PER_ISA(method_for_blocks)
#define leaves_run PER_ISA(leaves_run)
#define approximate_run PER_ISA(approximate_run)
#define interactions_run PER_ISA(interactions_run)
#define interventional_run PER_ISA(interventional_run)

struct gb_method {
    gb_method_plan plans;
    router routes; /* Only if there is a SHAP plan. */
};

gb_status method_create(gb_device *device, const gb_method_job *job, gb_method **method,
                        gb_error *error);
void method_destroy(gb_method *method);

/* Some of a job's rows, and what a kernel needs to work on them. */
typedef struct method_block {
    const gb_method *method;
    const gb_rows_job *job;
    const double *labels; /* As the slot was given them. */
    row_run rows;
    void *results; /* Of the first of the rows. */
    void *scratch; /* Zeros at first, and after that as the kernel left it. */
} method_block;

typedef struct method_kernel {
    void (*run)(const method_block *block);
    uint32_t block_rows; /* The most. A row's results must not depend on which block it is in. */
    size_t result_bytes; /* For each row. */
    size_t scratch_bytes;
} method_kernel;

/* Divides the rows of `whole`, whose run and scratch are not set, between threads. */
gb_status method_for_blocks(const method_kernel *kernel, const method_block *whole,
                            gb_error *error);

/* The size of a block that gives each thread some of the job's rows. */
static inline uint32_t method_block_rows(const gb_rows_job *job, uint32_t multiple, uint32_t most) {
    const int64_t each = GB_ROUND_UP(GB_DIVIDE_UP(job->matrix->rows, job->threads), multiple);
    return (uint32_t)GB_MIN(each, most);
}

static inline gb_ranks method_ranks(const method_block *block, uint32_t output) {
    return gb_plan_ranks(block->method->plans.plan, output, block->job->first_tree,
                         block->job->end_tree);
}

gb_status leaves_run(const router *routes, const gb_rows_job *job, uint32_t *leaves,
                     gb_error *error);
gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error);
gb_status interactions_run(gb_method *method, const gb_rows_job *job, float *values,
                           gb_error *error);
gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error);

#endif
