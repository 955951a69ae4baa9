/* Copies within the host's memory, on its threads: one thread cannot keep a GPU's bus busy. */
#ifndef GPU_PACK_H
#define GPU_PACK_H

#include "gb_support.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline size_t gpu_value_bytes(const gb_matrix *matrix) {
    return matrix->type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* A view of some rows of any matrix, in any space. */
gb_matrix gpu_matrix_rows(const gb_matrix *matrix, int64_t first_row, int64_t rows);

/* Copies a matrix to `target` without gaps, and describes the copy. It is by rows or by columns,
 * whichever the source is nearer to. */
gb_matrix gpu_pack(const gb_matrix *source, void *target, int32_t threads);

void gpu_parallel_copy(void *target, const void *source, size_t bytes, int32_t threads);

/* Has the system provide the pages of memory that is about to be filled, and spoils its contents.
 * The threads of a copy would all meet in one fresh huge page, and clear it no sooner than one. */
void gpu_parallel_touch(void *memory, size_t bytes, int32_t threads);

#ifdef __cplusplus
}
#endif

#endif
