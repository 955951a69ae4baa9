#include "data/scoring.h"

#include "base/memory.h"
#include "data/targets.h"
#include "gb_backends.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/output.h"

/* A batch's results fill at most BATCH_BYTES. If that is fewer rows than the fast kernels want,
 * they may grow to MOST_BATCH_BYTES, or to one row. Its lines are formatted in slices, SLICES at
 * once, and written in order. */
enum { BATCH_BYTES = 32 << 20, MOST_BATCH_BYTES = 128 << 20, WANTED_BATCH_ROWS = 256 };
enum { SLICES = 64, SLICE_FIELDS = 8192 };

typedef struct stream {
    const scorer *method;
    scoring job;
    feed table;
    targets found;
    column_list kept;
    size_t result_capacity;
    heading columns; /* The scorer's, and then the kept ones, which are written first. */
    output_file target;
    size_t next_line, end_line, slice_lines; /* Counted from the start of the batch. */
    csv slices[SLICES];
} stream;

static void stream_destroy(stream *self) {
    output_discard(&self->target);
    for (int i = 0; i < SLICES; i++)
        gb_release(self->slices[i].text);
    dictionary_destroy(&self->columns.names);
    gb_release(self->kept.items);
    targets_destroy(&self->found);
    feed_close(&self->table);
    gb_release(self->job.results);
    gb_release(self);
}

/* ---- Setting out ---------------------------------------------------------------------------- */

static gb_status want_offsets(stream *self, gb_error *error) {
    GB_TRY(targets_want(&self->found, &self->table, ROLE_OFFSET, error));
    const size_t count = self->table.chosen.of[ROLE_OFFSET].count;
    const uint32_t outputs = self->job.model->info->forest->outputs;
    if (count == 0 || count == outputs) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "--offset names %zu column%s, but the model has %u output%s", count,
                   plural(count), outputs, plural(outputs));
}

static gb_status open_table(stream *self, const settings *given, gb_error *error) {
    table_reader *const input = &self->table.input;
    GB_TRY(feed_open(&self->table, &self->job.model->known, file_list_of(&given->operands[1]),
                     given, error));
    GB_TRY(want_offsets(self, error));
    GB_TRY(lookup_columns(input, "--keep", &given->keep, &self->kept, error));
    GB_TRY(self->method->prepare(&self->job, &self->columns, error));
    for (size_t i = 0; i < self->kept.count; i++) {
        table_want_text(input, self->kept.items[i]);
        GB_TRY(heading_add(&self->columns, input->columns[self->kept.items[i]].name, NULL, "_input",
                           error));
    }
    return GB_OK;
}

/* ---- Writing -------------------------------------------------------------------------------- */

static gb_status write_heading(stream *self, gb_error *error) {
    const dictionary *const names = &self->columns.names;
    if (self->job.lines_per_row == 0) return GB_OK;
    for (size_t i = 0; i < names->count; i++)
        csv_text(self->slices,
                 span_of(names->words[(i + names->count - self->kept.count) % names->count]));
    csv_end_line(self->slices);
    return csv_write(self->slices, &self->target, error);
}

static void format_slice(void *context, int64_t index, int32_t worker) {
    (void)worker;
    stream *const self = context;
    const scoring *const job = &self->job;
    const table_reader *const input = &self->table.input;
    csv lines = self->slices[index]; /* Neighbouring slices share a cache line. */
    const size_t first = self->next_line + (size_t)index * self->slice_lines;
    const size_t end = GB_MIN(first + self->slice_lines, self->end_line);
    for (size_t line = first; line < end; line++) {
        const size_t row = line / job->lines_per_row;
        const span *const texts = job->texts + row * input->text_slots;
        for (size_t i = 0; i < self->kept.count; i++)
            csv_text(&lines, texts[input->columns[self->kept.items[i]].text_slot]);
        self->method->write(job, row, line % job->lines_per_row, &lines);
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
        gb_parallel_for(self->table.input.threads, (int64_t)count, format_slice, self);
        for (size_t i = 0; i < count; i++)
            GB_TRY(csv_write(&self->slices[i], &self->target, error));
    }
    return GB_OK;
}

/* ---- Streaming ------------------------------------------------------------------------------ */

/* The heading waits for the first results, so that a job that cannot start writes nothing. */
static gb_status score_batch(stream *self, size_t first, size_t rows, gb_error *error) {
    scoring *const job = &self->job;
    const feed *const table = &self->table;
    if (!gb_reserve(&job->results, &self->result_capacity, rows, job->result_bytes))
        return GB_OUT_OF_MEMORY(error);
    const double *const offsets = self->found.values[ROLE_OFFSET];
    job->batch = feed_matrix(table, first, rows);
    job->texts = table->rows.texts + first * table->input.text_slots;
    job->offsets = offsets ? offsets + first * table->chosen.of[ROLE_OFFSET].count : NULL;
    GB_TRY(self->method->compute(job, error));
    if (job->rows_before == 0) GB_TRY(write_heading(self, error));
    GB_TRY(write_batch(self, rows, error));
    job->rows_before += rows;
    if (self->target.path || job->lines_per_row == 0)
        console_progress(self->method->activity, job->rows_before, 0, "rows");
    return GB_OK;
}

static size_t rows_of_batch(size_t row_bytes) {
    const size_t least = GB_MIN(WANTED_BATCH_ROWS, GB_DIVIDE_UP(MOST_BATCH_BYTES, row_bytes));
    return GB_MAX(least, BATCH_BYTES / row_bytes);
}

static gb_status score_table(stream *self, gb_error *error) {
    const size_t batch_rows = rows_of_batch(self->job.result_bytes);
    table_rows *const rows = &self->table.rows;
    do {
        rows->count = 0;
        GB_TRY(feed_read(&self->table, error));
        GB_TRY(targets_read(&self->found, &self->table, error));
        for (size_t first = 0; first < rows->count; first += batch_rows)
            GB_TRY(score_batch(self, first, GB_MIN(batch_rows, rows->count - first), error));
    } while (rows->fresh > 0);
    return self->job.rows_before == 0 ? write_heading(self, error) : GB_OK;
}

static gb_status run_stream(stream *self, const settings *given, gb_error *error) {
    GB_TRY(output_open(&self->target, given->output, given->inputs.list, error));
    GB_TRY(open_table(self, given, error));
    GB_TRY(score_table(self, error));
    feed_report(&self->table);
    if (self->job.rows_before > 0) console_note("backend", "%s", gb_backend_last_used());
    if (self->method->finish) GB_TRY(self->method->finish(&self->job, error));
    return output_commit(&self->target, error);
}

gb_status scoring_run(const scorer *method, subject *model, void *context, const settings *given,
                      gb_error *error) {
    stream *const self = gb_allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->method = method;
    self->job = (scoring){model, context, &self->table, &self->kept};
    const gb_status status = run_stream(self, given, error);
    stream_destroy(self);
    return status;
}
