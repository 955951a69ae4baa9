// The kernel language of gpu/vendor.h, on the CPU. See block.h for how it runs and what it catches.
#ifndef GPU_DIALECT_H
#define GPU_DIALECT_H

#include "block.h"

#define GPU_KERNEL(threads) static
#define GPU_KERNEL_AT(threads, blocks) static
#define GPU_INLINE static inline
#define GPU_UNROLL
#define GPU_WAVE EMULATOR_WAVE

template <typename Arguments>
static int vendor_launch(vendor_stream *, void (*kernel)(Arguments), vendor_shape shape,
                         const Arguments &arguments) {
    return emulator::launch(shape, GPU_WAVE, [&] { kernel(arguments); });
}

GPU_INLINE uint32_t gpu_thread() {
    return emulator::here.thread;
}

GPU_INLINE uint32_t gpu_threads() {
    return emulator::here.shape.threads;
}

GPU_INLINE uint32_t gpu_block() {
    return emulator::here.block;
}

GPU_INLINE uint32_t gpu_blocks() {
    return emulator::here.shape.blocks;
}

GPU_INLINE void *gpu_shared() {
    return emulator::here.shared;
}

GPU_INLINE void gpu_await() {
    emulator::here.awaits++;
}

GPU_INLINE void gpu_barrier(emulator::Site site = {__builtin_FILE(), __builtin_LINE()}) {
    emulator::barrier(site);
}

GPU_INLINE void gpu_fence() {}

template <typename Value>
GPU_INLINE Value gpu_shuffle(Value value, uint32_t lane,
                             emulator::Site site = {__builtin_FILE(), __builtin_LINE()}) {
    static_assert(sizeof value % sizeof(uint32_t) == 0 && sizeof value <= sizeof(emulator::Parcel));
    memcpy(emulator::outbox(), &value, sizeof value);
    memcpy(&value, emulator::exchange(site) + lane % GPU_WAVE, sizeof value);
    return value;
}

GPU_INLINE uint64_t gpu_ballot(bool vote,
                               emulator::Site site = {__builtin_FILE(), __builtin_LINE()}) {
    emulator::outbox()->bytes[0] = vote;
    const emulator::Parcel *const votes = emulator::exchange(site);
    uint64_t bits = 0;
    for (uint32_t lane = 0; lane < GPU_WAVE; lane++)
        bits |= uint64_t{votes[lane].bytes[0]} << lane;
    return bits;
}

GPU_INLINE uint32_t gpu_count_lanes(uint64_t ballot) {
    return __builtin_popcountll(ballot);
}

GPU_INLINE uint32_t gpu_byte(uint32_t word, uint32_t index) {
    return word >> 8 * index & 255;
}

GPU_INLINE uint32_t gpu_atomic_add(uint32_t *target, uint32_t value) {
    return (*target += value) - value;
}

GPU_INLINE uint64_t gpu_atomic_add(uint64_t *target, uint64_t value) {
    return (*target += value) - value;
}

#endif
