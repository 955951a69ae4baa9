/* More things for gpu_block_prefix to add up. */
#ifndef GPU_SUMS_H
#define GPU_SUMS_H

#include "train/together.h"

/* The shared memory that it uses for any of them, from the start of the block's. */
constexpr uint32_t GPU_SUM_BYTES = GPU_MOST_WAVES * sizeof(uint64_t);

struct gpu_count {
    uint32_t value;
};

struct gpu_greatest {
    uint64_t value;
};

struct gpu_bits {
    uint64_t value;
};

GPU_INLINE gpu_count gpu_add(gpu_count a, gpu_count b) {
    return {a.value + b.value};
}

GPU_INLINE gpu_greatest gpu_add(gpu_greatest a, gpu_greatest b) {
    return {GB_MAX(a.value, b.value)};
}

GPU_INLINE gpu_bits gpu_add(gpu_bits a, gpu_bits b) {
    return {a.value | b.value};
}

template <typename Value> GPU_INLINE Value gpu_block_total(Value value) {
    Value total = {};
    gpu_block_prefix(value, &total);
    return total;
}

#endif
