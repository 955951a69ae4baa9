/* Text that lies inside some larger buffer, and so has no terminator. */
#ifndef GB_TEXT_SPAN_H
#define GB_TEXT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef struct span {
    const char *text;
    size_t length;
} span;

static inline span span_of(const char *text) {
    return (span){text, strlen(text)};
}

static inline bool span_equals(span a, span b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline bool span_equals_any_case(span a, span b) {
    return a.length == b.length && strncasecmp(a.text, b.text, a.length) == 0;
}

/* Without the spaces and tabs at its ends. */
static inline span span_trim(span text) {
    while (text.length > 0 && (*text.text == ' ' || *text.text == '\t'))
        text = (span){text.text + 1, text.length - 1};
    while (text.length > 0 &&
           (text.text[text.length - 1] == ' ' || text.text[text.length - 1] == '\t'))
        text.length--;
    return text;
}

/* Whether `text` is one of `words`, which end with NULL, in any letter case. */
bool span_is_among(span text, const char *const *words);

/* A user's text as a message may show it: shortened, and without control characters. */
typedef struct excerpt {
    char text[100];
} excerpt;

excerpt excerpt_of(span text);

#define EXCERPT(string) (excerpt_of(span_of(string)).text)

/* The ending of an English plural. */
static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
