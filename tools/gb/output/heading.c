#include "output/heading.h"

#include "base/memory.h"
#include "gb_support.h"

typedef struct name {
    char *text;
    size_t length, capacity;
} name;

static bool append(name *built, const char *more) {
    const size_t length = strlen(more);
    if (!gb_reserve(&built->text, &built->capacity, built->length + length + 1, 1)) return false;
    memcpy(built->text + built->length, more, length + 1);
    built->length += length;
    return true;
}

static bool is_taken(const heading *columns, span text) {
    return dictionary_find(&columns->names, text) != NOT_FOUND ||
           (columns->reserved && dictionary_find(columns->reserved, text) != NOT_FOUND);
}

gb_status heading_add(heading *columns, const char *stem, const char *label, const char *suffix,
                      gb_error *error) {
    name built = {0};
    bool whole = append(&built, stem) && (!label || (append(&built, "_") && append(&built, label)));
    while (whole && is_taken(columns, span_of(built.text)))
        whole = append(&built, suffix);
    whole = whole && dictionary_add(&columns->names, span_of(built.text)) != NOT_FOUND;
    gb_release(built.text);
    return whole ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status heading_add_reserved(heading *columns, gb_error *error) {
    for (size_t i = 0; i < columns->reserved->count; i++)
        if (dictionary_add(&columns->names, span_of(columns->reserved->words[i])) == NOT_FOUND)
            return GB_OUT_OF_MEMORY(error);
    return GB_OK;
}
