/* A vector with one bit for each row of a block. Row r is bit r / GB_VECTOR_BYTES of byte
 * r % GB_VECTOR_BYTES, so that converting to and from a byte per row moves nothing across lanes. */
#ifndef GB_OPENMP_VECTOR_BITMAP_H
#define GB_OPENMP_VECTOR_BITMAP_H

#include "vector/lanes.h"

enum { BLOCK_ROWS = 8 * GB_VECTOR_BYTES };

typedef words bitmap;

GB_INLINE void bitmap_set(bitmap *map, uint32_t row) {
    ((uint8_t *)map)[row % GB_VECTOR_BYTES] |= 1 << row / GB_VECTOR_BYTES;
}

/* Turns a byte for each row of a block into a bitmap for each bit of those bytes, or back. Each
 * stage exchanges one bit of a vector's index with one bit of the position within a byte. */
GB_INLINE void bitmaps_transpose(bitmap maps[8]) {
#pragma GCC unroll 3
    for (int distance = 1; distance < 8; distance *= 2) {
        const uint32_t mask = distance == 1 ? 0x55555555 : distance == 2 ? 0x33333333 : 0x0f0f0f0f;
#pragma GCC unroll 8
        for (int low = 0; low < 8; low++) {
            if (low & distance) continue;
            const bitmap change = (maps[low] >> distance ^ maps[low + distance]) & mask;
            maps[low + distance] ^= change;
            maps[low] ^= change << distance;
        }
    }
}

#endif
