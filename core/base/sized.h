/* Taking in a caller's sized struct, which may be of another version. */
#ifndef GB_BASE_SIZED_H
#define GB_BASE_SIZED_H

#include "gb_support.h"

/* Copies `given` over `own`, whose size is set and whose other fields are zero. NULL leaves it so.
 */
GB_MUST_USE static inline gb_status gb_sized_accept(void *own, const void *given, const char *type,
                                                    gb_error *error) {
    if (!given) return GB_OK;
    const size_t size = *(const size_t *)given;
    if (size <= sizeof size)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s.size must be set to sizeof(%s)", type, type);
    gb_sized_copy(own, given);
    return GB_OK;
}

#endif
