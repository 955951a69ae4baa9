#include "base/memory.h"
#include "command.h"
#include "data/scoring.h"
#include "gb_support.h"
#include "output/console.h"
#include "report/page.h"

typedef struct explaining {
    const settings *given;
    subject model;
    size_t features, outputs;
    gb_background *background;
    uint64_t background_rows;
    double *bases; /* For each output. */
    gb_reason_options reasons;
    digest summary;
    output_file page;
} explaining;

/* ---- What every method shares --------------------------------------------------------------- */

static gb_status read_background(explaining *self, feed *table, gb_error *error) {
    const settings options = {.table = self->given->table,
                              .threads = self->given->threads,
                              .ignore = self->given->ignore,
                              .offset = self->given->offset};
    GB_TRY(feed_open(table, &self->model.known, file_list_of(&self->given->background), &options,
                     error));
    do
        GB_TRY(feed_read(table, error));
    while (table->rows.fresh > 0);
    self->background_rows = table->rows.count;
    if (table->rows.count == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "the background %s has no rows",
                       table->input.text.input.name);
    console_note("against", "%zu row%s from %s", table->rows.count, plural(table->rows.count),
                 table->input.text.input.name);
    feed_report_strangers(table);

    const gb_matrix rows = feed_matrix(table, 0, table->rows.count);
    const gb_quantity quantity =
        self->given->probability ? GB_QUANTITY_PROBABILITY : GB_QUANTITY_MARGIN;
    return gb_background_create(self->model.model, &rows, quantity, &self->model.run,
                                &self->background, error);
}

static gb_status load_background(explaining *self, gb_error *error) {
    feed table = {0};
    const gb_status status = read_background(self, &table, error);
    feed_close(&table);
    self->model.run.background = self->background;
    return status;
}

/* Starts each line with its class or output, if there are several. */
static gb_status prepare_lines(scoring *job, heading *columns, gb_error *error) {
    explaining *const self = job->context;
    subject *const model = &self->model;
    if (self->given->probability && job->table->chosen.of[ROLE_OFFSET].count > 0)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "with an offset only the margin can be explained; leave out --probability");
    GB_TRY(schema_name(&model->known, error));
    if (self->given->background) GB_TRY(load_background(self, error));
    self->features = model->info->forest->features;
    self->outputs = job->lines_per_row = model->info->forest->outputs;
    self->bases = gb_allocate(self->outputs, sizeof *self->bases);
    if (!self->bases) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_base_values(model->model, &model->run, self->bases, error));

    if (!self->given->top) columns->reserved = &model->known.names[ROLE_FEATURE];
    if (self->outputs == 1) return GB_OK;
    return heading_add(columns, model->info->class_count ? "class" : "output", NULL, "_", error);
}

static void write_output(const explaining *self, size_t output, csv *lines) {
    if (self->outputs > 1) csv_text(lines, span_of(self->model.labels.words[output]));
}

static void write_feature(const explaining *self, size_t feature, csv *lines) {
    csv_text(lines, span_of(self->model.known.names[ROLE_FEATURE].words[feature]));
}

/* `values` is [feature][output]. */
static void write_shares(const explaining *self, const float *values, size_t output, csv *lines) {
    for (size_t feature = 0; feature < self->features; feature++)
        csv_float(lines, values[feature * self->outputs + output]);
}

static void write_base(const scoring *job, size_t row, size_t output, csv *lines) {
    const explaining *const self = job->context;
    csv_number(lines, self->bases[output] + scoring_offset(job, row, output));
}

/* ---- A value for every feature -------------------------------------------------------------- */

static gb_status prepare_values(scoring *job, heading *columns, gb_error *error) {
    explaining *const self = job->context;
    GB_TRY(prepare_lines(job, columns, error));
    job->result_bytes = sizeof(float) * self->features * self->outputs;
    GB_TRY(heading_add_reserved(columns, error));
    GB_TRY(heading_add(columns, "base_value", NULL, "_", error));
    if (!self->given->report) return GB_OK;
    if (!self->given->output) job->lines_per_row = 0;
    return digest_create(&self->summary, self->model.info, self->bases, error);
}

static gb_status compute_values(const scoring *job, gb_error *error) {
    explaining *const self = job->context;
    GB_TRY(gb_explain(self->model.model, &job->batch, &self->model.run, job->results, error));
    if (self->given->report) digest_add(&self->summary, job);
    return GB_OK;
}

static void write_values(const scoring *job, size_t row, size_t output, csv *lines) {
    write_output(job->context, output, lines);
    write_shares(job->context, scoring_results(job, row), output, lines);
    write_base(job, row, output, lines);
}

static gb_status write_report(const scoring *job, gb_error *error) {
    explaining *const self = job->context;
    if (!self->given->report) return GB_OK;
    if (job->rows_before == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "%s has no rows to report on",
                       job->table->input.text.input.name);
    const report facts = {self->page.stream, self->given,    &self->model,
                          job->table,        &self->summary, self->background_rows};
    page_write(&facts);
    GB_TRY(output_commit(&self->page, error));
    console_note("report", "%s", self->given->report);
    return GB_OK;
}

