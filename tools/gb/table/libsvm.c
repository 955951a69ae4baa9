#include "table/libsvm.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"
#include "text/number.h"

#include <ctype.h>

#define GROUP_PREFIX "qid:"

/* The next word of the line. It is empty at the line's end, which a comment brings forward. */
static span take_word(scanner *line) {
    while (isblank((unsigned char)*line->at))
        line->at++;
    const char *const start = line->at;
    while (!is_line_end(*line->at) && *line->at != ' ' && *line->at != '\t' && *line->at != '#')
        line->at++;
    return (span){start, (size_t)(line->at - start)};
}

static bool is_group(span word) {
    return word.length >= strlen(GROUP_PREFIX) &&
           memcmp(word.text, GROUP_PREFIX, strlen(GROUP_PREFIX)) == 0;
}

static bool read_number(const char *text, const char *end, double *value) {
    return number_parse(text + (text < end && *text == '+'), end, value) == end;
}

/* An index past the limit comes out as the limit. */
static bool read_entry(span word, int64_t *index, double *value) {
    const char *at = word.text;
    for (*index = 0; isdigit((unsigned char)*at); at++)
        *index = GB_MIN(10 * *index + (*at - '0'), GB_MOST_FEATURES);
    return at > word.text && *at == ':' && read_number(at + 1, word.text + word.length, value);
}

/* One entry alone shows nothing, since it could be a time of day. */
size_t libsvm_recognise(scanner lines) {
    for (int tried = 0; tried < SAMPLE_HEAD && lines.at < lines.end; tried++) {
        int64_t index;
        double value;
        const span first = take_word(&lines), second = take_word(&lines);
        if (first.length > 0 && !read_number(first.text, first.text + first.length, &value) &&
            !read_entry(first, &index, &value))
            return 0;
        if (is_group(second)) return 2;
        if (second.length > 0) return read_entry(second, &index, &value);
        scanner_skip_line(&lines);
    }
    return 0;
}

static gb_status take_entry(table_reader *input, sparse_rows *entries, span word, int64_t *previous,
                            gb_error *error) {
    int64_t index;
    double value;
    if (!read_entry(word, &index, &value))
        return window_fail(&input->text, word.text, error, "'%s' is not an entry such as 7:0.5",
                           excerpt_of(word).text);
    if (index == GB_MOST_FEATURES)
        return window_fail(&input->text, word.text, error, "'%s' is past the limit of %d features",
                           excerpt_of(word).text, GB_MOST_FEATURES);
    if (index <= *previous)
        return window_fail(&input->text, word.text, error,
                           "'%s' is out of order; the indices of a row must rise",
                           excerpt_of(word).text);
    *previous = index;
    input->index_end = GB_MAX(input->index_end, (size_t)index + 1);
    if (input->index_limit && (size_t)index >= input->index_limit) return GB_OK;

    const size_t count = entries->count + 1;
    if ((count > entries->value_capacity || count > entries->index_capacity) &&
        (!gb_reserve(&entries->values, &entries->value_capacity, count, sizeof(double)) ||
         !gb_reserve(&entries->indices, &entries->index_capacity, count, sizeof(int32_t))))
        return GB_OUT_OF_MEMORY(error);
    entries->values[entries->count] = value;
    entries->indices[entries->count++] = (int32_t)index;
    return GB_OK;
}

static void keep_cell(const table_reader *input, table_rows *rows, size_t column, span cell) {
    const int32_t slot = input->columns[column].text_slot;
    if (slot != NO_SLOT) rows->texts[rows->fresh * input->text_slots + (size_t)slot] = cell;
}

static gb_status take_row(table_reader *input, table_rows *rows, scanner *line, span word,
                          gb_error *error) {
    const bool labelled = !memchr(word.text, ':', word.length);
    keep_cell(input, rows, LIBSVM_LABEL, (span){word.text, labelled ? word.length : 0});
    if (labelled) word = take_word(line);

    if (is_group(word) != (input->column_count > LIBSVM_GROUP))
        return window_fail(&input->text, word.text, error, "either every row has a qid, or none");
    if (is_group(word)) {
        const size_t prefix = strlen(GROUP_PREFIX);
        keep_cell(input, rows, LIBSVM_GROUP, (span){word.text + prefix, word.length - prefix});
        word = take_word(line);
    }
    for (int64_t previous = -1; word.length > 0; word = take_word(line))
        GB_TRY(take_entry(input, &rows->entries, word, &previous, error));
    rows->entries.starts[++rows->count] = (int64_t)rows->entries.count;
    rows->fresh++;
    input->rows++;
    return GB_OK;
}

static bool reserve_rows(const table_reader *input, table_rows *rows, size_t most) {
    sparse_rows *const entries = &rows->entries;
    if (!gb_reserve(&entries->starts, &entries->start_capacity, rows->count + most + 1,
                    sizeof *entries->starts))
        return false;
    entries->starts[0] = 0;
    entries->count = (size_t)entries->starts[rows->count];
    return gb_reserve(&entries->values, &entries->value_capacity, 1, sizeof(double)) &&
           gb_reserve(&entries->indices, &entries->index_capacity, 1, sizeof(int32_t)) &&
           gb_reserve(&rows->texts, &rows->text_capacity, most * input->text_slots + 1,
                      sizeof *rows->texts);
}

gb_status libsvm_read(table_reader *input, table_rows *rows, gb_error *error) {
    scanner lines;
    GB_TRY(window_whole_lines(&input->text, &lines, error));
    if (!reserve_rows(input, rows, count_line_ends(lines.at, lines.end)))
        return GB_OUT_OF_MEMORY(error);
    while (lines.at < lines.end) {
        const span first = take_word(&lines);
        if (first.length > 0)
            GB_TRY(take_row(input, rows, &lines, first, error));
        else
            input->empty_rows += *lines.at != '#';
        scanner_skip_line(&lines);
    }
    window_consume(&input->text, lines.at);
    return GB_OK;
}
