#include "table/sequel.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/header.h"
#include "table/layout.h"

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
static gb_status find_header(const table_reader *input, window *text, scanner *lines, size_t *order,
                             uint64_t *title_lines, gb_error *error) {
    const char *start = NULL;
    for (size_t tried = 0; tried <= input->title_records && skip_empty_records(lines); tried++) {
        start = lines->at;
        *title_lines = window_line(text, start) - 1;
        const gb_status status = header_match(input, lines, order, error);
        if (status != GB_ERROR_FORMAT) return status;
    }
    if (!start) return window_check_empty(text, error);
    return window_fail(text, start, error,
                       "this is not the header of '%.250s': %.400s; the files of a table all have "
                       "the same columns and delimiter, or with --no-header no header",
                       input->files.paths[input->head_file], error->message);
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

void sequel_arrange(table_reader *input) {
    for (size_t place = 0; place < input->width; place++)
        input->fields[place] = input->columns[input->order[place]];
}

gb_status sequel_open(table_reader *input, gb_error *error) {
    window *const text = &input->text;
    scanner lines;
    input->file = input->unread.first++;
    input->file_rows = input->totals_line = 0;
    window_close(text);
    GB_TRY(open_file(input, input->file, text, &lines, error));

    uint64_t title_lines = 0;
    if (input->has_header)
        GB_TRY(find_header(input, text, &lines, input->order, &title_lines, error));
    sequel_arrange(input);
    const bool is_titled = !input->has_header && input->file == input->head_file;
    for (size_t i = 0; is_titled && i < input->title_records && skip_empty_records(&lines); i++)
        skip_record(&lines);
    input->title_lines += title_lines;
    window_consume(text, lines.at);
    return GB_OK;
}

/* Copies the whole lines that fit before `limit` to `*end`. Returns whether that is all of them. */
static bool append_lines(scanner lines, char **end, const char *limit) {
    size_t bytes = GB_MIN((size_t)(lines.end - lines.at), (size_t)GB_MAX(limit - *end, 0));
    while (bytes > 0 && !is_line_end(lines.at[bytes - 1]))
        bytes--;
    *end = mempcpy(*end, lines.at, bytes);
    return lines.at + bytes == lines.end;
}

/* What it takes to look into the later files. */
typedef struct preview {
    window text;
    size_t *order;
    span *cells;
} preview;

/* Puts the fields of the records from `first` on in the order of the table's columns. */
static void arrange_sample(const table_reader *input, preview *file, sample *rows, size_t first) {
    const size_t count = input->column_count;
    for (const record *each = rows->records + first; each < rows->records + rows->count; each++) {
        if (each->count < count) continue; /* Reading refuses it. */
        memcpy(file->cells, rows->fields + each->first, count * sizeof *file->cells);
        for (size_t place = 0; place < count; place++)
            rows->fields[each->first + file->order[place]] = file->cells[place];
    }
}

static gb_status extend_sample(const table_reader *input, sample *rows, preview *later,
                               gb_error *error) {
    window *const text = &later->text;
    char *end = input->text.end;
    bool has_room = input->text.input.ended;
    for (size_t file = input->head_file + 1; has_room && file < input->files.count; file++) {
        if (sample_is_full(rows, SAMPLE_RECORDS) || !file_is_regular(input->files.paths[file]))
            break;
        scanner lines;
        uint64_t unused;
        window_close(text);
        GB_TRY(open_file(input, file, text, &lines, error));
        if (input->has_header)
            GB_TRY(find_header(input, text, &lines, later->order, &unused, error));
        char *const start = end;
        const size_t first = rows->count;
        has_room = append_lines(lines, &end, input->text.begin + WINDOW_BYTES) && text->input.ended;
        GB_TRY(sample_extend(rows, (scanner){start, end, lines.delimiter}, SAMPLE_RECORDS, error));
        if (input->has_header) arrange_sample(input, later, rows, first);
    }
    return GB_OK;
}

gb_status sequel_extend_sample(table_reader *input, sample *rows, gb_error *error) {
    if (input->head_file + 1 == input->files.count) return GB_OK;
    const size_t own = rows->count;
    preview *const later = gb_allocate(1, sizeof *later);
    if (!later) return GB_OUT_OF_MEMORY(error);
    later->order = gb_allocate(input->width, sizeof *later->order);
    later->cells = gb_allocate(input->width, sizeof *later->cells);
    const gb_status status = later->order && later->cells ? extend_sample(input, rows, later, error)
                                                          : GB_OUT_OF_MEMORY(error);
    window_close(&later->text);
    gb_release(later->order);
    gb_release(later->cells);
    gb_release(later);
    for (size_t row = own; !input->has_header && row < rows->count; row++)
        if (rows->records[row].count == input->width)
            input->column_count = GB_MAX(input->column_count, rows->records[row].extent);
    return status;
}
