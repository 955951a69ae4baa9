/* Lists of strings, held one after another with their terminators, as in a model file. */
#ifndef GB_BASE_STRING_LIST_H
#define GB_BASE_STRING_LIST_H

#include "gb_types.h"

typedef struct gb_span {
    const void *data;
    size_t bytes;
} gb_span;

/* All zeros is empty. After a failure too, it is to be cleared. */
typedef struct gb_strings {
    char *text;
    size_t bytes, room;
    const char **items; /* Set by gb_strings_index. */
    size_t count;
} gb_strings;

/* Refuses NULL, for the array or a string in it. `noun` is what a message calls one. */
GB_MUST_USE gb_status gb_strings_append(gb_strings *list, const char *const *strings, size_t count,
                                        const char *noun, gb_error *error);

/* `packed` is empty or ends with a terminator. */
GB_MUST_USE gb_status gb_strings_append_packed(gb_strings *list, gb_span packed, gb_error *error);

/* Call once, after the last string. */
GB_MUST_USE gb_status gb_strings_index(gb_strings *list, gb_error *error);

void gb_strings_clear(gb_strings *list);

static inline gb_span gb_strings_packed(const gb_strings *list) {
    return (gb_span){list->text, list->bytes};
}

GB_MUST_USE gb_status gb_strings_check_distinct(const char *const *strings, size_t count,
                                                const char *noun, gb_error *error);

#endif
