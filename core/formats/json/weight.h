/* json-c holds a value in some 80 bytes and an object in 800, so a document of tiny ones would take
 * hundreds of times its length. No library writes such a model, and it is refused. */
#ifndef GB_FORMATS_JSON_WEIGHT_H
#define GB_FORMATS_JSON_WEIGHT_H

#include "base/limits.h"
#include "gb_support.h"

/* What a list and an object count for, besides their being a value. */
enum { GB_LIST_WEIGHT = 1, GB_OBJECT_WEIGHT = 4 };

GB_MUST_USE static inline gb_status gb_weight_check(uint64_t weight, uint64_t bytes,
                                                    gb_error *error) {
    if (weight <= GB_ANY_VALUES + bytes / GB_BYTES_A_VALUE) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "it has more values than the limit of %d and one for every %d bytes",
                   GB_ANY_VALUES, GB_BYTES_A_VALUE);
}

#endif
