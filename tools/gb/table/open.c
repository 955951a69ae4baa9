/* From the top of a file to its first row. */
#include "base/memory.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "table/layout.h"
#include "table/libsvm.h"
#include "table/lookup.h"
#include "table/sequel.h"

static gb_status name_column(table_reader *input, size_t index, span heading, gb_error *error) {
    char position[32];
    snprintf(position, sizeof position, POSITIONAL_NAME, index + 1);
    const size_t known = input->names.count;
    const int32_t name =
        dictionary_add(&input->names, heading.length ? heading : span_of(position));
    if (name == NOT_FOUND) return GB_OUT_OF_MEMORY(error);

    input->order[index] = index;
    table_column *const column = &input->columns[index];
    *column = (table_column){.name = input->names.words[name],
                             .has_heading = heading.length > 0,
                             .value_slot = NO_SLOT,
                             .text_slot = NO_SLOT};
    if (input->names.count > known) {
        input->named_columns[name] = index;
    } else {
        column->namesake = input->named_columns[name] + 1;
        input->columns[input->named_columns[name]].namesake = index + 1;
    }
    return GB_OK;
}

static gb_status allocate_columns(table_reader *input, gb_error *error) {
    input->columns = gb_allocate(input->width, sizeof *input->columns);
    input->named_columns = gb_allocate(input->width, sizeof *input->named_columns);
    input->order = gb_allocate(input->width, sizeof *input->order);
    input->fields = gb_allocate(input->width, sizeof *input->fields);
    return input->columns && input->named_columns && input->order && input->fields
               ? GB_OK
               : GB_OUT_OF_MEMORY(error);
}

static gb_status open_libsvm(table_reader *input, size_t columns, char *start, gb_error *error) {
    input->is_sparse = true;
    input->options.decimal_mark = '.';
    input->column_count = input->width = columns;
    GB_TRY(allocate_columns(input, error));
    for (size_t index = 0; index < columns; index++)
        GB_TRY(name_column(input, index, span_of(index == LIBSVM_LABEL ? "label" : "qid"), error));
    window_consume(&input->text, start);
    return GB_OK;
}

/* Moves `header` past the header if there is one. */
static gb_status name_columns(table_reader *input, scanner *header, gb_error *error) {
    GB_TRY(allocate_columns(input, error));
    bool more = input->has_header;
    for (size_t index = 0; index < input->width || more; index++) {
        field heading = {.text = span_of("")};
        if (more) more = scanner_next(header, &heading);
        if (heading.malformed)
            return window_fail(&input->text, heading.text.text, error,
                               "the name '%s' has a misplaced quote",
                               excerpt_of(heading.text).text);
        if (index < input->width) GB_TRY(name_column(input, index, field_unescape(heading), error));
    }
    return GB_OK;
}

static gb_status judge_columns(table_reader *input, const sample *rows, gb_error *error) {
    for (size_t index = 0; index < input->width; index++) {
        table_column *const column = &input->columns[index];
        const char *const written = column->has_heading ? column->name : "";
        GB_TRY(column_infer(column, input->has_header ? written : NULL, &input->options, rows,
                            input->title_records + input->has_header, index, error));
    }
    return GB_OK;
}

static gb_status reject_record(const table_reader *input, const char *start, gb_error *error) {
    const excerpt line = excerpt_of((span){start, strcspn(start, "\r\n")});
    return window_fail(&input->text, start, error, "'%s' %s", line.text, error->message);
}

/* Leaves the table without columns if the file is empty. */
static gb_status read_head(table_reader *input, const dictionary *expected, sample *rows,
                           gb_error *error) {
    scanner lines = {0};
    GB_TRY(window_whole_lines(&input->text, &lines, error));
    layout_skip_preamble(&input->options, &lines);
    const size_t libsvm_columns = input->options.delimiter ? 0 : libsvm_recognise(lines);
    if (libsvm_columns > 0) return open_libsvm(input, libsvm_columns, lines.at, error);
    if (!input->options.delimiter)
        GB_TRY(layout_find_delimiter(&input->options, lines, rows, error));
    lines.delimiter = input->options.delimiter;
    GB_TRY(sample_take(rows, lines, SAMPLE_RECORDS, error));
    if (rows->count == 0) return window_check_empty(&input->text, error);

    layout found;
    const gb_status status = layout_find(&input->options, rows, expected, &found, error);
    if (status == GB_ERROR_FORMAT)
        return reject_record(input, rows->records[found.first].start, error);
    if (status != GB_OK) return status;
    input->has_header = found.has_header;
    input->column_count = found.columns;
    input->width = found.width;
    input->title_records = found.first;

    if (found.has_header || found.first > 0) lines.at = rows->records[found.first].start;
    input->title_lines = window_line(&input->text, lines.at) - 1;
    GB_TRY(name_columns(input, &lines, error));
    window_consume(&input->text, lines.at);
    GB_TRY(sequel_extend_sample(input, rows, error));
    return judge_columns(input, rows, error);
}

static gb_status find_head(table_reader *input, const table_options *options,
                           const dictionary *expected, sample *rows, gb_error *error) {
    for (; input->file < input->files.count; input->file++) {
        input->options = *options;
        input->head_file = input->file;
        input->unread = (file_range){input->file + 1, input->files.count};
        window_close(&input->text);
        GB_TRY(window_open(&input->text, input->files.paths[input->file], options->encoding,
                           input->threads, error));
        GB_TRY(read_head(input, expected, rows, error));
        if (input->columns) return GB_OK;
    }
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s %s empty", table_name_of(input).text,
                   input->files.count > 1 ? "are" : "is");
}

gb_status table_open(table_reader *input, file_list files, const table_options *options,
                     const dictionary *expected, int32_t threads, gb_error *error) {
    input->files = files;
    input->threads = gb_threads_resolve(threads);
    sample rows = {0};
    const gb_status status = find_head(input, options, expected, &rows, error);
    sample_destroy(&rows);
    return status == GB_OK ? lookup_prepare(input, error) : status;
}

void table_close(table_reader *input) {
    window_close(&input->text);
    gb_release(input->columns);
    gb_release(input->named_columns);
    gb_release(input->order);
    gb_release(input->fields);
    dictionary_destroy(&input->names);
    dictionary_destroy(&input->loose_names);
    gb_release(input->loose_columns);
}

/* The file that was opened to see the layout may be a pipe, so it is not opened again at once. */
void table_choose_files(table_reader *input, file_range files) {
    const bool goes_on = !input->has_begun && files.first <= input->file && input->file < files.end;
    input->unread = (file_range){goes_on ? input->file + 1 : files.first, files.end};
    if (goes_on) return;
    window_give_up(&input->text);
    input->title_lines = input->rows = input->empty_rows = 0;
}

int32_t table_want_values(table_reader *input, size_t column, value_type type) {
    input->columns[column].type = type;
    input->columns[column].is_read = true;
    return input->columns[column].value_slot = (int32_t)input->value_slots++;
}

int32_t table_want_text(table_reader *input, size_t column) {
    int32_t *const slot = &input->columns[column].text_slot;
    if (*slot == NO_SLOT) *slot = (int32_t)input->text_slots++;
    return *slot;
}

int32_t table_want_readable_text(table_reader *input, size_t column) {
    input->columns[column].is_read = true;
    return table_want_text(input, column);
}
