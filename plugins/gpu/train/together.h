/* What the threads of a wave or a block work out together. All of them must make each call. */
#ifndef GPU_TOGETHER_H
#define GPU_TOGETHER_H

#include "runtime/kernel.h"
#include "train/tree.h"

constexpr uint32_t GPU_MOST_WAVES = GPU_MOST_THREADS / GPU_LEAST_WAVE;

struct gpu_tally {
    uint32_t nodes, rows; /* Or bunches of them. */
};

GPU_INLINE gpu_tally gpu_add(gpu_tally a, gpu_tally b) {
    return {a.nodes + b.nodes, a.rows + b.rows};
}

GPU_INLINE gb_sum gpu_add(gb_sum a, gb_sum b) {
    return gb_sum_add(a, b);
}

GPU_INLINE gpu_real_sum gpu_add(gpu_real_sum a, gpu_real_sum b) {
    return {a.gradient + b.gradient, a.hessian + b.hessian};
}

/* The sum over this lane and every `stride`th one below it. */
template <typename Value> GPU_INLINE Value gpu_wave_prefix(Value value, uint32_t stride) {
    GPU_UNROLL
    for (uint32_t distance = stride; distance < GPU_WAVE; distance *= 2) {
        const Value below = gpu_shuffle(value, (gpu_lane() - distance) % GPU_WAVE);
        if (gpu_lane() >= distance) value = gpu_add(value, below);
    }
    return value;
}

/* Returns `*total` plus the values of the threads before this one, and adds all to `*total`. */
template <typename Value> GPU_INLINE Value gpu_block_prefix(Value value, Value *total) {
    Value *const of_waves = (Value *)gpu_shared();
    const uint32_t lane = gpu_lane(), waves = gpu_threads() / GPU_WAVE;
    const Value through_lane = gpu_wave_prefix(value, 1);
    const Value through_previous = gpu_shuffle(through_lane, (lane - 1) % GPU_WAVE);
    gpu_barrier();
    if (lane == GPU_WAVE - 1) of_waves[gpu_wave()] = through_lane;
    gpu_barrier();

    const Value through_wave = gpu_wave_prefix(lane < waves ? of_waves[lane] : Value{}, 1);
    const Value earlier_waves = gpu_shuffle(through_wave, (gpu_wave() - 1) % GPU_WAVE);
    Value before = gpu_wave() > 0 ? gpu_add(*total, earlier_waves) : *total;
    if (lane > 0) before = gpu_add(before, through_previous);
    *total = gpu_add(*total, gpu_shuffle(through_wave, GPU_WAVE - 1));
    return before;
}

/* The first of the lanes' splits by gb_split_precedes. Only those of the top score travel. */
GPU_INLINE gb_split gpu_wave_best(const gb_split &split) {
    double top = split.score;
    GPU_UNROLL
    for (uint32_t distance = 1; distance < GPU_WAVE; distance *= 2) {
        const double other = gpu_shuffle(top, gpu_lane() ^ distance);
        top = GB_MAX(other, top);
    }
    gb_split best = gb_split_none();
    for (uint64_t tied = gpu_ballot(split.score == top && top > GB_NO_SCORE); tied;
         tied &= tied - 1) {
        const gb_split other = gpu_shuffle(split, gpu_lowest_lane(tied));
        if (gb_split_precedes(&other, &best)) best = other;
    }
    return best;
}

/* Ends a kernel's parallel part. It is true in the last block to get here, which then sees what all
 * the others wrote: a cheaper way to add a serial part than another launch. */
GPU_INLINE bool gpu_is_last_block(gpu_state *state) {
    gpu_barrier();
    if (gpu_blocks() == 1) return true;
    uint32_t *const rank = (uint32_t *)gpu_shared();
    if (gpu_thread() == 0) {
        gpu_fence();
        *rank = gpu_atomic_add(&state->finished_blocks, 1) + 1;
        if (*rank == gpu_blocks()) {
            state->finished_blocks = 0;
            gpu_fence();
        }
    }
    gpu_barrier();
    return *rank == gpu_blocks();
}

#endif
