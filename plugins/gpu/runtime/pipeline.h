/* Brings the rows of any matrix to kernels in chunks, and their results back. While the host's
 * threads pack one chunk, the next is copied and a third is computed. Device memory stays bounded
 * however many rows there are. Any number of threads may run pipelines on one device at once. */
#ifndef GPU_PIPELINE_H
#define GPU_PIPELINE_H

#include "runtime/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All of its pointers are to device memory, which is not cleared. */
typedef struct gpu_chunk {
    gpu_queue queue;
    gb_matrix matrix; /* The chunk's rows, in their own type. Read them by the strides. */
    int64_t first_row;
    void *results, *scratch;
} gpu_chunk;

/* Queues a chunk's kernels on its queue. Those of different chunks may run at once. */
typedef gb_status gpu_chunk_task(void *context, const gpu_chunk *chunk, gb_error *error);

typedef struct gpu_pipeline {
    const gb_matrix *matrix; /* On the host, or on this device: then nothing is copied. */
    int32_t threads;
    void *results;        /* In the matrix's space. */
    size_t result_bytes;  /* For each row; may be zero. */
    size_t scratch_bytes; /* Likewise. There is room for a multiple of `row_multiple` rows. */
    int64_t
        row_multiple;  /* Every chunk but the last has a multiple of this. Zero stands for one. */
    int64_t busy_rows; /* How many it takes to fill the device: a wish for larger chunks. */
    gpu_chunk_task *task;
    void *context;
} gpu_pipeline;

/* A chunk has no more rows than this, rounded up to `row_multiple`. */
enum { GPU_MOST_CHUNK_ROWS = 1 << 24 };

/* Returns when every result is in place. It does not wait for the device's own queue. The size of
 * the chunks follows from `pipeline` alone. */
gb_status gpu_pipeline_run(const gb_device *device, const gpu_pipeline *pipeline, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
