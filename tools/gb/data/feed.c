#include "data/feed.h"

#include "base/memory.h"
#include "data/binding.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "output/console.h"
#include "workers/team.h"

#include <inttypes.h>
#include <math.h>

/* Values that the model has never seen. */
typedef struct strangers {
    uint64_t count;
    excerpt first;
} strangers;

/* A feature whose cells name categories. One thread at a time turns them into numbers. */
struct text_feature {
    const table_column *column;
    categories *levels;
    meeting learned;
    strangers unseen;
    twins alike;
    bool out_of_memory;
};

/* ---- Opening -------------------------------------------------------------------------------- */

static value_type type_to_read(const feed *table, schema_column wanted, value_type seen) {
    if (table->learns) return seen;
    if (schema_levels(table->known, wanted.rank)) return VALUE_TEXT;
    if (seen == VALUE_DATE && table->known->imported) return VALUE_NUMBER;
    const value_type type = wanted.type == VALUE_MISSING ? seen : wanted.type;
    return type == VALUE_TEXT ? VALUE_NUMBER : type;
}

static gb_status want_text(feed *table, size_t feature, size_t column, gb_error *error) {
    schema *const known = table->known;
    if (!known->levels) known->levels = gb_allocate(known->feature_count, sizeof *known->levels);
    if (!table->texts) table->texts = gb_allocate(known->feature_count, sizeof *table->texts);
    if (!known->levels || !table->texts) return GB_OUT_OF_MEMORY(error);
    table_want_text(&table->input, column);
    const dictionary *const names = &known->levels[feature].names;
    for (size_t i = 0; i < names->count; i++)
        table->input.columns[column].totals_are_data |= column_says_total(span_of(names->words[i]));
    table->texts[table->text_count++] = (text_feature){.column = &table->input.columns[column],
                                                       .levels = &known->levels[feature],
                                                       .learned.avoided = table->missing};
    return GB_OK;
}

static gb_status want_features(feed *table, gb_error *error) {
    table_reader *const input = &table->input;
    for (size_t i = 0; !input->is_sparse && i < table->known->count; i++) {
        const schema_column wanted = table->known->columns[i];
        if (wanted.role != ROLE_FEATURE) continue;
        const size_t column = table->chosen.of[ROLE_FEATURE].items[wanted.rank];
        if (input->columns[column].value_slot != NO_SLOT)
            return GB_FAIL(error, GB_ERROR_FORMAT,
                           "the column '%s' of %s could be either of two features; spell its name "
                           "as the model does",
                           EXCERPT(input->columns[column].name), input->text.input.name);
        const value_type type = type_to_read(table, wanted, input->columns[column].type);
        table_want_values(input, column, type);
        if (type == VALUE_TEXT) GB_TRY(want_text(table, wanted.rank, column, error));
    }
    return GB_OK;
}

gb_status feed_open_first(feed *table, schema *known, file_list files, const settings *given,
                          gb_error *error) {
    *table = (feed){.known = known, .learns = true, .missing = given->missing};
    dictionary expected = {0};
    const gb_status status =
        given->label && dictionary_add(&expected, span_of(given->label)) == NOT_FOUND
            ? GB_OUT_OF_MEMORY(error)
            : table_open(&table->input, files, &given->table, &expected, (int32_t)given->threads,
                         error);
    dictionary_destroy(&expected);
    if (status != GB_OK) return status;
    GB_TRY(roles_assign(&table->chosen, known, &table->input, given, error));
    return want_features(table, error);
}

gb_status feed_open(feed *table, schema *known, file_list files, const settings *given,
                    gb_error *error) {
    *table = (feed){.known = known};
    GB_TRY(table_open(&table->input, files, &given->table, &known->names[ROLE_FEATURE],
                      (int32_t)given->threads, error));
    GB_TRY(binding_make(&table->chosen, known, &table->input, given, error));
    return want_features(table, error);
}

