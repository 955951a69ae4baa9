#include "base/memory.h"

#include "gb_support.h"

#include <stdlib.h>
#include <sys/mman.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) (void)0
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Blocks come from calloc, which hands out fresh pages without touching them, so that the threads
 * that use a large block also share the cost of faulting it in. The address that calloc gave is
 * kept just before the aligned one. AddressSanitizer is told of the slack after the end. */
static void *allocate(size_t count, size_t item_size, bool clears) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;

    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    char *const block = clears ? calloc(bytes + alignment, 1) : malloc(bytes + alignment);
    if (!block) return NULL;
    char *const memory = block + (alignment - (uintptr_t)block % alignment);
    memcpy(memory - sizeof block, &block, sizeof block);
    ASAN_POISON_MEMORY_REGION(memory + bytes, (size_t)(block + alignment - memory));
    if (alignment == HUGE_PAGE) (void)madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *gb_allocate(size_t count, size_t item_size) {
    return allocate(count, item_size, true);
}

void *gb_allocate_uncleared(size_t count, size_t item_size) {
    return allocate(count, item_size, false);
}

void gb_release(void *memory) {
    if (memory) free(((void **)memory)[-1]);
}

bool gb_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return true;
    const size_t larger = GB_MAX(needed, 2 * *capacity);
    void *const moved = gb_allocate(larger, item_size);
    if (!moved) return false;

    void *old;
    memcpy(&old, items, sizeof old);
    if (old) memcpy(moved, old, *capacity * item_size);
    gb_release(old);
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return true;
}

void *gb_duplicate(const void *items, size_t count, size_t item_size) {
    void *const copy = gb_allocate(count, item_size);
    if (copy && count > 0) memcpy(copy, items, count * item_size);
    return copy;
}

char *gb_duplicate_text(const char *text) {
    return gb_duplicate(text, strlen(text) + 1, 1);
}
