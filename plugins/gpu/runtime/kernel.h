/* What a file of kernels includes: the vendor's dialect (see vendor.h), and launching. */
#ifndef GPU_KERNEL_H
#define GPU_KERNEL_H

#include "dialect.h"
#include "runtime/queue.h"

/* A kernel's own failure is reported by a later wait. */
template <typename Arguments>
static gb_status gpu_launch(gpu_queue queue, void (*kernel)(Arguments), vendor_shape shape,
                            const Arguments &arguments, gb_error *error) {
    int result;
    GPU_CALL(result, queue, vendor_launch(queue.stream, kernel, shape, arguments));
    return gpu_check(result, "launch a kernel", error);
}

GPU_INLINE uint32_t gpu_lane() {
    return gpu_thread() % GPU_WAVE;
}

/* Within the block. */
GPU_INLINE uint32_t gpu_wave() {
    return gpu_thread() / GPU_WAVE;
}

#endif
