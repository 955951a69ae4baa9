/* The syntax of LightGBM's text: sections of "key=value" lines, whose values are lists of words. */
#ifndef GB_FORMATS_LIGHTGBM_LINES_H
#define GB_FORMATS_LIGHTGBM_LINES_H

#include "gb_types.h"

/* Cuts terminated text into lines, in place. */
typedef struct gb_lines {
    char *line; /* The current one, without its end; NULL past the last. */
    char *rest; /* NULL if no line end followed it. */
} gb_lines;

void gb_lines_advance(gb_lines *lines);

/* What follows `prefix` on the current line, or NULL if that does not begin with it. */
char *gb_lines_after(const gb_lines *lines, const char *prefix);

/* The value of a key, read one word at a time. */
typedef struct gb_entry {
    const char *key;
    char *text;    /* What is left of it; NULL if the section lacks the key. */
    bool is_wrong; /* Set by a read that finds no number, or one out of range. */
} gb_entry;

/* Fills in those `entries` that the section has, and stops at the next tree or the end of them. */
void gb_lines_read_section(gb_lines *lines, gb_entry *entries, size_t count);

bool gb_lines_end_trees(const gb_lines *lines);

/* Terminates and gives the next word, or NULL if there is none. */
char *gb_entry_word(gb_entry *entry);
size_t gb_entry_count_words(const gb_entry *entry);

double gb_entry_number(gb_entry *entry);

/* Gives `least` if the next word is not a whole number in the range. */
int64_t gb_entry_integer(gb_entry *entry, int64_t least, int64_t most);

/* Fails if a read of any of the entries did. */
GB_MUST_USE gb_status gb_entries_check(const gb_entry *entries, size_t count, gb_error *error);

#endif
