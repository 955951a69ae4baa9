#include "output/csv.h"

#include "base/memory.h"
#include "gb_support.h"
#include "text/number.h"

#include <ctype.h>

/* Returns where to write a field of up to `bytes`, or NULL if memory ran out. */
static char *begin_field(csv *lines, size_t bytes) {
    const size_t needed = lines->length + bytes + 1;
    if (needed > lines->capacity && !gb_reserve(&lines->text, &lines->capacity, needed, 1))
        lines->out_of_memory = true;
    return lines->out_of_memory ? NULL : lines->text + lines->length;
}

static void end_field(csv *lines, char *end) {
    *end++ = ',';
    lines->length = (size_t)(end - lines->text);
}

static bool holds_any(span text, const char *letters) {
    for (size_t i = 0; i < text.length; i++)
        if (strchr(letters, text.text[i])) return true;
    return false;
}

/* A number with a sign is no formula, and stays a number. */
static bool is_formula(span text) {
    const char *at = text.text;
    const char *const end = at + text.length;
    while (at < end && isspace((unsigned char)*at))
        at++;
    if (at == end || !strchr("=+-@", *at)) return false;
    double value;
    const bool signed_digits =
        strchr("+-", *at) && at + 1 < end && (isdigit((unsigned char)at[1]) || at[1] == '.');
    return !signed_digits || number_parse(at + 1, end, &value) != end;
}

void csv_text(csv *lines, span text) {
    char *end = begin_field(lines, 2 * text.length + 3);
    if (!end) return;
    const bool quoted = holds_any(text, "\",;\t\r\n");
    if (quoted) *end++ = '"';
    if (is_formula(text)) *end++ = '\'';
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == '"') *end++ = '"';
        *end++ = text.text[i];
    }
    if (quoted) *end++ = '"';
    end_field(lines, end);
}

void csv_number(csv *lines, double value) {
    char *const start = begin_field(lines, NUMBER_MAX_LENGTH);
    if (start) end_field(lines, number_format(start, value));
}

void csv_float(csv *lines, float value) {
    char *const start = begin_field(lines, NUMBER_MAX_LENGTH);
    if (start) end_field(lines, number_format_float(start, value));
}

void csv_end_line(csv *lines) {
    if (!lines->out_of_memory) lines->text[lines->length - 1] = '\n';
}

void csv_line(csv *lines, const char *const *names) {
    while (*names)
        csv_text(lines, span_of(*names++));
    csv_end_line(lines);
}

gb_status csv_write(csv *lines, output_file *target, gb_error *error) {
    if (lines->out_of_memory) return GB_OUT_OF_MEMORY(error);
    const size_t length = lines->length;
    lines->length = 0;
    return output_write(target, lines->text, length, error);
}
