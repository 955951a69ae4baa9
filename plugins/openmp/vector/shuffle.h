/* Reordering sixteen bytes by a table. */
#ifndef GB_OPENMP_VECTOR_SHUFFLE_H
#define GB_OPENMP_VECTOR_SHUFFLE_H

#include <stdint.h>

typedef uint8_t byte_vector __attribute__((vector_size(16)));

/* HAS_SHUFFLE is whether this is a single instruction, and so worth using. */
#if defined(__SSSE3__)

#include <tmmintrin.h>
#define HAS_SHUFFLE 1

static inline byte_vector shuffle_bytes(byte_vector bytes, byte_vector sources) {
    return (byte_vector)_mm_shuffle_epi8((__m128i)bytes, (__m128i)sources);
}

#elif defined(__aarch64__)

#include <arm_neon.h>
#define HAS_SHUFFLE 1

static inline byte_vector shuffle_bytes(byte_vector bytes, byte_vector sources) {
    return (byte_vector)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)sources);
}

#else

#define HAS_SHUFFLE 0

static inline byte_vector shuffle_bytes(byte_vector bytes, byte_vector sources) {
    byte_vector shuffled = {0};
    for (int i = 0; i < 16; i++)
        shuffled[i] = bytes[sources[i]];
    return shuffled;
}

#endif

/* A bit for each of the first eight bytes, which are all ones or all zeros. */
static inline uint8_t first_signs(byte_vector bytes) {
#if defined(__SSSE3__)
    return (uint8_t)_mm_movemask_epi8((__m128i)bytes);
#else
    uint64_t flags;
    __builtin_memcpy(&flags, &bytes, sizeof flags);
    return (uint8_t)((flags & 0x0101010101010101) * 0x0102040810204080 >> 56);
#endif
}

#endif
