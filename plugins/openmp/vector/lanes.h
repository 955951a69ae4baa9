/* Vectors of 32-bit lanes, as wide as the instruction set's. The compiler's operators work on them;
 * this adds the few operations that have no operator. A comparison gives -1 where it holds. */
#ifndef GB_OPENMP_VECTOR_LANES_H
#define GB_OPENMP_VECTOR_LANES_H

#include "gb_support.h"

#if GB_VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { LANES = GB_VECTOR_BYTES / 4 };

typedef float floats __attribute__((vector_size(GB_VECTOR_BYTES), may_alias));
typedef int32_t ints __attribute__((vector_size(GB_VECTOR_BYTES), may_alias));
typedef uint32_t words __attribute__((vector_size(GB_VECTOR_BYTES), may_alias));

GB_INLINE floats floats_splat(float value) {
    return value - (floats){0};
}

/* Loads and stores need no alignment. */
GB_INLINE floats floats_load(const float *source) {
    floats vector;
    memcpy(&vector, source, sizeof vector);
    return vector;
}

GB_INLINE void floats_store(float *target, floats vector) {
    memcpy(target, &vector, sizeof vector);
}

/* Four floats, over and over. */
GB_INLINE floats floats_repeat(const float *four) {
#if GB_VECTOR_BYTES == 64
    return _mm512_broadcast_f32x4(_mm_loadu_ps(four));
#elif GB_VECTOR_BYTES == 32
    return _mm256_broadcast_ps((const __m128 *)four);
#else
    return floats_load(four);
#endif
}

/* LANES bytes, one to a lane. */
GB_INLINE ints ints_from_bytes(const uint8_t *source) {
#if GB_VECTOR_BYTES == 64
    return (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)source));
#elif GB_VECTOR_BYTES == 32
    return (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)source));
#else
    return (ints){source[0], source[1], source[2], source[3]};
#endif
}

/* a * b + c, rounded once where the hardware can, so not for results that must be identical. */
GB_INLINE floats floats_fma(floats a, floats b, floats c) {
#if GB_VECTOR_BYTES == 64
    return _mm512_fmadd_ps(a, b, c);
#elif GB_VECTOR_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return (floats)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
#else
    return a * b + c;
#endif
}

/* `negative` in the lanes where `signs` is, and `otherwise` in the rest. */
GB_INLINE floats floats_by_sign(ints signs, floats negative, floats otherwise) {
#if GB_VECTOR_BYTES == 32
    return _mm256_blendv_ps(otherwise, negative, (floats)signs);
#else
    const ints mask = signs >> 31;
    return (floats)((mask & (ints)negative) | (~mask & (ints)otherwise));
#endif
}

/* Bit `bit` of each lane, moved to its sign. */
GB_INLINE ints sign_from_bit(ints vector, int bit) {
    return (ints)((words)vector << (31 - bit));
}

/* table[indices] in each lane. AVX2's own gather is slower than this on AMD's processors, and on
 * those of Intel's that have been patched against Downfall. */
GB_INLINE floats floats_gather(const float *table, ints indices) {
#if GB_VECTOR_BYTES == 64
    return _mm512_i32gather_ps((__m512i)indices, table, 4);
#else
    const words at = (words)indices;
    return (floats) {
        table[at[0]], table[at[1]], table[at[2]], table[at[3]],
#if GB_VECTOR_BYTES == 32
            table[at[4]], table[at[5]], table[at[6]], table[at[7]]
#endif
    };
#endif
}

/* vector[indices % LANES] in each lane. */
GB_INLINE floats floats_permute(floats vector, ints indices) {
#if GB_VECTOR_BYTES == 64
    return _mm512_permutexvar_ps((__m512i)indices, vector);
#elif GB_VECTOR_BYTES == 32
    return _mm256_permutevar8x32_ps(vector, (__m256i)indices);
#elif defined(__aarch64__)
    return (floats)vqtbl1q_u8((uint8x16_t)vector,
                              (uint8x16_t)((indices & 3) * 0x04040404 + 0x03020100));
#else
    return floats_gather((const float *)&vector, indices & 3);
#endif
}

/* choices[indices % 4] in each lane, where `choices` is as from floats_repeat. */
GB_INLINE floats floats_choose(floats choices, ints indices) {
#if GB_VECTOR_BYTES == 64
    return _mm512_permutevar_ps(choices, (__m512i)indices);
#elif GB_VECTOR_BYTES == 32
    return _mm256_permutevar_ps(choices, (__m256i)indices);
#elif defined(__aarch64__)
    return floats_permute(choices, indices);
#else
    const ints odd = sign_from_bit(indices, 0);
    return floats_by_sign(sign_from_bit(indices, 1),
                          floats_by_sign(odd, floats_splat(choices[3]), floats_splat(choices[2])),
                          floats_by_sign(odd, floats_splat(choices[1]), floats_splat(choices[0])));
#endif
}

/* As floats_gather, for indices below 2^bits. While the table is a few vectors long, permutes and
 * blends are faster. It must hold at least one vector, and `bits` should be a constant. */
GB_INLINE floats floats_lookup(const float *table, int bits, ints indices) {
    enum { LANE_BITS = LANES == 16 ? 4 : LANES == 8 ? 3 : 2, MOST_PARTS = 16 };
    const int most_bits = LANES == 16 ? 8 : LANES == 8 ? 5 : 0;
    if (bits == 0) return floats_splat(table[0]);
    if (bits > most_bits) return floats_gather(table, indices);
    if (bits <= LANE_BITS) return floats_permute(floats_load(table), indices);

    floats parts[MOST_PARTS / 2];
    int count = 1 << (bits - LANE_BITS - 1);
#pragma GCC unroll 8
    for (int part = 0; part < count; part++) {
        const floats low = floats_load(table + 2 * part * LANES);
        const floats high = floats_load(table + (2 * part + 1) * LANES);
#if GB_VECTOR_BYTES == 64
        parts[part] = _mm512_permutex2var_ps(low, (__m512i)indices, high);
#else
        parts[part] = floats_by_sign(sign_from_bit(indices, LANE_BITS),
                                     floats_permute(high, indices), floats_permute(low, indices));
#endif
    }
#pragma GCC unroll 3
    for (int bit = LANE_BITS + 1; bit < bits; bit++) {
        count /= 2;
#pragma GCC unroll 4
        for (int part = 0; part < count; part++)
            parts[part] =
                floats_by_sign(sign_from_bit(indices, bit), parts[2 * part + 1], parts[2 * part]);
    }
    return parts[0];
}

#endif
