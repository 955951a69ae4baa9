/* The slots for the methods of gb_method.h, and what they have in common. */
#ifndef GPU_EXPLAIN_METHOD_H
#define GPU_EXPLAIN_METHOD_H

#include "gb_background.h"
#include "infer/explainer.h"
#include "runtime/pipeline.h"

/* The pointers in `forest` and after it are to the device, and are set if the method needs them. */
struct gb_method {
    gb_method_plan host;
    device_tables copies;
    gb_explainer *explainer; /* NULL for approximate values. */
    gb_forest forest;
    const uint32_t *origins;
    const gb_trail *trails;
    gb_interaction_plan interactions;
    gb_background_plan background;
    gb_matrix background_rows;
};

gb_status method_create(gb_device *device, const gb_method_job *job, gb_method **method,
                        gb_error *error);
void method_destroy(gb_method *method);

gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error);
gb_status interactions_run(gb_method *method, const gb_rows_job *job, float *values,
                           gb_error *error);
gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error);

/* ---- Chunks --------------------------------------------------------------------------------- */

/* The device memory that a call takes. Each size of scratch is a multiple of its alignment. */
struct method_sizes {
    size_t result; /* For each row. */
    size_t row;    /* Scratch for each row, aligned to 8. */
    size_t tile;   /* Scratch for each tile, aligned to 16. */
};

/* A chunk, with its results cleared and, given an explainer, its tests decided. */
struct method_chunk {
    gpu_queue queue;
    int64_t first_row;
    shap_job shap; /* Without `parts`, `totals` and `frames`. */
    char *row_scratch, *tile_scratch;
};

typedef gb_status method_task(const void *context, const method_chunk *chunk, gb_error *error);

/* Rows that are large go in chunks of less than a tile, so that memory stays bounded. */
gb_status method_for_chunks(const gb_method *method, const gb_rows_job *job, method_sizes sizes,
                            method_task *task, const void *context, float *values, gb_error *error);

/* How many blocks should share a tile's `items` of work, if each needs `bytes` of scratch. */
uint32_t method_parts(const gb_method *method, const gb_rows_job *job, uint64_t items,
                      size_t bytes);

#endif
