/* The slots of the resident group. They read a matrix on the stream that produced it. */
#ifndef GPU_RESIDENT_H
#define GPU_RESIDENT_H

#include "runtime/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline gpu_queue gpu_queue_of(const gb_matrix *matrix) {
    const gpu_queue queue = {matrix->ordinal, (vendor_stream *)matrix->stream};
    return queue;
}

/* check.cu */
gb_status gpu_check_rows(gb_device *device, const gb_matrix *matrix, const uint32_t *categories,
                         double missing, int64_t *row, gb_error *error);

/* copy.cu */
gb_status gpu_spread(gb_device *device, const gb_matrix *matrix, double absent, gb_buffer *values,
                     gb_error *error);
gb_status gpu_fetch_rows(gb_device *device, const gb_matrix *matrix, const gb_selection *selection,
                         gb_matrix *copy, gb_error *error);

/* cut.cu */
gb_status gpu_cut(gb_device *device, const gb_cut_job *job, gb_profile *profiles, double **cuts,
                  gb_error *error);

/* list.cu. The first rows to be added give the bins their lister. */
typedef struct gpu_lister gpu_lister;
gb_status gpu_lister_add(gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                         gb_error *error);
gb_status gpu_lister_finish(gpu_queue queue, gb_bins *bins, gb_error *error);
void gpu_lister_destroy(gpu_queue queue, gpu_lister *lister); /* Accepts NULL. */

#ifdef __cplusplus
}
#endif

#endif
