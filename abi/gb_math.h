/* Elementary functions that give the same bits everywhere, which no C library promises. They use
 * only IEEE 754's basic operations and have no branches, so loops over them vectorise. */
#ifndef GB_MATH_H
#define GB_MATH_H

#include "gb_support.h"

#include <float.h>
#include <math.h>

#define GB_LOG_TWO 0.69314718055994531
#define GB_LOG_ROOT_TWO_PI 0.91893853320467274

GB_INLINE uint32_t gb_float_bits(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

GB_INLINE float gb_bits_float(uint32_t bits) {
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

GB_INLINE uint64_t gb_double_bits(double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

GB_INLINE double gb_bits_double(uint64_t bits) {
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* NaN becomes `high`. */
GB_INLINE double gb_clamp(double value, double low, double high) {
    const double capped = GB_MIN(value, high);
    return GB_MAX(capped, low);
}

/* Correctly rounded, as IEEE 754 demands. Kernels for HIP have no C library to take it from. */
GB_INLINE double gb_sqrt(double x) {
#if defined(__HIP__)
    return __builtin_sqrt(x);
#else
    return sqrt(x);
#endif
}

/* e^x to within a few units in the last place, with x held between -708 and 708.
 *
 * x = k ln 2 + r with k whole and |r| <= ln 2 / 2, so e^x = 2^k e^r. Adding 1.5 * 2^52 rounds to k
 * and leaves it in the low bits. The first part of ln 2 ends in zeros, so its product is exact. The
 * Taylor series of e^r is summed in pairs, whose chains are short enough to overlap. */
GB_INLINE double gb_exp(double x) {
    const double held = gb_clamp(x, -708, 708);
    const double shifted = held * 0x1.71547652b82fep0 + 0x1.8p52;
    const double k = shifted - 0x1.8p52;
    const double r = (held - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
    const double r2 = r * r, r4 = r2 * r2;
    const double from_2 = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const double from_6 = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const double from_10 = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    const double series = 1 + (r + r2 * (from_2 + r4 * (from_6 + r4 * from_10)));
    return series * gb_bits_double((gb_double_bits(shifted) + 1023) << 52);
}

/* The natural logarithm of a positive normal number, to within a few units in the last place.
 *
 * x = 2^k m with m between the square roots of 1/2 and 2, and ln m = 2 atanh((m - 1) / (m + 1)). */
GB_INLINE double gb_log(double x) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd;
    const uint64_t moved = gb_double_bits(x) + (gb_double_bits(1) - root_half);
    const double k = (int32_t)(moved >> 52) - 1023;
    const double m = gb_bits_double((moved & 0xfffffffffffff) + root_half);
    const double s = (m - 1) / (m + 1), s2 = s * s;
    double series = 0;
    for (int power = 21; power >= 1; power -= 2)
        series = series * s2 + 2.0 / power;
    return k * 0x1.62e42feep-1 + (s * series + k * 0x1.a39ef35793c76p-33);
}

/* ln(1 + x) for x above -1. The second term restores what rounding the sum lost. */
GB_INLINE double gb_log1p(double x) {
    const double sum = 1 + x;
    return gb_log(sum) + (x - (sum - 1)) / sum;
}

/* ln(1 + e^x) */
GB_INLINE double gb_softplus(double x) {
    return GB_MAX(x, 0) + gb_log1p(gb_exp(-fabs(x)));
}

/* ln Gamma(x) for x from 1 to 1e37: Stirling's series at x + 8, where it has converged. */
GB_INLINE double gb_log_gamma(double x) {
    const double product = x * (x + 1) * (x + 2) * (x + 3) * (x + 4) * (x + 5) * (x + 6) * (x + 7);
    const double y = x + 8, r = 1 / y, r2 = r * r;
    const double rest = 1.0 / 1260 - r2 * (1.0 / 1680 - r2 * (1.0 / 1188));
    const double series = r * (1.0 / 12 - r2 * (1.0 / 360 - r2 * rest));
    return (y - 0.5) * gb_log(y) - y + GB_LOG_ROOT_TWO_PI + series - gb_log(product);
}

/* The standard normal's upper tail over its density, for z >= 0, to about 2e-15. Times z + 5 it is
 * nearly a low polynomial in (z - 5) / (z + 5); this one meets it at 22 Chebyshev points. */
GB_INLINE double gb_mills_ratio(double z) {
    const double coefficients[] = {
        1.3515990755087689e-09,  1.2401133980442928e-08, -1.3040741682711155e-08,
        -1.4317350442869585e-07, 9.08409363196798e-08,   1.0518405364537404e-06,
        -8.312058543802341e-07,  -6.911540871716396e-06, 9.972185047784481e-06,
        4.1797125108612746e-05,  -0.0001247347706242904, -0.00014882715858108018,
        0.001365858972460602,    -0.001999963221976319,  -0.00750328279751953,
        0.052125502566804774,    -0.17325473408858127,   0.41364471572283257,
        -0.785911075546513,      1.241547061574112,      -1.6678665951889602,
        1.9280810471531566};
    const double t = (z - 5) / (z + 5);
    double odd = 0, even = 0; /* Two chains, in a loop short enough to be unrolled. */
    for (size_t i = 0; i < GB_COUNT_OF(coefficients); i += 2) {
        odd = odd * (t * t) + coefficients[i];
        even = even * (t * t) + coefficients[i + 1];
    }
    return (odd * t + even) / (z + 5);
}

GB_INLINE double gb_sigmoid(double x) {
    return 1 / (1 + gb_exp(-x));
}

#endif
