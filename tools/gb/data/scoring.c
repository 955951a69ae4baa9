#include "data/scoring.h"

#include "base/memory.h"
#include "data/schema.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/output.h"
#include "table/lookup.h"
#include "text/number.h"

/* A batch's results fill at most BATCH_BYTES, unless that is too few rows for the fast kernels. Its
 * lines are formatted in slices, SLICES at once, and written in order. */
enum { BATCH_BYTES = 32 << 20, FEWEST_BATCH_ROWS = 256, SLICES = 64, SLICE_FIELDS = 8192 };

typedef struct stream {
    const scorer *method;
    scoring job;
    gb_model *model;
    dictionary labels;
    schema known;
    table_reader input;
    bool by_name;
    column_list kept;
    table_rows rows;
    size_t result_capacity;
    heading columns; /* The scorer's, and then the kept ones, which are written first. */
    output target;
    /* In `rows`, the batch starts at `batch_first`; lines are counted from there. */
    size_t batch_first, next_line, end_line, slice_lines;
    csv slices[SLICES];
} stream;

static void stream_destroy(stream *self) {
    output_discard(&self->target);
    for (int i = 0; i < SLICES; i++)
        gb_release(self->slices[i].text);
    dictionary_destroy(&self->columns.names);
    table_rows_destroy(&self->rows);
    gb_release(self->kept.items);
    table_close(&self->input);
    schema_destroy(&self->known);
    dictionary_destroy(&self->labels);
    gb_release(self->job.results);
    gb_release(self->job.constants);
    gb_model_destroy(self->model);
    gb_release(self);
}

/* ---- Setting out ---------------------------------------------------------------------------- */

static gb_status name_labels(dictionary *labels, const gb_model_info *model, gb_error *error) {
    const uint32_t count = model->class_count ? model->class_count : model->forest->outputs;
    for (uint32_t i = 0; i < count; i++) {
        char number[NUMBER_MAX_LENGTH + 1] = "";
        number_format(number, model->class_count ? model->class_labels[i] : i + 1);
        const char *const label = i < model->names->class_count ? model->names->classes[i] : number;
        if (dictionary_add(labels, span_of(label)) == NOT_FOUND) return GB_OUT_OF_MEMORY(error);
    }
    if (labels->count == count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "two of the model's classes have the same name");
}

static gb_status open_model(stream *self, const settings *given, gb_error *error) {
    GB_TRY(gb_model_load(given->operands[0], &self->model, error));
    const gb_model_info *const info = gb_model_describe(self->model);
    GB_TRY(schema_load(&self->known, info, error));
    GB_TRY(name_labels(&self->labels, info, error));
    self->job = (scoring){
        .model = self->model,
        .info = info,
        .run = {sizeof(gb_run_options), given->backend, (int32_t)given->threads,
                given->rounds.first, given->rounds.end, given->margin},
        .features = &self->known.features,
        .labels = self->labels.words,
    };
    return self->method->prepare(&self->job, &self->columns, error);
}

static gb_status open_table(stream *self, const settings *given, gb_error *error) {
    table_reader *const input = &self->input;
    GB_TRY(table_open(input, given->operands[1], &given->table, &self->known.features,
                      (int32_t)given->threads, error));
    GB_TRY(schema_bind(&self->known, input, &self->by_name, error));
    GB_TRY(lookup_columns(input, "--keep", &given->keep, &self->kept, error));
    for (size_t i = 0; i < self->kept.count; i++) {
        table_want_text(input, self->kept.items[i]);
        GB_TRY(heading_add(&self->columns, input->columns[self->kept.items[i]].name, NULL, "_input",
                           error));
    }
    return GB_OK;
}

/* ---- Writing -------------------------------------------------------------------------------- */

static gb_status write_slice(stream *self, csv *lines, gb_error *error) {
    if (lines->out_of_memory) return GB_OUT_OF_MEMORY(error);
    const size_t length = lines->length;
    lines->length = 0;
    return output_write(&self->target, lines->text, length, error);
}

static gb_status write_heading(stream *self, gb_error *error) {
    const dictionary *const names = &self->columns.names;
    for (size_t i = 0; i < names->count; i++)
        csv_text(self->slices,
                 span_of(names->words[(i + names->count - self->kept.count) % names->count]));
    csv_end_line(self->slices);
    return write_slice(self, self->slices, error);
}

