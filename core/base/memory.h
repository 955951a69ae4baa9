/* All of the library's host memory, its plugins' included, comes from here. */
#ifndef GB_BASE_MEMORY_H
#define GB_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* As gb_host.allocate. */
void *gb_allocate(size_t count, size_t item_size);
void *gb_allocate_uncleared(size_t count, size_t item_size);
void gb_release(void *memory);

/* Makes the array at `*items`, which has room for `*capacity`, hold at least `needed`. Returns
 * false, with the array unchanged, if memory ran out. */
bool gb_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* NULL if memory ran out. */
void *gb_duplicate(const void *items, size_t count, size_t item_size);
char *gb_duplicate_text(const char *text);

#endif
