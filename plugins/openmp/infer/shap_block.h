/* SHAP values for a block of rows, with a row in each lane. */
#ifndef GB_OPENMP_INFER_SHAP_BLOCK_H
#define GB_OPENMP_INFER_SHAP_BLOCK_H

#include "infer/shap_lanes.h"

#define outlets_create PER_ISA(outlets_create)
#define shap_block_bytes PER_ISA(shap_block_bytes)
#define shap_block_run PER_ISA(shap_block_run)

enum {
    SHAP_STRIP_ROWS = GB_VECTOR_BYTES, /* A block costs as much as its whole strips. */
    SHAP_BLOCK_ROWS = 4 * SHAP_STRIP_ROWS,
};

/* Where a feature's values come from. */
typedef struct shap_outlet {
    uint32_t slot;
    bool used, settles;
} shap_outlet;

/* Makes one for each feature. False if memory ran out. */
bool outlets_create(shap_outlet **outlets, const gb_forest *forest, const gb_shap_plan *plan);

/* The size of a task's scratch. */
size_t shap_block_bytes(const gb_plan *plan, const gb_shap_plan *shap_plan);

/* A row's values do not depend on which block it is in. */
void shap_block_run(const shap_outlet *outlets, const shap_task *task);

#endif
