/* A set of strings, numbered in the order in which they were added. All zeros is an empty one. */
#ifndef GB_TEXT_DICTIONARY_H
#define GB_TEXT_DICTIONARY_H

#include "text/span.h"

#include <stdint.h>

typedef struct dictionary {
    char **words;
    size_t count, capacity;
    int32_t *slots; /* Open addressing: a word's number plus one, or zero. */
    size_t slot_count;
} dictionary;

enum { NOT_FOUND = -1 };

/* Returns the number of `word`, which is copied if it is new, or NOT_FOUND if memory ran out. */
int32_t dictionary_add(dictionary *set, span word);

int32_t dictionary_find(const dictionary *set, span word);

/* Failing an exact match, finds the one word that differs only in the case of ASCII letters. */
int32_t dictionary_find_any_case(const dictionary *set, span word);

void dictionary_destroy(dictionary *set);

#endif
