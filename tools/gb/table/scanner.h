/* Splits delimited text into records and fields, as RFC 4180 does and a little more kindly: a line
 * may end in LF, CRLF or CR, spaces around a field do not count, and a quote is special only at the
 * start of a field. */
#ifndef GB_TABLE_SCANNER_H
#define GB_TABLE_SCANNER_H

#include "text/span.h"

typedef struct scanner {
    char *at;
    const char *end; /* Just past a line end, which is what stops a search. */
    char delimiter;
} scanner;

typedef struct field {
    span text;      /* Without its quotes and outer spaces. */
    bool escaped;   /* Whether it holds doubled quotes. */
    bool malformed; /* Whether its closing quote is missing, or has text after it. */
} field;

static inline bool is_line_end(char letter) {
    return letter == '\n' || letter == '\r';
}

static inline bool scanner_ends_field(const scanner *cursor, char letter) {
    return letter == cursor->delimiter || is_line_end(letter);
}

/* Moves past the delimiter or line end at `at`. Returns whether the record has another field. */
static inline bool scanner_pass(scanner *cursor) {
    const char letter = *cursor->at++;
    if (letter == '\r' && cursor->at < cursor->end && *cursor->at == '\n') cursor->at++;
    return letter == cursor->delimiter;
}

/* Moves past the rest of the line, whatever its quotes. */
static inline void scanner_skip_line(scanner *cursor) {
    while (!is_line_end(*cursor->at))
        cursor->at++;
    scanner_pass(cursor);
}

/* Reads one field. Returns whether the record has another. */
bool scanner_next(scanner *cursor, field *next);

/* Moves past the record at `at` if all its fields are empty, and returns whether it did. */
bool scanner_skip_empty(scanner *cursor);

/* The end of the last record that ends before `limit`, or `at` if none does. `end` need not follow
 * a line end here. */
char *scanner_last_record_end(const scanner *cursor, const char *limit);

/* Undoubles a field's quotes where it lies, after which it cannot be scanned again. */
span field_unescape(field raw);

size_t count_line_ends(const char *text, const char *end);

#endif
