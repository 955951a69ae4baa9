/* Taking in a caller's sized struct, which may be of another version. */
#ifndef GB_BASE_SIZED_H
#define GB_BASE_SIZED_H

#include "gb_support.h"

/* No version of any struct is larger, so a size that was never set is seldom believed. */
enum { GB_MOST_STRUCT_BYTES = 4096 };

/* A field that is newer than this library must be at its default, or it would be ignored. */
static inline gb_status gb_sized_check(const void *given, size_t known, const char *type,
                                       gb_error *error) {
    const size_t size = *(const size_t *)given;
    if (size <= sizeof size || size > GB_MOST_STRUCT_BYTES || size % sizeof size != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s.size must be set to sizeof(%s)", type, type);
    for (size_t byte = known; byte < size; byte++)
        if (((const char *)given)[byte] != 0)
            return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                           "a field of %s is set that needs a newer libgb", type);
    return GB_OK;
}

/* Copies `given`, unless it is NULL, over `own`, which is zeros but for its size. */
GB_MUST_USE static inline gb_status gb_sized_accept(void *own, const void *given, const char *type,
                                                    gb_error *error) {
    if (!given) return GB_OK;
    const size_t known = *(const size_t *)own;
    if (*(const size_t *)given != known) GB_TRY(gb_sized_check(given, known, type, error));
    gb_sized_copy(own, given);
    return GB_OK;
}

#endif
