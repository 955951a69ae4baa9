/* gpu_upload and gpu_download for large arrays. The vendor's runtime passes ordinary memory through
 * pinned memory on one thread, which is several times slower than the bus. */
#ifndef GPU_RELAY_H
#define GPU_RELAY_H

#include "runtime/queue.h"

gb_status gpu_relay_up(gpu_queue queue, void *target, const void *source, size_t bytes,
                       int32_t threads, gb_error *error);
gb_status gpu_relay_down(gpu_queue queue, void *target, const void *source, size_t bytes,
                         int32_t threads, gb_error *error);

#endif