void feed_close(feed *table) {
    table_close(&table->input);
    roles_destroy(&table->chosen);
    table_rows_destroy(&table->rows);
    for (size_t i = 0; i < table->text_count; i++)
        meeting_destroy(&table->texts[i].learned);
    gb_release(table->texts);
    gb_release(table->renumberings);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static gb_status learn_cell(const feed *table, text_feature *feature, span cell, double *value,
                            gb_error *error) {
    const table_options *const options = &table->input.options;
    const text_reading reading = feature->column->reading;
    *value = NAN;
    if (reading == TEXT_LITERAL ? cell.length == 0 : value_is_missing(options, cell)) return GB_OK;
    numeral spelled;
    if (reading == TEXT_BY_VALUE && value_spell(options, cell, &spelled)) {
        if (spelled.value == table->missing) return GB_OK;
        cell = span_of(spelled.text);
    }
    return meeting_number(&feature->learned, cell, value, error);
}

static gb_status match_cell(const feed *table, text_feature *feature, span cell, double *value,
                            gb_error *error) {
    GB_TRY(categories_find(feature->levels, &table->input.options, cell, value, error));
    if (*value != NOT_FOUND) return GB_OK;
    if (feature->unseen.count++ == 0) feature->unseen.first = excerpt_of(cell);
    *value = NAN;
    return GB_OK;
}

static void number_cells(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const feed *const table = context;
    const table_rows *const rows = &table->rows;
    const size_t stride = table->input.value_slots, text_stride = table->input.text_slots;
    text_feature *const feature = &table->texts[index];
    const span *const cells = rows->texts + feature->column->text_slot;
    double *const values =
        rows->values + (rows->count - rows->fresh) * stride + feature->column->value_slot;
    gb_error unused;
    for (size_t row = 0; row < rows->fresh && !feature->out_of_memory; row++)
        feature->out_of_memory =
            (table->learns ? learn_cell : match_cell)(table, feature, cells[row * text_stride],
                                                      &values[row * stride], &unused) != GB_OK;
}

gb_status feed_read(feed *table, gb_error *error) {
    GB_TRY(table_read(&table->input, &table->rows, error));
    if (table->rows.fresh == 0) return GB_OK;
    gb_parallel_for(table->input.threads, (int64_t)table->text_count, number_cells, table);
    for (size_t i = 0; i < table->text_count; i++)
        if (table->texts[i].out_of_memory) return GB_OUT_OF_MEMORY(error);
    return GB_OK;
}

gb_matrix feed_matrix(const feed *table, size_t first, size_t count) {
    const table_rows *const rows = &table->rows;
    const bool grows = table->learns && table->input.is_sparse;
    const size_t features = grows ? GB_MAX(table->input.index_end, 1) : table->known->feature_count;
    if (!table->input.is_sparse)
        return gb_matrix_dense(rows->values + first * features, GB_FLOAT64, (int64_t)count,
                               (int64_t)features);
    return (gb_matrix){.size = sizeof(gb_matrix),
                       .values = rows->entries.values,
                       .type = GB_FLOAT64,
                       .rows = (int64_t)count,
                       .columns = (int64_t)features,
                       .row_starts = rows->entries.starts + first,
                       .indices = rows->entries.indices};
}

value_type feed_type(const feed *table, size_t feature) {
    if (table->input.is_sparse) return VALUE_NUMBER;
    return table->input.columns[table->chosen.of[ROLE_FEATURE].items[feature]].type;
}

/* ---- After the last row --------------------------------------------------------------------- */

/* What one worker has seen of the table. */
typedef struct extent {
    uint64_t rows, empty_rows, title_lines, index_end;
} extent;

static gb_status add_counts(feed *table, const gb_workers *team, gb_error *error) {
    table_reader *const input = &table->input;
    const extent own = {input->rows, input->empty_rows, input->title_lines, input->index_end};
    gb_gathered all;
    const gb_status status = gb_team_gather(team, &own, sizeof own, &all, error);
    for (uint32_t rank = 0; status == GB_OK && rank < team->count; rank++) {
        const extent other = ((const extent *)all.bytes)[rank];
        input->index_end = GB_MAX(other.index_end, input->index_end);
        if (rank == team->rank) continue;
        input->rows += other.rows;
        input->empty_rows += other.empty_rows;
        input->title_lines += other.title_lines;
    }
    if (table->learns && input->is_sparse)
        table->known->feature_count =
            GB_MAX(table->known->feature_count, GB_MAX(input->index_end, 1));
    gb_gathered_clear(&all);
    return status;
}

static gb_status add_strangers(strangers *unseen, const gb_workers *team, gb_error *error) {
    gb_gathered all;
    const gb_status status = gb_team_gather(team, unseen, sizeof *unseen, &all, error);
    *unseen = (strangers){0};
    for (uint32_t rank = 0; status == GB_OK && rank < team->count; rank++) {
        const strangers *const other = (const strangers *)all.bytes + rank;
        if (unseen->count == 0) unseen->first = other->first;
        unseen->count += other->count;
    }
    gb_gathered_clear(&all);
    return status;
}

static gb_status sort_levels(feed *table, text_feature *feature, const gb_workers *team,
                             gb_error *error) {
    if (!table->renumberings)
        table->renumberings = gb_allocate(table->known->feature_count, sizeof(gb_renumbering));
    if (!table->renumberings) return GB_OUT_OF_MEMORY(error);
    GB_TRY(meeting_end(&feature->learned, team, feature->levels, error));
    table->renumberings[feature->column->value_slot] = feature->learned.renumbering;
    return categories_find_twins(feature->levels, &feature->alike, error);
}

gb_status feed_conclude(feed *table, const gb_workers *team, gb_error *error) {
    for (size_t i = 0; i < table->text_count; i++)
        GB_TRY(table->learns ? sort_levels(table, &table->texts[i], team, error)
                             : add_strangers(&table->texts[i].unseen, team, error));
    return add_counts(table, team, error);
}

/* ---- The summary ---------------------------------------------------------------------------- */

static void report_types(const feed *table) {
    static const char *const nouns[] = {"number", "boolean", "date", "categorical"};
    size_t counts[VALUE_MISSING] = {0};
    for (size_t i = 0; i < table->known->feature_count; i++)
        counts[feed_type(table, i)]++;
    char line[200] = "";
    int length = 0;
    for (value_type type = 0; type <= VALUE_TEXT; type++)
        if (counts[type] > 0)
            length += sprintf(line + length, "%s%zu %s%s", length ? ", " : "", counts[type],
                              nouns[type], type == VALUE_TEXT ? "" : plural(counts[type]));
    console_note("features", "%s", line);
}

static void report_doubts(const feed *table) {
    const name_list *const identifiers = &table->chosen.identifiers;
    if (identifiers->count > 0)
        console_note("left out", "%s, which look%s (--use overrides)", identifiers->text,
                     identifiers->count == 1 ? "s like an identifier" : " like identifiers");
    for (size_t i = 0; i < table->text_count; i++) {
        const text_feature *const each = &table->texts[i];
        if (each->column->has_values)
            console_note("check", "'%s' mixes words with numbers or dates, and all are categories",
                         EXCERPT(each->column->name));
        if (each->alike.first && each->column->reading != TEXT_LITERAL)
            console_note("check", "'%s' has both '%s' and '%s', which are two categories",
                         EXCERPT(each->column->name), EXCERPT(each->alike.first),
                         EXCERPT(each->alike.second));
    }
}

void feed_report_strangers(const feed *table) {
    for (size_t i = 0; i < table->text_count; i++) {
        const text_feature *const each = &table->texts[i];
        if (each->unseen.count > 0)
            console_note("unseen", "%" PRIu64 " value%s of '%s', such as '%s', taken as missing",
                         each->unseen.count, plural(each->unseen.count),
                         EXCERPT(each->column->name), each->unseen.first.text);
    }
    if (table->input.index_end > table->known->feature_count)
        console_note("unseen", "indices from %zu to %zu, which the model has no use for",
                     table->known->feature_count, table->input.index_end - 1);
}

void feed_report(const feed *table) {
    table_report(&table->input);
    if (table->learns) {
        report_types(table);
        report_doubts(table);
        return;
    }
    const char *const way = table->chosen.by_name ? "name" : "position";
    console_note("features", "%zu, matched by %s", table->known->feature_count,
                 table->input.is_sparse ? "index" : way);
    feed_report_strangers(table);
}
