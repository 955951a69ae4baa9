/* A checked copy of a gb_names, in the packed form that a model file has too. */
#ifndef GB_DATA_NAMES_H
#define GB_DATA_NAMES_H

#include "base/string_list.h"
#include "gb.h"

typedef enum gb_name_list {
    GB_NAMES_FEATURES,
    GB_NAMES_CLASSES,
    GB_NAMES_ATTRIBUTES, /* A key, then its value. */
    GB_NAMES_LEVELS,     /* Those of each feature that names them, in turn. */
    GB_NAME_LISTS,
} gb_name_list;

typedef struct gb_level_count {
    uint32_t count, named;
} gb_level_count;

/* All zeros is empty, and safe to clear. */
typedef struct gb_name_store {
    gb_names names;
    gb_strings lists[GB_NAME_LISTS];
    gb_level_count *level_counts; /* One per feature, or NULL if all are numeric. */
    gb_attribute *attributes;
    gb_levels *levels;
} gb_name_store;

/* Each of these fills an empty store, or fails and leaves it to be cleared. `names` may be NULL. */
GB_MUST_USE gb_status gb_names_copy(gb_name_store *store, const gb_names *names, uint32_t features,
                                    gb_error *error);
GB_MUST_USE gb_status gb_names_unpack(gb_name_store *store, const gb_span lists[GB_NAME_LISTS],
                                      gb_span level_counts, uint32_t features, gb_error *error);

/* What two stores both have but do not agree on, in words, or NULL. Attributes do not count. */
const char *gb_names_difference(const gb_name_store *a, const gb_name_store *b, uint32_t features);

/* A hash of all that a model would hold of them. */
uint64_t gb_names_digest(const gb_name_store *store, uint32_t features);

void gb_names_clear(gb_name_store *store);

/* The value of an attribute, or NULL. */
const char *gb_names_attribute(const gb_names *names, const char *key);

#endif
