#include "data/beside.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"
#include "table/table.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

typedef struct number_file {
    char path[PATH_MAX + sizeof BESIDE_WEIGHTS];
    const char *paths; /* A list of that one. */
    table_reader input;
    table_rows rows;
} number_file;

bool beside_exists(const char *table, const char *suffix) {
    char path[PATH_MAX + sizeof BESIDE_WEIGHTS];
    snprintf(path, sizeof path, "%s%s", table, suffix);
    return !file_is_standard(table) && access(path, F_OK) == 0;
}

static gb_status read_numbers(number_file *file, gb_error *error) {
    const table_options plain = {.delimiter = ',', .decimal_mark = '.', .no_header = true};
    const dictionary no_names = {0};
    GB_TRY(table_open(&file->input, file_list_of(&file->paths), &plain, &no_names, 1, error));
    if (file->input.column_count != 1)
        return GB_FAIL(error, GB_ERROR_FORMAT, "%s must have one number on each line",
                       file->input.text.input.name);
    table_want_values(&file->input, 0, VALUE_NUMBER);
    do
        GB_TRY(table_read(&file->input, &file->rows, error));
    while (file->rows.fresh > 0);
    return GB_OK;
}

static gb_status take_numbers(beside_file *self, const number_file *file, gb_error *error) {
    snprintf(self->name, sizeof self->name, "%s", file->input.text.input.name);
    self->count = file->rows.count;
    self->numbers = gb_duplicate(file->rows.values, self->count, sizeof *self->numbers);
    if (!self->numbers) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < self->count; i++) {
        const double size = self->has_sizes ? self->numbers[i] : 1;
        if (!(size >= 0 && size <= GB_MOST_ROWS) || size != trunc(size))
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s has %g for the size of a group", self->name,
                           size);
        self->rows += (uint64_t)size;
    }
    return GB_OK;
}

gb_status beside_open(beside_file *file, const char *table, const char *suffix, gb_error *error) {
    *file = (beside_file){.has_sizes = strcmp(suffix, BESIDE_GROUPS) == 0};
    number_file *const text = gb_allocate(1, sizeof *text);
    if (!text) return GB_OUT_OF_MEMORY(error);
    snprintf(text->path, sizeof text->path, "%s%s", table, suffix);
    text->paths = text->path;
    gb_status status = read_numbers(text, error);
    if (status == GB_OK) status = take_numbers(file, text, error);
    table_close(&text->input);
    table_rows_destroy(&text->rows);
    gb_release(text);
    return status;
}

void beside_read(beside_file *file, size_t rows, double *values) {
    for (size_t i = 0; i < rows; i++, file->used++) {
        const bool has_row = file->used < file->rows;
        while (has_row && file->has_sizes && file->used == file->group_end)
            file->group_end += (uint64_t)file->numbers[file->group++];
        values[i] = has_row && !file->has_sizes ? file->numbers[file->used] : (double)file->group;
    }
}

gb_status beside_check_end(const beside_file *file, gb_error *error) {
    if (file->used == file->rows) return GB_OK;
    if (file->has_sizes)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "the groups in %s have %" PRIu64 " rows, but the table has %" PRIu64,
                       file->name, file->rows, file->used);
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "%s has %" PRIu64 " weights, but the table has %" PRIu64 " rows", file->name,
                   file->rows, file->used);
}

void beside_close(beside_file *file) {
    gb_release(file->numbers);
    *file = (beside_file){0};
}
