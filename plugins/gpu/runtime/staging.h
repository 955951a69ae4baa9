/* A process-wide pool of the things that a transfer needs. Pinning memory takes far longer than
 * copying it, so it is done once. Any thread may call these. */
#ifndef GPU_STAGING_H
#define GPU_STAGING_H

#include "runtime/queue.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Its memory holds whatever the last user left. */
typedef struct gpu_stage {
    gpu_queue queue;
    char *pinned, *device;
    size_t pinned_bytes, device_bytes;
    struct gpu_stage *next;
} gpu_stage;

/* Gives an idle stage with at least that much memory of each kind. */
gb_status gpu_stage_take(int32_t ordinal, size_t pinned_bytes, size_t device_bytes,
                         gpu_stage **stage, gb_error *error);

/* Accepts NULL. Nothing may be using the stage's memory any more. */
void gpu_stage_return(gpu_stage *stage);

/* Destroys the stages that have been idle the longest, until the rest fit in `bytes`. Returns
 * whether there were any to destroy. */
bool gpu_stages_trim(size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
