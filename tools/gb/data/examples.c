#include "data/examples.h"

#include "base/memory.h"
#include "gb_random.h"
#include "output/console.h"
#include "workers/team.h"

/* The first of the table's files that has such a file beside it, or NULL. */
static const char *first_with(const examples *rows, const char *suffix) {
    const file_list files = rows->table.input.files;
    for (size_t file = 0; file < files.count; file++)
        if (beside_exists(files.paths[file], suffix)) return files.paths[file];
    return NULL;
}

gb_status examples_begin(examples *rows, const settings *given, gb_error *error) {
    feed *const table = &rows->table;
    rows->has_weight_files = given->weight_file;
    if (given->weight_file) table->chosen.of[ROLE_WEIGHT].count = 0;
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        if (role != ROLE_IGNORED) GB_TRY(targets_want(&rows->found, table, role, error));
    rows->has_group_files =
        table->chosen.of[ROLE_GROUP].count == 0 && first_with(rows, BESIDE_GROUPS);
    return GB_OK;
}

bool examples_have(const examples *rows, column_role role) {
    return (rows->found.is_read[role] && rows->table.chosen.of[role].count > 0) ||
           (role == ROLE_WEIGHT && rows->has_weight_files) ||
           (role == ROLE_GROUP && rows->has_group_files);
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Goes on to the files beside the one that the latest rows are from, if there are any rows. */
static gb_status follow_beside(examples *rows, gb_error *error) {
    const table_reader *const input = &rows->table.input;
    const size_t end = rows->table.rows.fresh > 0 ? input->file + 1 : 0;
    if (end == rows->beside_end) return GB_OK;
    GB_TRY(beside_check_end(&rows->sizes, error));
    GB_TRY(beside_check_end(&rows->weights, error));
    beside_close(&rows->sizes);
    beside_close(&rows->weights);
    rows->beside_end = end;
    if (end == 0) return GB_OK;
    const char *const path = input->files.paths[input->file];
    if (rows->has_group_files) GB_TRY(beside_open(&rows->sizes, path, BESIDE_GROUPS, error));
    return rows->has_weight_files ? beside_open(&rows->weights, path, BESIDE_WEIGHTS, error)
                                  : GB_OK;
}

static gb_status read_beside(examples *rows, column_role role, beside_file *file, gb_error *error) {
    const table_rows *const held = &rows->table.rows;
    double **const values = &rows->found.values[role];
    if (!file->numbers) return GB_OK;
    if (!gb_reserve(values, &rows->found.capacities[role], held->count, sizeof **values))
        return GB_OUT_OF_MEMORY(error);
    beside_read(file, held->fresh, *values + held->count - held->fresh);
    return GB_OK;
}

/* A group has the same number on every worker: a hash of its name, or its place in its file. */
static int64_t group_number(const examples *rows, double place) {
    if (rows->has_group_files) return (int64_t)(rows->table.input.file << 32) + (int64_t)place;
    uint64_t hash = 0;
    for (const char *letter = rows->found.groups.aliases.words[(size_t)place]; *letter; letter++)
        hash = gb_random(hash, (uint8_t)*letter);
    return (int64_t)hash;
}

static gb_status number_groups(examples *rows, gb_error *error) {
    const double *const places = rows->found.values[ROLE_GROUP];
    const size_t end = rows->table.rows.count, first = end - rows->table.rows.fresh;
    if (!places) return GB_OK;
    if (!gb_reserve(&rows->groups, &rows->group_capacity, end, sizeof *rows->groups))
        return GB_OUT_OF_MEMORY(error);
    for (size_t row = first; row < end; row++)
        rows->groups[row] = row > first && places[row] == places[row - 1]
                                ? rows->groups[row - 1]
                                : group_number(rows, places[row]);
    return GB_OK;
}

/* Adds to the rows that are held. */
static gb_status read_block(examples *rows, gb_error *error) {
    feed *const table = &rows->table;
    GB_TRY(feed_read(table, error));
    GB_TRY(follow_beside(rows, error));
    if (table->rows.fresh == 0) return GB_OK;
    console_progress("reading", table->input.rows, 0, "rows");
    GB_TRY(targets_read(&rows->found, table, error));
    GB_TRY(read_beside(rows, ROLE_WEIGHT, &rows->weights, error));
    GB_TRY(read_beside(rows, ROLE_GROUP, &rows->sizes, error));
    return number_groups(rows, error);
}

static gb_status part_bounds(examples *rows, gb_error *error) {
    const size_t count = rows->table.rows.count;
    if (!rows->table.known->has_bounds || rows->batch.targets != 2) return GB_OK;
    if (!gb_reserve(&rows->upper_bounds, &rows->bound_capacity, count, sizeof(double)))
        return GB_OUT_OF_MEMORY(error);
    double *const labels = rows->found.values[ROLE_LABEL];
    for (size_t row = 0; row < count; row++) {
        rows->upper_bounds[row] = labels[2 * row + 1];
        labels[row] = labels[2 * row];
    }
    rows->batch.upper_bounds = rows->upper_bounds;
    rows->batch.targets = 1;
    return GB_OK;
}

static gb_status make_batch(examples *rows, gb_error *error) {
    rows->batch = (gb_batch){.size = sizeof rows->batch};
    if (rows->table.rows.count == 0) return GB_OK;
    rows->matrix = feed_matrix(&rows->table, 0, rows->table.rows.count);
    rows->batch = (gb_batch){
        .size = sizeof rows->batch,
        .matrix = &rows->matrix,
        .labels = rows->found.values[ROLE_LABEL],
        .weights = rows->found.values[ROLE_WEIGHT],
        .offsets = rows->found.values[ROLE_OFFSET],
        .groups = rows->groups,
        .targets = (uint32_t)rows->table.chosen.of[ROLE_LABEL].count,
        .offset_columns = (uint32_t)rows->table.chosen.of[ROLE_OFFSET].count,
    };
    return part_bounds(rows, error);
}

gb_status examples_next(examples *rows, gb_error *error) {
    rows->table.rows.count = 0;
    GB_TRY(read_block(rows, error));
    return make_batch(rows, error);
}

gb_status examples_read_all(examples *rows, const settings *given, gb_error *error) {
    GB_TRY(examples_begin(rows, given, error));
    do
        GB_TRY(read_block(rows, error));
    while (rows->table.rows.fresh > 0);
    GB_TRY(examples_require_rows(rows, &given->team, error));
    return make_batch(rows, error);
}

gb_status examples_require_rows(const examples *rows, const gb_workers *team, gb_error *error) {
    const table_reader *const input = &rows->table.input;
    bool has_rows = input->rows > 0;
    GB_TRY(gb_team_any(team, &has_rows, error));
    if (has_rows) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s %s a header but no rows", table_name_of(input).text,
                   input->files.count > 1 ? "have" : "has");
}

