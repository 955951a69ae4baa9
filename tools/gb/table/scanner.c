#include "table/scanner.h"

#include "gb_support.h"

static bool is_space(char letter) {
    return letter == ' ' || letter == '\t';
}

static bool is_padding(const scanner *cursor, char letter) {
    return is_space(letter) && letter != cursor->delimiter;
}

static span trimmed(const char *text, const char *end) {
    return span_trim((span){text, (size_t)(end - text)});
}

/* NULL if the field that `opening` begins is not closed before `limit`. */
static char *closing_quote(char *opening, const char *limit, bool *escaped) {
    char *quote = opening + 1;
    while ((quote = memchr(quote, '"', (size_t)(limit - quote))) && quote + 1 < limit &&
           quote[1] == '"') {
        *escaped = true;
        quote += 2;
    }
    return quote;
}

static char *field_end(const scanner *cursor, char *at) {
    while (!scanner_ends_field(cursor, *at))
        at++;
    return at;
}

bool scanner_next(scanner *cursor, field *next) {
    char *start = cursor->at;
    while (is_padding(cursor, *start))
        start++;
    *next = (field){0};
    char *const closing = *start == '"' ? closing_quote(start, cursor->end, &next->escaped) : NULL;
    cursor->at = field_end(cursor, closing ? closing : start);
    next->malformed = closing ? trimmed(closing + 1, cursor->at).length > 0 : *start == '"';
    next->text =
        closing && !next->malformed ? trimmed(start + 1, closing) : trimmed(start, cursor->at);
    return scanner_pass(cursor);
}

bool scanner_skip_empty(scanner *cursor) {
    const char first = *cursor->at;
    if (!scanner_ends_field(cursor, first) && !is_space(first) && first != '"') return false;

    scanner trial = *cursor;
    field next;
    for (bool more = true; more;) {
        more = scanner_next(&trial, &next);
        if (next.text.length > 0) return false;
    }
    *cursor = trial;
    return true;
}

static bool opens_field(const scanner *cursor, const char *quote) {
    while (quote > cursor->at && is_padding(cursor, quote[-1]))
        quote--;
    return quote == cursor->at || scanner_ends_field(cursor, quote[-1]);
}

/* Goes from quote to quote, so that text without any costs one memchr. */
char *scanner_last_record_end(const scanner *cursor, const char *limit) {
    char *last = cursor->at;
    for (char *unquoted = cursor->at; unquoted < limit; unquoted++) {
        char *const quote = memchr(unquoted, '"', (size_t)(limit - unquoted));
        char *back = quote ? quote : unquoted + (limit - unquoted);
        while (back > unquoted && !is_line_end(back[-1]))
            back--;
        if (back > unquoted) last = back;

        bool escaped;
        unquoted =
            quote && opens_field(cursor, quote) ? closing_quote(quote, limit, &escaped) : quote;
        if (!unquoted) break;
    }
    return last + (last > cursor->at && last < cursor->end && last[-1] == '\r' && *last == '\n');
}

/* Spaces fill the gap, so that the buffer keeps its count of lines. */
span field_unescape(field raw) {
    if (!raw.escaped) return raw.text;
    char *const text = (char *)raw.text.text;
    size_t length = 0;
    for (size_t i = 0; i < raw.text.length; i++) {
        i += text[i] == '"';
        text[length++] = text[i];
    }
    memset(text + length, ' ', raw.text.length - length);
    return (span){text, length};
}

/* Counting in bytes lets the inner loop vectorise at full width. */
size_t count_line_ends(const char *text, const char *end) {
    if (text == end) return 0;
    const char *const last = end - 1;
    size_t total = is_line_end(*last);
    while (text < last) {
        const ptrdiff_t length = GB_MIN(last - text, 240);
        uint8_t count = 0;
        for (ptrdiff_t i = 0; i < length; i++)
            count += (text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n'));
        total += count;
        text += length;
    }
    return total;
}
