/* The names of features and classes, and the user's attributes. They are held packed: each list is
 * its strings one after another with their terminators, as in a model file. */
#ifndef GB_DATA_NAMES_H
#define GB_DATA_NAMES_H

#include "gb.h"

typedef enum gb_name_list {
    GB_NAMES_FEATURES,
    GB_NAMES_CLASSES,
    GB_NAMES_ATTRIBUTES, /* A key, then its value. */
    GB_NAME_LISTS,
} gb_name_list;

typedef struct gb_span {
    const void *data;
    size_t bytes;
} gb_span;

/* All zeros is empty, and safe to clear. */
typedef struct gb_name_store {
    gb_names names;
    gb_span packed[GB_NAME_LISTS];
    const char **strings;
    gb_attribute *attributes;
} gb_name_store;

/* Each of these fills an empty store with a checked copy, or fails and leaves it to be cleared.
 * `names` may be NULL. */
GB_MUST_USE gb_status gb_names_copy(gb_name_store *store, const gb_names *names, uint32_t features,
                                    gb_error *error);
GB_MUST_USE gb_status gb_names_unpack(gb_name_store *store, const gb_span packed[GB_NAME_LISTS],
                                      uint32_t features, gb_error *error);

void gb_names_clear(gb_name_store *store);

#endif
