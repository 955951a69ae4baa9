#include "output/console.h"
#include "table/table.h"

#include <inttypes.h>
#include <stdio.h>

static const char *delimiter_name(char delimiter) {
    switch (delimiter) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    case '|': return "bar";
    case ' ': return "space";
    default: return "custom";
    }
}

table_name table_name_of(const table_reader *input) {
    const file_list files = input->files;
    table_name name;
    if (files.count == 1)
        snprintf(name.text, sizeof name.text, "%s", input->text.input.name);
    else
        snprintf(name.text, sizeof name.text, "%zu files, '%.250s' to '%.250s'", files.count,
                 files.paths[0], files.paths[files.count - 1]);
    return name;
}

void table_report(const table_reader *input) {
    static const char *const date_orders[] = {"", ", day before month", ", month before day"};
    const table_options *const options = &input->options;
    if (input->is_sparse)
        console_note("table", "%" PRIu64 " row%s from %s (LIBSVM)", input->rows,
                     plural(input->rows), table_name_of(input).text);
    else
        console_note(
            "table", "%" PRIu64 " row%s of %zu column%s from %s (%s-separated, %s%s%s)",
            input->rows, plural(input->rows), input->column_count, plural(input->column_count),
            table_name_of(input).text, delimiter_name(options->delimiter),
            input->has_header ? "with a header" : "no header",
            options->decimal_mark == ',' ? ", decimal commas" : "", date_orders[options->dates]);
    if (input->title_lines > 0)
        console_note("skipped", "%" PRIu64 " line%s above the table", input->title_lines,
                     plural(input->title_lines));
    if (input->empty_rows > 0)
        console_note("skipped", "%" PRIu64 " empty row%s", input->empty_rows,
                     plural(input->empty_rows));
}
