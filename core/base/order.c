#include "base/order.h"

#include "base/memory.h"

static void sort_in_place(uint64_t *keys, uint64_t *spare, uint32_t count, int bits) {
    if (gb_sort_above(keys, spare, count, bits) != keys) memcpy(keys, spare, count * sizeof *keys);
}

/* gb_sort moves keys alone, so each carries its position in its low bits. Any run that then looks
 * equal is sorted again, by the bits that the positions displaced. */
static void sort_positions(const uint64_t *keys, const uint32_t *rows, uint32_t count, int bits,
                           uint64_t *packed, uint64_t *spare) {
    const uint64_t low = ((uint64_t)1 << bits) - 1;
    for (uint32_t i = 0; i < count; i++)
        packed[i] = (keys[rows[i]] & ~low) | i;
    sort_in_place(packed, spare, count, bits);

    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (packed[end] ^ packed[first]) <= low)
            end++;
        if (end - first == 1) continue;
        bool rising = true;
        for (uint32_t i = first; i < end; i++) {
            packed[i] = (keys[rows[packed[i] & low]] & low) << bits | (packed[i] & low);
            rising &= i == first || packed[i] > packed[i - 1];
        }
        if (!rising) sort_in_place(packed + first, spare, end - first, bits);
    }
    for (uint32_t i = 0; i < count; i++)
        packed[i] = rows[packed[i] & low];
}

gb_status gb_order_by(const uint64_t *keys, uint32_t *rows, uint32_t count, gb_error *error) {
    if (count < 2) return GB_OK;
    uint64_t *const packed = gb_allocate(count, 2 * sizeof *packed);
    if (!packed) return GB_OUT_OF_MEMORY(error);
    sort_positions(keys, rows, count, 32 - __builtin_clz(count - 1), packed, packed + count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (uint32_t)packed[i];
    gb_release(packed);
    return GB_OK;
}

gb_status gb_order_all(const uint64_t *keys, uint32_t count, uint32_t **rows, gb_error *error) {
    *rows = gb_allocate(count, sizeof **rows);
    if (!*rows) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < count; row++)
        (*rows)[row] = row;
    return gb_order_by(keys, *rows, count, error);
}
