#include "table/window.h"

#include "base/error.h"
#include "base/memory.h"
#include "gb_support.h"
#include "text/unicode.h"

#include <inttypes.h>
#include <stdarg.h>

gb_status window_open(window *text, const char *path, const char *encoding, int32_t threads,
                      gb_error *error) {
    GB_TRY(source_open(&text->input, path, encoding, threads, error));
    text->begin = text->next = text->end = gb_allocate(WINDOW_BYTES + 1, 1);
    if (!text->begin) return GB_OUT_OF_MEMORY(error);
    text->next_line = 1;
    GB_TRY(window_refill(text, error));

    static const char byte_order_mark[] = "\ufeff";
    if (memcmp(text->next, byte_order_mark, strlen(byte_order_mark)) == 0)
        text->next += strlen(byte_order_mark);
    return GB_OK;
}

void window_close(window *text) {
    source_close(&text->input);
    gb_release(text->begin);
    memset(text, 0, sizeof *text);
}

gb_status window_refill(window *text, gb_error *error) {
    if (text->input.ended) return GB_OK;
    const size_t kept = (size_t)(text->end - text->next);
    text->next = memmove(text->begin, text->next, kept);
    text->end = text->begin + kept;
    text->begin_line = text->next_line;
    GB_TRY(source_read(&text->input, &text->end, text->begin + WINDOW_BYTES, error));
    if (text->input.ended && text->end > text->begin && !is_line_end(text->end[-1]))
        *text->end++ = '\n';
    return GB_OK;
}

void window_consume(window *text, char *next) {
    text->next_line += count_line_ends(text->next, next);
    text->next = next;
}

uint64_t window_line(const window *text, const char *at) {
    return text->begin_line + count_line_ends(text->begin, at);
}

gb_status window_fail(const window *text, const char *at, gb_error *error, const char *format,
                      ...) {
    gb_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    *error = cause;
    return gb_error_context(GB_ERROR_FORMAT, error, "%s, line %" PRIu64, text->input.name,
                            window_line(text, at));
}

gb_status window_fail_endless(const window *text, gb_error *error) {
    if (text->input.ended)
        return window_fail(text, text->next, error, "a quote opens in this row and never closes");
    return window_fail(
        text, text->next, error,
        "this row is longer than the limit of %d MiB, or has a quote that never closes",
        WINDOW_BYTES >> 20);
}

gb_status window_check_empty(const window *text, gb_error *error) {
    if (text->input.ended) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s has no row in its first %d MiB, which is the limit",
                   text->input.name, WINDOW_BYTES >> 20);
}

gb_status window_check_encoding(const window *text, const char *from, const char *to,
                                gb_error *error) {
    const char *const flaw = unicode_find_flaw(from, to);
    if (!flaw) return GB_OK;
    return window_fail(text, flaw, error,
                       "byte 0x%02x is not UTF-8 text; if the file is a table in another encoding, "
                       "name it, as in --encoding windows-1252 or --encoding utf-16",
                       (unsigned char)*flaw);
}

gb_status window_whole_lines(const window *text, scanner *lines, gb_error *error) {
    const char *end = window_limit(text);
    while (end > text->next && !is_line_end(end[-1]))
        end--;
    if (end == text->next && !text->input.ended) return window_fail_endless(text, error);
    end += end < text->end && *end == '\n';
    GB_TRY(window_check_encoding(text, text->next, end, error));
    *lines = (scanner){text->next, end, '\n'};
    return GB_OK;
}
