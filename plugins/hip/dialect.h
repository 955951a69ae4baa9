/* HIP's spelling of the kernel language that gpu/vendor.h describes.
 *
 * It is written in Clang's builtins, which are what ROCm's headers and device libraries come down
 * to. So the build needs neither, and no compiler has to be matched with a release of them. */
#ifndef GPU_DIALECT_H
#define GPU_DIALECT_H

#include "kernels.h"

#define GPU_KERNEL(threads) static __attribute__((global, amdgpu_flat_work_group_size(1, threads)))
#define GPU_KERNEL_AT(threads, blocks) GPU_KERNEL(threads)
#define GPU_INLINE static inline __attribute__((device, always_inline))
#define GPU_UNROLL _Pragma("unroll")

#if defined(__GFX9__) || !defined(__HIP_DEVICE_COMPILE__)
#define GPU_WAVE 64U
#elif defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define GPU_WAVE 32U
#else
#error "The width of this architecture's waves is not known"
#endif

/* Clang gives each kernel a stub on the host, for the <<< >>> syntax, and needs these for it. */
struct dim3 {
    uint32_t x, y, z;
};
extern "C" int hipLaunchKernel(const void *kernel, dim3 blocks, dim3 threads, void **arguments,
                               size_t shared_bytes, vendor_stream *stream);

template <typename Arguments>
static int vendor_launch(vendor_stream *stream, void (*kernel)(Arguments), vendor_shape shape,
                         const Arguments &arguments) {
    return hip_launch(stream, (const void *)kernel, shape, &arguments);
}

/* ---- Arithmetic, with the part of the C library that kernels use ----------------------------- */

GPU_INLINE double fabs(double value) {
    return __builtin_fabs(value);
}

GPU_INLINE float fabsf(float value) {
    return __builtin_fabsf(value);
}

GPU_INLINE double ceil(double value) {
    return __builtin_ceil(value);
}

GPU_INLINE double copysign(double magnitude, double sign) {
    return __builtin_copysign(magnitude, sign);
}

GPU_INLINE float copysignf(float magnitude, float sign) {
    return __builtin_copysignf(magnitude, sign);
}

GPU_INLINE float fmaf(float a, float b, float c) {
    return __builtin_fmaf(a, b, c);
}

GPU_INLINE uint32_t gpu_byte(uint32_t word, uint32_t index) {
    return word >> 8 * index & 255;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

GPU_INLINE uint32_t gpu_thread() {
    return __builtin_amdgcn_workitem_id_x();
}

GPU_INLINE uint32_t gpu_threads() {
    return __builtin_amdgcn_workgroup_size_x();
}

GPU_INLINE uint32_t gpu_block() {
    return __builtin_amdgcn_workgroup_id_x();
}

/* The hardware's grid is counted in threads. */
GPU_INLINE uint32_t gpu_blocks() {
    return __builtin_amdgcn_grid_size_x() / gpu_threads();
}

GPU_INLINE void *gpu_shared() {
    extern __attribute__((shared, aligned(16))) unsigned char shared_memory[];
    return shared_memory;
}

/* No launch is eager. */
GPU_INLINE void gpu_await() {}

/* The instruction alone orders no memory. */
GPU_INLINE void gpu_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

GPU_INLINE void gpu_fence() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

GPU_INLINE uint32_t gpu_atomic_add(uint32_t *target, uint32_t value) {
    return __hip_atomic_fetch_add(target, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

GPU_INLINE uint64_t gpu_atomic_add(uint64_t *target, uint64_t value) {
    return __hip_atomic_fetch_add(target, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* ---- Waves ---------------------------------------------------------------------------------- */

/* The instruction addresses lanes in bytes, four to a lane. */
template <typename Value> GPU_INLINE Value gpu_shuffle(Value value, uint32_t lane) {
    int32_t words[sizeof value / sizeof(int32_t)];
    static_assert(sizeof words == sizeof value);
    __builtin_memcpy(words, &value, sizeof value);
    GPU_UNROLL
    for (int32_t &word : words)
        word = __builtin_amdgcn_ds_bpermute((int32_t)(lane % GPU_WAVE * 4), word);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

/* A comparison gives a bit for each lane. LLVM numbers its predicates. */
GPU_INLINE uint64_t gpu_ballot(bool vote) {
    constexpr int NOT_EQUAL = 33;
    return __builtin_amdgcn_uicmp(vote, 0, NOT_EQUAL);
}

GPU_INLINE uint32_t gpu_count_lanes(uint64_t ballot) {
    return __builtin_popcountll(ballot);
}

#endif
