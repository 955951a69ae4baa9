/* The part of a source that is in memory, and the numbers of its lines. */
#ifndef GB_TABLE_WINDOW_H
#define GB_TABLE_WINDOW_H

#include "base/limits.h"
#include "table/scanner.h"
#include "table/source.h"

#ifndef WINDOW_BYTES
#define WINDOW_BYTES GB_MOST_LINE_BYTES
#endif

typedef struct window {
    byte_source input;
    char *begin, *end;
    char *next;                     /* What has not been consumed starts here. */
    uint64_t begin_line, next_line; /* From 1. */
} window;

/* As source_open, and then fills the window, passing over a byte-order mark. */
GB_MUST_USE gb_status window_open(window *text, const char *path, const char *encoding,
                                  int32_t threads, gb_error *error);

/* Leaves it as zeros. */
void window_close(window *text);

/* Drops what has been consumed and reads more. The last line gets a line end if it has none. */
GB_MUST_USE gb_status window_refill(window *text, gb_error *error);

/* Where a record may end at the latest: a CR at the very end may be half of a CRLF. */
static inline char *window_limit(const window *text) {
    return text->end - (!text->input.ended && text->end > text->next);
}

static inline bool window_is_spent(const window *text) {
    return text->input.ended && text->next == text->end;
}

/* Has it count as spent. */
static inline void window_give_up(window *text) {
    text->input.ended = true;
    text->next = text->end;
}

void window_consume(window *text, char *next);
uint64_t window_line(const window *text, const char *at);

/* Fails with a message that begins with the name of the source and the line of `at`. An argument
 * may be `error->message`. */
GB_MUST_USE __attribute__((format(printf, 4, 5))) gb_status
window_fail(const window *text, const char *at, gb_error *error, const char *format, ...);

/* The failure for a record at `next` that does not end within the window. */
GB_MUST_USE gb_status window_fail_endless(const window *text, gb_error *error);

/* For a first window that shows no record: fails unless that is all of the file. */
GB_MUST_USE gb_status window_check_empty(const window *text, gb_error *error);

/* Fails, pointing to --encoding, unless the text from `from` to `to` is UTF-8. */
GB_MUST_USE gb_status window_check_encoding(const window *text, const char *from, const char *to,
                                            gb_error *error);

/* The whole lines from `next` on, having checked their encoding. */
GB_MUST_USE gb_status window_whole_lines(const window *text, scanner *lines, gb_error *error);

#endif
