/* Reads a window's rows. It is cut into pieces between records; counting their lines gives each a
 * place in the result; then all are parsed at once, straight into those places. */
#include "base/memory.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "table/libsvm.h"
#include "table/piece.h"
#include "table/sequel.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIECE_BYTES = WINDOW_BYTES / 128, MAX_PIECES = 2 * WINDOW_BYTES / PIECE_BYTES };

typedef struct block {
    const table_reader *input;
    size_t count;
    piece pieces[MAX_PIECES];
} block;

/* Decides the decimal mark and the order of dates by the columns whose values are read. */
static void settle_options(table_reader *input) {
    int64_t point_lead = 0, day_lead = 0;
    for (size_t i = 0; i < input->column_count; i++) {
        const table_column *const column = &input->columns[i];
        if (column->type == VALUE_TEXT || !column->is_read) continue;
        point_lead += (int64_t)column->seen.decimal_point - column->seen.decimal_comma;
        day_lead += (int64_t)column->seen.day_first - column->seen.month_first;
    }
    table_options *const options = &input->options;
    if (!options->decimal_mark && point_lead != 0)
        options->decimal_mark = point_lead > 0 ? '.' : ',';
    if (!options->dates && day_lead != 0)
        options->dates = day_lead > 0 ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
}

static void cut_pieces(block *work) {
    const window *const text = &work->input->text;
    const char *const limit = window_limit(text);
    scanner rest = {text->next, text->end, work->input->options.delimiter};
    ptrdiff_t reach = PIECE_BYTES;
    for (work->count = 0; rest.at < limit && work->count < MAX_PIECES;) {
        const bool last = reach >= limit - rest.at;
        char *const end = scanner_last_record_end(&rest, last ? limit : rest.at + reach);
        reach = end > rest.at ? PIECE_BYTES : 2 * reach;
        if (end > rest.at) work->pieces[work->count++] = (piece){.begin = rest.at, .end = end};
        if (last) break;
        rest.at = end;
    }
}

static void measure_task(void *context, int64_t index, int32_t worker) {
    (void)worker;
    piece_measure(&((block *)context)->pieces[index]);
}

static void parse_task(void *context, int64_t index, int32_t worker) {
    (void)worker;
    block *const work = context;
    piece_parse(work->input, &work->pieces[index]);
}

/* realloc moves a large block by remapping it, so a table never needs room for two copies. */
static bool reserve_values(table_rows *rows, size_t needed) {
    if (needed <= rows->capacity) return true;
    const size_t capacity = GB_MAX(needed, rows->capacity + rows->capacity / 2);
    double *const values = reallocarray(rows->values, capacity, sizeof *values);
    if (!values) return false;
    rows->values = values;
    rows->capacity = capacity;
    return true;
}

static gb_status place_pieces(block *work, table_rows *rows, gb_error *error) {
    const table_reader *const input = work->input;
    size_t most = 0;
    for (size_t i = 0; i < work->count; i++) {
        const piece *const part = &work->pieces[i];
        if (part->suspect)
            GB_TRY(window_check_encoding(&input->text, part->begin, part->end, error));
        most += piece_most_rows(input, part);
    }
    if (!reserve_values(rows, (rows->count + most) * input->value_slots + 1) ||
        !gb_reserve(&rows->texts, &rows->text_capacity, most * input->text_slots + 1,
                    sizeof *rows->texts))
        return GB_OUT_OF_MEMORY(error);

    for (size_t i = 0, row = 0; i < work->count; i++) {
        piece *const part = &work->pieces[i];
        part->values = rows->values + (rows->count + row) * input->value_slots;
        part->texts = rows->texts + row * input->text_slots;
        row += piece_most_rows(input, part);
    }
    return GB_OK;
}

gb_status table_reject_cell(const table_reader *input, size_t column, span cell,
                            const char *predicate, gb_error *error) {
    if (cell.text >= input->text.end && input->files.count > 1)
        return GB_FAIL(error, GB_ERROR_FORMAT, "in a file after %s, '%s' in column '%s' %.500s",
                       input->text.input.name, excerpt_of(cell).text,
                       EXCERPT(input->columns[column].name), predicate);
    return window_fail(&input->text, cell.text, error, "'%s' in column '%s' %s",
                       excerpt_of(cell).text, EXCERPT(input->columns[column].name), predicate);
}

