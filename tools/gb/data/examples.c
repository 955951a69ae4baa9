#include "data/examples.h"

#include "base/memory.h"
#include "data/beside.h"
#include "gb_support.h"
#include "output/console.h"

#include <math.h>

static gb_status settle_classes(examples *rows, gb_error *error) {
    const feed *const table = &rows->table;
    categories *const classes = &table->known->classes;
    const table_column *const label = &table->input.columns[table->chosen.of[ROLE_LABEL].items[0]];
    twins alike;
    GB_TRY(categories_find_twins(classes, &alike, error));
    if (alike.first && label->reading != TEXT_LITERAL)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "the labels '%s' and '%s' in %s look like one class; spell them alike, or "
                       "name the column in --text if they are two",
                       EXCERPT(alike.first), EXCERPT(alike.second), table->input.text.input.name);
    return categories_sort(classes, NAN, rows->found.values[ROLE_LABEL], table->rows.count, 1,
                           error);
}

static gb_status read_rows(examples *rows, gb_error *error) {
    feed *const table = &rows->table;
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        if (role != ROLE_IGNORED) GB_TRY(targets_want(&rows->found, table, role, error));
    do {
        GB_TRY(feed_read(table, error));
        if (table->rows.count == 0)
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s has a header but no rows",
                           table->input.text.input.name);
        GB_TRY(targets_read(&rows->found, table, error));
        console_progress("reading", table->input.rows, 0, "rows");
    } while (table->rows.fresh > 0);
    return table->learns && table->known->classes.names.count ? settle_classes(rows, error) : GB_OK;
}

static gb_status read_beside(examples *rows, const settings *given, gb_error *error) {
    const char *const path = rows->table.path;
    const size_t count = rows->table.rows.count;
    double **const values = rows->found.values;
    if (!values[ROLE_GROUP] && beside_exists(path, BESIDE_GROUPS)) {
        values[ROLE_GROUP] = gb_allocate(count, sizeof(double));
        if (!values[ROLE_GROUP]) return GB_OUT_OF_MEMORY(error);
        GB_TRY(beside_read_groups(path, count, values[ROLE_GROUP], error));
    }
    if (!given->weight_file) return GB_OK;
    gb_release(values[ROLE_WEIGHT]);
    rows->table.chosen.of[ROLE_WEIGHT].count = 0;
    values[ROLE_WEIGHT] = gb_allocate(count, sizeof(double));
    if (!values[ROLE_WEIGHT]) return GB_OUT_OF_MEMORY(error);
    return beside_read_weights(path, count, values[ROLE_WEIGHT], error);
}

static gb_status number_groups(examples *rows, gb_error *error) {
    const double *const groups = rows->found.values[ROLE_GROUP];
    if (!groups) return GB_OK;
    rows->source.groups = rows->groups = gb_allocate(rows->table.rows.count, sizeof *rows->groups);
    if (!rows->groups) return GB_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows->table.rows.count; row++)
        rows->groups[row] = (int64_t)groups[row];
    return GB_OK;
}

static gb_status part_bounds(examples *rows, gb_error *error) {
    if (!rows->table.known->has_bounds || rows->source.targets != 2) return GB_OK;
    rows->upper_bounds = gb_allocate(rows->table.rows.count, sizeof *rows->upper_bounds);
    if (!rows->upper_bounds) return GB_OUT_OF_MEMORY(error);
    double *const labels = rows->found.values[ROLE_LABEL];
    for (size_t row = 0; row < rows->table.rows.count; row++) {
        rows->upper_bounds[row] = labels[2 * row + 1];
        labels[row] = labels[2 * row];
    }
    rows->source.upper_bounds = rows->upper_bounds;
    rows->source.targets = 1;
    return GB_OK;
}

gb_status examples_read(examples *rows, const settings *given, gb_error *error) {
    GB_TRY(read_rows(rows, error));
    GB_TRY(read_beside(rows, given, error));
    rows->matrix = feed_matrix(&rows->table, 0, rows->table.rows.count);
    rows->source = (gb_dataset_source){
        .size = sizeof rows->source,
        .matrix = &rows->matrix,
        .labels = rows->found.values[ROLE_LABEL],
        .weights = rows->found.values[ROLE_WEIGHT],
        .offsets = rows->found.values[ROLE_OFFSET],
        .targets = (uint32_t)rows->table.chosen.of[ROLE_LABEL].count,
        .offset_columns = (uint32_t)rows->table.chosen.of[ROLE_OFFSET].count,
    };
    GB_TRY(number_groups(rows, error));
    return part_bounds(rows, error);
}

void examples_destroy(examples *rows) {
    feed_close(&rows->table);
    targets_destroy(&rows->found);
    gb_release(rows->groups);
    gb_release(rows->upper_bounds);
}

static void report_role(const examples *rows, column_role role) {
    const feed *const table = &rows->table;
    name_list columns = {0}, classes = {0};
    for (size_t i = 0; i < table->chosen.of[role].count; i++)
        name_list_add(&columns, table->input.columns[table->chosen.of[role].items[i]].name);
    for (size_t i = 0; role == ROLE_LABEL && i < table->known->classes.names.count; i++)
        name_list_add(&classes, table->known->classes.names.words[i]);
    if (columns.count > 0)
        console_note(role_names[role], "%s%s%s", columns.text,
                     classes.count > 0 ? ", with the classes " : "", classes.text);
    else
        console_note(role_names[role], "from %s%s", table->path,
                     role == ROLE_GROUP ? BESIDE_GROUPS : BESIDE_WEIGHTS);
}

void examples_report(const examples *rows) {
    feed_report(&rows->table);
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        if (rows->found.values[role]) report_role(rows, role);
    if (!rows->source.weights && beside_exists(rows->table.path, BESIDE_WEIGHTS))
        console_note("check", "%s" BESIDE_WEIGHTS " counts only with --weight-file",
                     rows->table.path);
}
