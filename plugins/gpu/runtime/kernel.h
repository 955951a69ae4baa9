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

/* At least one. */
static inline uint32_t gpu_blocks_for(uint64_t items, uint32_t block_items) {
    return (uint32_t)GB_MAX(GB_DIVIDE_UP(items, block_items), 1);
}

GPU_INLINE uint32_t gpu_lane() {
    return gpu_thread() % GPU_WAVE;
}

/* Within the block. */
GPU_INLINE uint32_t gpu_wave() {
    return gpu_thread() / GPU_WAVE;
}

GPU_INLINE uint32_t gpu_lowest_lane(uint64_t ballot) {
    return gpu_count_lanes(~ballot & (ballot - 1));
}

/* A struct of two 32-bit fields moves in one access only if the compiler knows that it is aligned
 * to eight bytes, as it is in any array on the device. */
template <typename Pair> GPU_INLINE Pair gpu_load_pair(const Pair *source) {
    const uint64_t bits = *(const uint64_t *)source;
    Pair pair;
    static_assert(sizeof pair == sizeof bits);
    __builtin_memcpy(&pair, &bits, sizeof pair);
    return pair;
}

template <typename Pair> GPU_INLINE void gpu_store_pair(Pair *target, Pair pair) {
    uint64_t bits;
    __builtin_memcpy(&bits, &pair, sizeof bits);
    *(uint64_t *)target = bits;
}

#endif