static gb_status report_flaw(const table_reader *input, const flaw *found, gb_error *error) {
    if (found->kind == FLAW_CELL)
        return table_reject_cell(input, input->order[found->count], found->text,
                                 found->predicate.message, error);
    if (found->kind == FLAW_HEADER)
        return window_fail(&input->text, found->text.text, error,
                           "this row is the header again; remove it, or if files were joined, "
                           "give them apart");
    return window_fail(&input->text, found->text.text, error,
                       "this row has %zu field%s, but the %s has %zu", found->count,
                       plural(found->count), input->has_header ? "header" : "table",
                       input->column_count);
}

static void move_down(void *target, const void *items, size_t bytes) {
    if (target != items) memmove(target, items, bytes);
}

static bool begins_totals(const table_reader *input, const piece *part) {
    const char *const first = part->last_row + (*part->last_row == '"');
    const char stops[] = {input->options.delimiter, '"', '\r', '\n', '\0'};
    return !input->fields[0].totals_are_data &&
           column_says_total((span){first, strcspn(first, stops)});
}

/* Closes the gaps that empty rows and line ends inside quotes left between the pieces. */
static gb_status gather_pieces(table_reader *input, const block *work, table_rows *rows,
                               gb_error *error) {
    const piece *last = NULL;
    for (size_t i = 0; i < work->count; i++) {
        const piece *const part = &work->pieces[i];
        if (part->first_flaw.kind != FLAW_NONE) return report_flaw(input, &part->first_flaw, error);
        move_down(rows->values + rows->count * input->value_slots, part->values,
                  part->rows * input->value_slots * sizeof *rows->values);
        move_down(rows->texts + rows->fresh * input->text_slots, part->texts,
                  part->rows * input->text_slots * sizeof *rows->texts);
        rows->count += part->rows;
        rows->fresh += part->rows;
        input->rows += part->rows;
        input->empty_rows += part->empty_rows;
        input->text.next_line += part->lines;
        input->text.next = part->end;
        if (part->rows > 0) last = part;
    }
    if (last)
        input->totals_line =
            begins_totals(input, last) ? window_line(&input->text, last->last_row) : 0;
    return GB_OK;
}

static gb_status read_block(table_reader *input, block *work, table_rows *rows, gb_error *error) {
    window *const text = &input->text;
    GB_TRY(window_refill(text, error));
    if (text->next == text->end) return GB_OK;
    if (input->is_sparse) return libsvm_read(input, rows, error);
    cut_pieces(work);
    if (work->count == 0) return window_fail_endless(text, error);

    gb_parallel_for(input->threads, (int64_t)work->count, measure_task, work);
    GB_TRY(place_pieces(work, rows, error));
    gb_parallel_for(input->threads, (int64_t)work->count, parse_task, work);
    GB_TRY(gather_pieces(input, work, rows, error));
    return text->input.ended && text->next < text->end ? window_fail_endless(text, error) : GB_OK;
}

static gb_status read_on(table_reader *input, block *work, table_rows *rows, gb_error *error) {
    if (window_is_spent(&input->text)) return sequel_open(input, error);
    GB_TRY(read_block(input, work, rows, error));
    input->file_rows += rows->fresh;
    if (!window_is_spent(&input->text) || !input->totals_line || input->file_rows < 2) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "%s, line %" PRIu64
                   ": the last row looks like totals; remove it, or move it up if it is data",
                   input->text.input.name, input->totals_line);
}

static bool has_ended(const table_reader *input) {
    return window_is_spent(&input->text) && input->unread.first >= input->unread.end;
}

gb_status table_read(table_reader *input, table_rows *rows, gb_error *error) {
    if (!input->has_begun) {
        settle_options(input);
        sequel_arrange(input);
        input->has_begun = true;
    }
    block *const work = gb_allocate(1, sizeof *work);
    if (!work) return GB_OUT_OF_MEMORY(error);
    work->input = input;

    gb_status status = GB_OK;
    rows->fresh = 0;
    while (status == GB_OK && rows->fresh == 0 && !has_ended(input))
        status = read_on(input, work, rows, error);
    gb_release(work);
    return status;
}

void table_rows_destroy(table_rows *rows) {
    free(rows->values);
    gb_release(rows->texts);
    gb_release(rows->entries.values);
    gb_release(rows->entries.indices);
    gb_release(rows->entries.starts);
    *rows = (table_rows){0};
}
