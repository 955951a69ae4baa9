/* CUDA's spelling of the kernel language that gpu/vendor.h describes. */
#ifndef GPU_DIALECT_H
#define GPU_DIALECT_H

#include "launch.h"

#if __CUDA_ARCH__ == 750
#define CUDA_PROCESSOR_THREADS 1024
#else
#define CUDA_PROCESSOR_THREADS 1536 /* Every other generation holds at least this many. */
#endif

#define GPU_KERNEL(threads) static __global__ __launch_bounds__(threads)
#define GPU_KERNEL_AT(threads, blocks)                                                             \
    static __global__ __launch_bounds__(threads, GB_MIN(blocks, CUDA_PROCESSOR_THREADS / (threads)))
#define GPU_INLINE static __device__ __forceinline__
#define GPU_UNROLL _Pragma("unroll")
#define GPU_WAVE 32U

template <typename Arguments>
static int vendor_launch(vendor_stream *stream, void (*kernel)(Arguments), vendor_shape shape,
                         const Arguments &arguments) {
    return cuda_launch(stream, (const void *)kernel, shape, &arguments);
}

GPU_INLINE uint32_t gpu_thread() {
    return threadIdx.x;
}

GPU_INLINE uint32_t gpu_threads() {
    return blockDim.x;
}

GPU_INLINE uint32_t gpu_block() {
    return blockIdx.x;
}

GPU_INLINE uint32_t gpu_blocks() {
    return gridDim.x;
}

GPU_INLINE void *gpu_shared() {
    extern __shared__ uint4 shared_memory[];
    return shared_memory;
}

/* Also lets the next kernel take its place on the device, where it waits in turn. */
GPU_INLINE void gpu_await() {
#if __CUDA_ARCH__ >= 10 * CUDA_EAGER_ARCHITECTURE
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

GPU_INLINE void gpu_barrier() {
    __syncthreads();
}

GPU_INLINE void gpu_fence() {
    __threadfence();
}

template <typename Value> GPU_INLINE Value gpu_shuffle(Value value, uint32_t lane) {
    uint32_t words[sizeof value / sizeof(uint32_t)];
    static_assert(sizeof words == sizeof value);
    memcpy(words, &value, sizeof value);
    GPU_UNROLL
    for (uint32_t &word : words)
        word = __shfl_sync(~0U, word, (int)lane);
    memcpy(&value, words, sizeof value);
    return value;
}

GPU_INLINE uint64_t gpu_ballot(bool vote) {
    return __ballot_sync(~0U, vote);
}

GPU_INLINE uint32_t gpu_count_lanes(uint64_t ballot) {
    return __popc((uint32_t)ballot);
}

GPU_INLINE uint32_t gpu_byte(uint32_t word, uint32_t index) {
    uint32_t byte;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(0x4440 + index));
    return byte;
}

GPU_INLINE uint32_t gpu_atomic_add(uint32_t *target, uint32_t value) {
    return atomicAdd(target, value);
}

GPU_INLINE uint64_t gpu_atomic_add(uint64_t *target, uint64_t value) {
    return atomicAdd((unsigned long long *)target, value);
}

#endif
