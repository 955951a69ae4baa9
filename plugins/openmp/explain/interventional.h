/* The two parts of interventional values for a block of rows; see gb_background.h. */
#ifndef GB_OPENMP_EXPLAIN_INTERVENTIONAL_H
#define GB_OPENMP_EXPLAIN_INTERVENTIONAL_H

#include "explain/method.h"
#include "gb_background.h"

#define tables_add PER_ISA(tables_add)
#define pairs_bytes PER_ISA(pairs_bytes)
#define pairs_add PER_ISA(pairs_add)

/* The rows of a block, and the trees of one output. */
typedef struct credit_job {
    const gb_method_plan *plans;
    const bitmap *lefts; /* By test. */
    uint32_t rows;
    size_t stride; /* A multiple of GB_VECTOR_BYTES. The credits past `rows` are arbitrary. */
    gb_ranks ranks;
    double *credits; /* [slot][stride] */
} credit_job;

/* Adds what the tables are worth. */
void tables_add(const credit_job *job);

/* Adds `weight` times what the other leaves are worth against one row of the background. */
void pairs_add(const credit_job *job, int64_t background_row, double weight, void *scratch);

/* The size of that scratch, which is zeros at first. */
size_t pairs_bytes(const gb_method_plan *plans);

#endif
