#include "table/piece.h"

#include "gb_support.h"
#include "text/number.h"
#include "text/unicode.h"

void piece_measure(piece *part) {
    part->lines = count_line_ends(part->begin, part->end);
    part->suspect = unicode_find_flaw(part->begin, part->end);
}

/* A sound row has a byte for each column at the least, and a flawed one is the last. */
size_t piece_most_rows(const table_reader *input, const piece *part) {
    return GB_MIN(part->lines, (size_t)(part->end - part->begin) / input->column_count + 1);
}

typedef struct row_parser {
    const table_reader *input;
    scanner cursor;
    bool plain_numbers;
    double *values;
    span *texts;
    flaw *found;
} row_parser;

/* The common case, in one pass over the text: a number that fills its field. */
static bool take_plain_number(row_parser *row, const table_column *column) {
    if (column->value_slot == NO_SLOT || column->text_slot != NO_SLOT ||
        column->type != VALUE_NUMBER)
        return false;
    const char *const end =
        number_parse(row->cursor.at, row->cursor.end, &row->values[column->value_slot]);
    if (!end || !scanner_ends_field(&row->cursor, *end)) return false;
    row->cursor.at += end - row->cursor.at;
    return true;
}

static gb_status store_field(const row_parser *row, const table_column *column, field cell,
                             gb_error *error) {
    if (cell.malformed)
        return GB_FAIL(
            error, GB_ERROR_FORMAT,
            "has a misplaced quote; put the whole field in quotes, and double those inside it");
    if (column->value_slot != NO_SLOT && column->type != VALUE_TEXT)
        GB_TRY(value_read(&row->input->options, column->type, cell.text,
                          &row->values[column->value_slot], error));
    if (column->text_slot != NO_SLOT) row->texts[column->text_slot] = field_unescape(cell);
    return GB_OK;
}

/* Returns whether the record has another field. */
static bool take_field(row_parser *row, size_t index) {
    const table_column *const column = &row->input->fields[index];
    if (row->plain_numbers && take_plain_number(row, column)) return scanner_pass(&row->cursor);

    field cell;
    const bool more = scanner_next(&row->cursor, &cell);
    flaw *const found = row->found;
    if (found->kind == FLAW_NONE && store_field(row, column, cell, &found->predicate) != GB_OK) {
        found->kind = FLAW_CELL;
        found->text = cell.text;
        found->count = index;
    }
    return more;
}

/* A wrong width outranks a bad cell, because it is the likely cause of one. */
static void parse_row(row_parser *row) {
    const table_reader *const input = row->input;
    const char *const start = row->cursor.at;
    size_t count = 0;
    bool more = true, spilled = false;
    while (more && count < input->column_count)
        more = take_field(row, count++);
    for (field spare; more; count++) {
        more = scanner_next(&row->cursor, &spare);
        spilled |= spare.text.length > 0;
    }
    if (count == input->column_count || (count == input->width && !spilled)) return;
    *row->found = (flaw){.kind = FLAW_WIDTH, .text = {start, 0}, .count = count};
}

/* Files that were joined bring their headers, and perhaps their byte-order marks. */
static bool repeats_header(const table_reader *input, scanner row) {
    if (!input->has_header || input->column_count < 2) return false;
    if (row.end - row.at > 3 && memcmp(row.at, "\ufeff", 3) == 0) row.at += 3;
    size_t count = 0;
    for (bool more = true; more && count < input->column_count; count++) {
        const table_column *const column = &input->fields[count];
        field cell;
        more = scanner_next(&row, &cell);
        if (!span_equals(cell.text, span_of(column->has_heading ? column->name : ""))) return false;
    }
    return count == input->column_count;
}

/* Whether no row of words would be a flaw. */
static bool reads_only_text(const table_reader *input) {
    for (size_t i = 0; i < input->column_count; i++)
        if (input->columns[i].value_slot != NO_SLOT && input->columns[i].type != VALUE_TEXT)
            return false;
    return true;
}

void piece_parse(const table_reader *input, piece *part) {
    row_parser row = {
        .input = input,
        .cursor = {part->begin, part->end, input->options.delimiter},
        .plain_numbers = value_numbers_are_plain(&input->options),
        .values = part->values,
        .texts = part->texts,
        .found = &part->first_flaw,
    };
    const bool only_text = reads_only_text(input);
    while (row.cursor.at < part->end && part->first_flaw.kind == FLAW_NONE) {
        /* In a table of one column, "" is how a missing value differs from an empty row. */
        const bool lone_quotes = input->width == 1 && *row.cursor.at == '"';
        if (!lone_quotes && scanner_skip_empty(&row.cursor)) {
            part->empty_rows++;
            continue;
        }
        part->last_row = row.cursor.at;
        const scanner start = row.cursor;
        parse_row(&row);
        if ((only_text || part->first_flaw.kind != FLAW_NONE) && repeats_header(input, start))
            part->first_flaw = (flaw){.kind = FLAW_HEADER, .text = {start.at, 0}};
        row.values += input->value_slots;
        row.texts += input->text_slots;
        part->rows++;
    }
}