/* ---- The foremost features ------------------------------------------------------------------ */

static gb_status prepare_reasons(scoring *job, heading *columns, gb_error *error) {
    explaining *const self = job->context;
    GB_TRY(prepare_lines(job, columns, error));
    const uint32_t count = (uint32_t)GB_MIN(self->given->top, self->features);
    self->reasons = (gb_reason_options){sizeof self->reasons, count, self->given->order};
    job->result_bytes = sizeof(gb_reason) * count * self->outputs;
    for (uint32_t place = 1; place <= count; place++) {
        char number[NUMBER_MAX_LENGTH + 1] = "";
        number_format(number, place);
        GB_TRY(heading_add(columns, "feature", number, "_", error));
        GB_TRY(heading_add(columns, "contribution", number, "_", error));
    }
    return heading_add(columns, "base_value", NULL, "_", error);
}

static gb_status compute_reasons(const scoring *job, gb_error *error) {
    const explaining *const self = job->context;
    return gb_explain_reasons(self->model.model, &job->batch, &self->model.run, &self->reasons,
                              job->results, error);
}

static void write_reasons(const scoring *job, size_t row, size_t output, csv *lines) {
    const explaining *const self = job->context;
    const gb_reason *const reasons = scoring_results(job, row);
    write_output(self, output, lines);
    for (size_t i = output * self->reasons.count; i < (output + 1) * self->reasons.count; i++) {
        write_feature(self, reasons[i].index, lines);
        csv_float(lines, reasons[i].value);
    }
    write_base(job, row, output, lines);
}

/* ---- Interactions --------------------------------------------------------------------------- */

static gb_status prepare_interactions(scoring *job, heading *columns, gb_error *error) {
    enum { MOST_ROW_BYTES = 1 << 30 };
    const explaining *const self = job->context;
    GB_TRY(prepare_lines(job, columns, error));
    job->lines_per_row = self->outputs * self->features;
    if (job->lines_per_row > MOST_ROW_BYTES / sizeof(float) / self->features)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "with %zu features, one row's interactions are past the limit of 1 GiB",
                       self->features);
    job->result_bytes = sizeof(float) * self->features * job->lines_per_row;
    GB_TRY(heading_add(columns, "feature", NULL, "_", error));
    return heading_add_reserved(columns, error);
}

static gb_status compute_interactions(const scoring *job, gb_error *error) {
    return gb_explain_interactions(job->model->model, &job->batch, &job->model->run, job->results,
                                   error);
}

static void write_interactions(const scoring *job, size_t row, size_t line, csv *lines) {
    const explaining *const self = job->context;
    const size_t output = line / self->features, feature = line % self->features;
    const float *const values = scoring_results(job, row);
    write_output(self, output, lines);
    write_feature(self, feature, lines);
    write_shares(self, values + feature * self->features * self->outputs, output, lines);
}

/* ---- The command ---------------------------------------------------------------------------- */

static gb_status explain(explaining *self, gb_error *error) {
    static const scorer values = {"explain", prepare_values, compute_values, write_values,
                                  write_report};
    static const scorer reasons = {"explain", prepare_reasons, compute_reasons, write_reasons};
    static const scorer interactions = {"explain", prepare_interactions, compute_interactions,
                                        write_interactions};
    const settings *const given = self->given;
    if (given->report && given->output && output_is_same(given->report, given->output))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "--report and -o name the same file");
    if (given->report) GB_TRY(output_open(&self->page, given->report, given->inputs.list, error));
    GB_TRY(subject_open(&self->model, given, error));
    const scorer *const method = given->top ? &reasons : &values;
    return scoring_run(given->interactions ? &interactions : method, &self->model, self, given,
                       error);
}

static gb_status run_explain(const settings *given, gb_error *error) {
    explaining self = {.given = given};
    const gb_status status = explain(&self, error);
    output_discard(&self.page);
    digest_destroy(&self.summary);
    gb_release(self.bases);
    gb_background_destroy(self.background);
    subject_close(&self.model);
    return status;
}

const command explain_command = {
    .name = "explain",
    .synopsis = "MODEL FILE",
    .summary = "Give each feature's share of each prediction (SHAP)",
    .description = "Writes CSV with the exact SHAP values of each row of FILE: a column for each "
                   "feature, then base_value. They add up to the row's margin, which with two "
                   "classes is the log-odds of the second. With more classes, each row has a line "
                   "for each class.",
    .examples =
        "  gb explain loans.gb applicants.csv --keep id -o shap.csv\n"
        "  gb explain loans.gb applicants.csv --keep id --report loans.html\n"
        "  gb explain loans.gb declined.csv --top 4 --order highest --background good.csv\n",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = SCORING_OPTIONS | OPTION(REPORT) | OPTION(TOP) | OPTION(ORDER) | OPTION(BACKGROUND) |
               OPTION(PROBABILITY) | OPTION(INTERACTIONS) | OPTION(APPROXIMATE),
    .run = run_explain,
};
