/* Random numbers without state: each is a hash of what it is for, so it does not matter which
 * thread or worker asks, or when. */
#ifndef GB_RANDOM_H
#define GB_RANDOM_H

#include "gb_support.h"

/* The 64 random bits at `counter` in the stream `key`, which may in turn serve as a key. This is
 * the SplitMix64 generator of Steele, Lea and Flood. */
GB_INLINE uint64_t gb_random(uint64_t key, uint64_t counter) {
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Uniform from zero up to but not including one. */
GB_INLINE double gb_random_unit(uint64_t key, uint64_t counter) {
    return (double)(int64_t)(gb_random(key, counter) >> 11) * 0x1p-53;
}

#endif
