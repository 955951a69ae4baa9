/* Checking and comparing UTF-8. Unicode can spell an accented letter as one character or as two,
 * and systems differ in which. */
#ifndef GB_TEXT_UNICODE_H
#define GB_TEXT_UNICODE_H

#include "text/span.h"

/* A terminated copy of `text` in normal form C, or as it is if it is not UTF-8. Release it with
 * free. NULL if memory ran out. */
char *unicode_compose(span text);

/* The same, but also without the distinctions of letter case and of width. */
char *unicode_fold(span text);

/* The first byte that is NUL or does not begin a whole character of UTF-8, or NULL. */
const char *unicode_find_flaw(const char *text, const char *end);

#endif