gb_status examples_conclude(examples *rows, const gb_workers *team, gb_error *error) {
    const feed *const table = &rows->table;
    GB_TRY(feed_conclude(&rows->table, team, error));
    if (!targets_learn_classes(table)) return GB_OK;

    categories *const classes = &table->known->classes;
    const table_column *const label = &table->input.columns[table->chosen.of[ROLE_LABEL].items[0]];
    twins alike;
    GB_TRY(meeting_end(&rows->found.classes, team, classes, error));
    GB_TRY(categories_find_twins(classes, &alike, error));
    if (!alike.first || label->reading == TEXT_LITERAL) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "the labels '%s' and '%s' in %s look like one class; spell them alike, or name "
                   "the column in --text if they are two",
                   EXCERPT(alike.first), EXCERPT(alike.second), table_name_of(&table->input).text);
}

void examples_destroy(examples *rows) {
    feed_close(&rows->table);
    targets_destroy(&rows->found);
    beside_close(&rows->weights);
    beside_close(&rows->sizes);
    gb_release(rows->groups);
    gb_release(rows->upper_bounds);
}

/* ---- The summary ---------------------------------------------------------------------------- */

static void report_role(const examples *rows, column_role role) {
    const feed *const table = &rows->table;
    name_list columns = {0}, classes = {0};
    for (size_t i = 0; i < table->chosen.of[role].count; i++)
        name_list_add(&columns, table->input.columns[table->chosen.of[role].items[i]].name);
    for (size_t i = 0; role == ROLE_LABEL && i < table->known->classes.names.count; i++)
        name_list_add(&classes, table->known->classes.names.words[i]);
    const char *const suffix = role == ROLE_GROUP ? BESIDE_GROUPS : BESIDE_WEIGHTS;
    const char *const first = columns.count > 0 ? NULL : first_with(rows, suffix);
    if (columns.count > 0)
        console_note(role_names[role], "%s%s%s", columns.text,
                     classes.count > 0 ? ", with the classes " : "", classes.text);
    else if (first)
        console_note(role_names[role], "from %s%s%s", first, suffix,
                     table->input.files.count > 1 ? " and so on" : "");
}

void examples_report(const examples *rows) {
    feed_report(&rows->table);
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        if (examples_have(rows, role)) report_role(rows, role);
    const char *const weighed = first_with(rows, BESIDE_WEIGHTS);
    if (weighed && !examples_have(rows, ROLE_WEIGHT))
        console_note("check", "%s" BESIDE_WEIGHTS " counts only with --weight-file", weighed);
}
