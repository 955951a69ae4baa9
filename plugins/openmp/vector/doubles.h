/* Adding float32 lanes to float64 sums. */
#ifndef GB_OPENMP_VECTOR_DOUBLES_H
#define GB_OPENMP_VECTOR_DOUBLES_H

#include "vector/lanes.h"

/* sums[lane] += terms[lane]. `sums` is aligned as a vector is. */
GB_INLINE void doubles_add(double *sums, floats terms) {
#if GB_VECTOR_BYTES == 64
    __m512d *const halves = (__m512d *)sums;
    halves[0] += _mm512_cvtps_pd(_mm512_castps512_ps256(terms));
    halves[1] += _mm512_cvtps_pd(_mm512_extractf32x8_ps(terms, 1));
#elif GB_VECTOR_BYTES == 32
    __m256d *const halves = (__m256d *)sums;
    halves[0] += _mm256_cvtps_pd(_mm256_castps256_ps128(terms));
    halves[1] += _mm256_cvtps_pd(_mm256_extractf128_ps(terms, 1));
#else
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] += terms[lane];
#endif
}

#endif
