#include "table/sequel.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/layout.h"

/* Moves past a record, and says how it differs from the table's header if it does. */
static gb_status pass_header(const table_reader *input, scanner *lines, gb_error *error) {
    gb_status status = GB_OK;
    bool more = true;
    for (size_t index = 0; more || index < input->width; index++) {
        field heading = {.text = span_of("")};
        if (more) more = scanner_next(lines, &heading);
        const span found = field_unescape(heading);
        const table_column *const column = index < input->width ? &input->columns[index] : NULL;
        const span wanted = span_of(column && column->has_heading ? column->name : "");
        if (status != GB_OK || span_equals(found, wanted)) continue;
        if (found.length == 0)
            status = GB_FAIL(error, GB_ERROR_FORMAT, "it lacks column %zu, '%s'", index + 1,
                             excerpt_of(wanted).text);
        else if (wanted.length == 0)
            status = GB_FAIL(error, GB_ERROR_FORMAT, "it has '%s' as a further column %zu",
                             excerpt_of(found).text, index + 1);
        else
            status = GB_FAIL(error, GB_ERROR_FORMAT, "its column %zu is '%s' rather than '%s'",
                             index + 1, excerpt_of(found).text, excerpt_of(wanted).text);
    }
    return status;
}

static bool skip_empty_records(scanner *lines) {
    while (lines->at < lines->end && scanner_skip_empty(lines)) {
    }
    return lines->at < lines->end;
}

static void skip_record(scanner *lines) {
    field unused;
    while (scanner_next(lines, &unused)) {
    }
}

/* A file may have a title if the first has one. */
static gb_status find_header(const table_reader *input, window *text, scanner *lines,
                             uint64_t *title_lines, gb_error *error) {
    gb_error cause;
    const char *start = NULL;
    for (size_t tried = 0; tried <= input->title_records && skip_empty_records(lines); tried++) {
        start = lines->at;
        *title_lines = window_line(text, start) - 1;
        if (pass_header(input, lines, &cause) == GB_OK) return GB_OK;
    }
    if (!start) return GB_OK;
    return window_fail(text, start, error,
                       "this is not the header of '%.250s': %.400s; the files of a table all have "
                       "the same header and delimiter, or with --no-header none",
                       input->files.paths[input->head_file], cause.message);
}

/* `lines` become those of the file's first window, after any preamble. */
static gb_status open_file(const table_reader *input, size_t file, window *text, scanner *lines,
                           gb_error *error) {
    table_options options = input->options;
    GB_TRY(window_open(text, input->files.paths[file], options.encoding, input->threads, error));
    GB_TRY(window_whole_lines(text, lines, error));
    layout_skip_preamble(&options, lines);
    lines->delimiter = input->options.delimiter;
    return GB_OK;
}

gb_status sequel_open(table_reader *input, gb_error *error) {
    window *const text = &input->text;
    scanner lines;
    input->file = input->unread.first++;
    input->file_rows = input->totals_line = 0;
    window_close(text);
    GB_TRY(open_file(input, input->file, text, &lines, error));

    uint64_t title_lines = 0;
    if (input->has_header) GB_TRY(find_header(input, text, &lines, &title_lines, error));
    const bool is_titled = !input->has_header && input->file == input->head_file;
    for (size_t i = 0; is_titled && i < input->title_records && skip_empty_records(&lines); i++)
        skip_record(&lines);
    input->title_lines += title_lines;
    window_consume(text, lines.at);
    return GB_OK;
}

/* Passes over the record that is spelled as the header, which has no columns yet. Returns false if
 * the file has something else. */
static bool skip_header(const table_reader *input, const sample *rows, scanner *lines) {
    for (size_t tried = 0; tried <= input->title_records && skip_empty_records(lines); tried++) {
        bool is_same = true, more = true;
        for (size_t index = 0; more; index++) {
            field heading;
            more = scanner_next(lines, &heading);
            is_same &= span_equals(heading.text, sample_field(rows, input->title_records, index));
        }
        if (is_same) return true;
    }
    return lines->at == lines->end;
}

/* Copies the whole lines that fit before `limit` to `*end`. Returns whether that is all of them. */
static bool append_lines(scanner lines, char **end, const char *limit) {
    size_t bytes = GB_MIN((size_t)(lines.end - lines.at), (size_t)GB_MAX(limit - *end, 0));
    while (bytes > 0 && !is_line_end(lines.at[bytes - 1]))
        bytes--;
    *end = mempcpy(*end, lines.at, bytes);
    return lines.at + bytes == lines.end;
}

static gb_status extend_sample(const table_reader *input, sample *rows, window *text,
                               gb_error *error) {
    char *end = input->text.end;
    bool has_room = input->text.input.ended;
    for (size_t file = input->head_file + 1; has_room && file < input->files.count; file++) {
        if (sample_is_full(rows, SAMPLE_RECORDS) || !file_is_regular(input->files.paths[file]))
            break;
        scanner lines;
        window_close(text);
        GB_TRY(open_file(input, file, text, &lines, error));
        if (input->has_header && !skip_header(input, rows, &lines)) break; /* Reading says why. */
        char *const start = end;
        has_room = append_lines(lines, &end, input->text.begin + WINDOW_BYTES) && text->input.ended;
        GB_TRY(sample_extend(rows, (scanner){start, end, lines.delimiter}, SAMPLE_RECORDS, error));
    }
    return GB_OK;
}

gb_status sequel_extend_sample(table_reader *input, sample *rows, gb_error *error) {
    const size_t own = rows->count;
    window *const text = gb_allocate(1, sizeof *text);
    if (!text) return GB_OUT_OF_MEMORY(error);
    const gb_status status = extend_sample(input, rows, text, error);
    window_close(text);
    gb_release(text);
    for (size_t row = own; !input->has_header && row < rows->count; row++)
        if (rows->records[row].count == input->width)
            input->column_count = GB_MAX(input->column_count, rows->records[row].extent);
    return status;
}
