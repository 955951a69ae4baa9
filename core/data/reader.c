#include "data/reader.h"

#include "base/error.h"
#include "base/sized.h"
#include "data/fingerprint.h"

#include <inttypes.h>

gb_status gb_reader_open(gb_reader *reader, const gb_batches *batches, const gb_rows *whole,
                         const gb_params *params, gb_error *error) {
    *reader = (gb_reader){
        .batches.size = sizeof reader->batches,
        .threads = gb_threads_resolve((int32_t)params->threads),
        .residence.request = gb_params_backend(params),
    };
    if (!batches) {
        reader->whole = *whole;
        reader->has_shape = true;
        GB_TRY(gb_shape_extend(&reader->shape, whole, error));
        return gb_residence_admit(&reader->residence, &reader->whole, error);
    }
    GB_TRY(gb_sized_accept(&reader->batches, batches, "gb_batches", error));
    if (!reader->batches.next) return GB_FAIL(error, GB_ERROR_ARGUMENT, "gb_batches.next is NULL");
    reader->keeps = !reader->batches.rewind || reader->batches.kept_bytes > 0;
    return GB_OK;
}

void gb_reader_close(gb_reader *reader) {
    gb_spool_clear(&reader->spool);
    gb_residence_close(&reader->residence);
}

/* One pass over the caller's batches. */
typedef struct reading {
    gb_reader *reader;
    gb_rows_task *task;
    void *context;
    gb_shape shape;
    uint64_t fingerprint;
} reading;

static gb_status refuse_change(const char *how, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the table changed between two readings, and now has %s; a source that is read "
                   "again must give the same rows in the same order",
                   how);
}

static gb_status add_fingerprint(void *context, const gb_rows *rows, gb_error *error) {
    (void)error;
    reading *const self = context;
    const gb_rows readable = rows->residence ? gb_rows_without_values(rows) : *rows;
    self->fingerprint += gb_fingerprint(&readable, self->reader->threads);
    return GB_OK;
}

/* A table that outgrows its room in memory is read again if it can be, and else goes to a file. */
static gb_status keep(reading *self, const gb_rows *rows, gb_error *error) {
    gb_reader *const reader = self->reader;
    GB_TRY(gb_spool_add(&reader->spool, rows, error));
    if (reader->spool.bytes <= reader->batches.kept_bytes) return GB_OK;
    if (!reader->batches.rewind) return gb_spool_spill(&reader->spool, error);
    GB_TRY(gb_spool_replay(&reader->spool, add_fingerprint, self, error));
    gb_spool_clear(&reader->spool);
    reader->keeps = false;
    return GB_OK;
}

static gb_status take_rows(void *context, const gb_rows *rows, gb_error *error) {
    reading *const self = context;
    if (rows->residence && !self->reader->batches.rewind)
        return gb_rows_on_host(rows, take_rows, self, error);
    if (rows->residence) self->reader->keeps = false;
    GB_TRY(self->reader->keeps ? keep(self, rows, error) : add_fingerprint(self, rows, error));
    return self->task(self->context, rows, error);
}

/* What follows has been sized by the first reading. */
static gb_status check_within(const gb_shape *first, const gb_rows *rows, gb_error *error) {
    if (rows->matrix.rows == 0) return GB_OK;
    if (rows->first + rows->matrix.rows > first->rows) return refuse_change("more rows", error);
    if (!first->has_dense_rows && !rows->matrix.row_starts)
        return refuse_change("dense rows", error);
    gb_shape trial = *first;
    trial.rows = 1;
    trial.has_dense_rows = true;
    return gb_shape_extend(&trial, rows, error) == GB_OK ? GB_OK
                                                         : refuse_change("other columns", error);
}

static gb_status check_place(gb_reader *reader, gb_rows *rows, gb_error *error) {
    const int32_t space = rows->matrix.space;
    const int32_t ordinal = space == GB_SPACE_HOST ? 0 : rows->matrix.ordinal;
    if (!reader->has_shape && rows->first == 0) {
        reader->space = space;
        reader->ordinal = ordinal;
    }
    if (space != reader->space || ordinal != reader->ordinal)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "it is not where those before are; all must be on the host, or on one device");
    return gb_residence_admit(&reader->residence, rows, error);
}

static gb_status accept_batch(reading *self, const gb_batch *batch, gb_rows *rows,
                              gb_error *error) {
    GB_TRY(gb_rows_accept(rows, batch, error));
    rows->first = self->shape.rows;
    if (self->reader->has_shape) GB_TRY(check_within(&self->reader->shape, rows, error));
    GB_TRY(gb_shape_extend(&self->shape, rows, error));
    return rows->matrix.rows > 0 ? check_place(self->reader, rows, error) : GB_OK;
}

static gb_status take_batches(reading *self, gb_error *error) {
    const gb_batches *const batches = &self->reader->batches;
    for (uint64_t number = 1;; number++) {
        gb_batch batch = {.size = sizeof batch};
        GB_TRY(batches->next(batches->context, &batch, error));
        if (!batch.matrix) return GB_OK;
        gb_rows rows;
        GB_TRY(gb_error_context(accept_batch(self, &batch, &rows, error), error, "batch %" PRIu64,
                                number));
        GB_TRY(gb_rows_visit(&rows, self->reader->threads, take_rows, self, error));
    }
}

static gb_status read_first(reading *self, gb_error *error) {
    GB_TRY(take_batches(self, error));
    self->reader->has_shape = true;
    self->reader->shape = self->shape;
    self->reader->fingerprint = self->fingerprint;
    return GB_OK;
}

static gb_status read_again(reading *self, gb_error *error) {
    const gb_reader *const reader = self->reader;
    GB_TRY(reader->batches.rewind(reader->batches.context, error));
    GB_TRY(take_batches(self, error));
    if (self->shape.rows < reader->shape.rows)
        return refuse_change(self->shape.rows > 0 ? "fewer rows" : "no rows", error);
    return self->fingerprint == reader->fingerprint ? GB_OK : refuse_change("other values", error);
}

static gb_status do_nothing(void *context, const gb_rows *rows, gb_error *error) {
    (void)context, (void)rows, (void)error;
    return GB_OK;
}

gb_status gb_reader_read(gb_reader *reader, gb_rows_task *task, void *context, gb_error *error) {
    reading self = {reader, task ? task : do_nothing, context};
    if (!reader->batches.next)
        return gb_rows_visit(&reader->whole, reader->threads, self.task, context, error);
    if (!reader->has_shape) return read_first(&self, error);
    return reader->keeps ? gb_spool_replay(&reader->spool, self.task, context, error)
                         : read_again(&self, error);
}
