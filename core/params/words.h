/* Looking for a word in lists whose words are separated by spaces. Dashes match underscores. */
#ifndef GB_PARAMS_WORDS_H
#define GB_PARAMS_WORDS_H

#include <stddef.h>

/* Where `word` stands in `list`, or NULL. */
const char *gb_words_find(const char *list, const char *word);

/* The length of the word at this place in a list. */
int gb_word_length(const char *word);

typedef struct gb_nearest {
    const char *word; /* NULL until a list has been offered. */
    int distance;     /* In characters inserted, removed or replaced. */
} gb_nearest;

/* Keeps in `nearest` the word most like `word` of all lists so far. */
void gb_words_offer(gb_nearest *nearest, const char *list, const char *word);

#endif