static void format_slice(void *context, int64_t index, int32_t worker) {
    (void)worker;
    stream *const self = context;
    const scoring *const job = &self->job;
    csv lines = self->slices[index]; /* Neighbouring slices share a cache line. */
    const size_t first = self->next_line + (size_t)index * self->slice_lines;
    const size_t end = GB_MIN(first + self->slice_lines, self->end_line);
    for (size_t line = first; line < end; line++) {
        const size_t row = line / job->lines_per_row;
        const span *const texts =
            self->rows.texts + (self->batch_first + row) * self->input.text_slots;
        for (size_t i = 0; i < self->kept.count; i++)
            csv_text(&lines, texts[self->input.columns[self->kept.items[i]].text_slot]);
        self->method->write(job, (const char *)job->results + row * job->result_bytes,
                            line % job->lines_per_row, &lines);
        csv_end_line(&lines);
    }
    self->slices[index] = lines;
}

static gb_status write_batch(stream *self, size_t rows, gb_error *error) {
    self->slice_lines = GB_DIVIDE_UP(SLICE_FIELDS, self->columns.names.count);
    self->end_line = rows * self->job.lines_per_row;
    for (self->next_line = 0; self->next_line < self->end_line;
         self->next_line += SLICES * self->slice_lines) {
        const size_t count =
            GB_MIN(SLICES, GB_DIVIDE_UP(self->end_line - self->next_line, self->slice_lines));
        gb_parallel_for(self->input.threads, (int64_t)count, format_slice, self);
        for (size_t i = 0; i < count; i++)
            GB_TRY(write_slice(self, &self->slices[i], error));
    }
    return GB_OK;
}

/* ---- Streaming ------------------------------------------------------------------------------ */

/* The heading waits for the first results, so that a job that cannot start writes nothing. */
static gb_status score_batch(stream *self, size_t rows, gb_error *error) {
    scoring *const job = &self->job;
    const size_t features = self->input.value_slots;
    const uint64_t before = self->input.rows - self->rows.count + self->batch_first;
    if (!gb_reserve(&job->results, &self->result_capacity, rows, job->result_bytes))
        return GB_OUT_OF_MEMORY(error);
    const gb_matrix batch = gb_matrix_dense(self->rows.values + self->batch_first * features,
                                            GB_FLOAT64, (int64_t)rows, (int64_t)features);
    GB_TRY(self->method->compute(job, &batch, error));
    if (before == 0) GB_TRY(write_heading(self, error));
    GB_TRY(write_batch(self, rows, error));
    if (self->target.path) console_progress(self->method->activity, before + rows, 0, "rows");
    return GB_OK;
}

static gb_status score_table(stream *self, gb_error *error) {
    const size_t batch_rows = GB_MAX(FEWEST_BATCH_ROWS, BATCH_BYTES / self->job.result_bytes);
    do {
        self->rows.count = 0;
        GB_TRY(table_read(&self->input, &self->rows, error));
        for (self->batch_first = 0; self->batch_first < self->rows.count;
             self->batch_first += batch_rows)
            GB_TRY(
                score_batch(self, GB_MIN(batch_rows, self->rows.count - self->batch_first), error));
    } while (self->rows.fresh > 0);
    return self->input.rows == 0 ? write_heading(self, error) : GB_OK;
}

static gb_status run_stream(stream *self, const settings *given, gb_error *error) {
    GB_TRY(output_open(&self->target, given->output, given->operands, MAX_OPERANDS, error));
    GB_TRY(open_model(self, given, error));
    GB_TRY(open_table(self, given, error));
    GB_TRY(score_table(self, error));
    GB_TRY(output_commit(&self->target, error));
    table_report(&self->input);
    console_note("features", "%zu, matched by %s", self->input.value_slots,
                 self->by_name ? "name" : "position");
    if (self->input.rows > 0) console_note("backend", "%s", gb_backend_last_used());
    return GB_OK;
}

gb_status scoring_run(const scorer *method, const settings *given, gb_error *error) {
    stream *const self = gb_allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->method = method;
    const gb_status status = run_stream(self, given, error);
    stream_destroy(self);
    return status;
}
