/* gb_explain_reasons: explains a chunk of rows at a time, and keeps the foremost values. */
#include "base/memory.h"
#include "base/sized.h"
#include "data/matrix.h"
#include "infer/call.h"
#include "model/model.h"

#include <math.h>

enum { CHUNK_BYTES = 32 << 20, TASK_VALUES = 1 << 15 };

typedef struct ranking {
    gb_call call;
    gb_reason_options choice;
    uint32_t features, candidates; /* The latter are features or groups. */
    int64_t chunk_rows, task_rows;
    float *values; /* Of a chunk. */
    double *sums;  /* [worker][candidate] */
    gb_reason *reasons;
    int64_t first_row, rows; /* Of the chunk. */
} ranking;

/* ---- One row and output --------------------------------------------------------------------- */

static float priority(gb_reason_order order, gb_reason reason) {
    if (order == GB_REASONS_LARGEST) return fabsf(reason.value);
    return order == GB_REASONS_HIGHEST ? reason.value : -reason.value;
}

static bool precedes(gb_reason_order order, gb_reason a, gb_reason b) {
    const float first = priority(order, a), second = priority(order, b);
    return first > second || (first == second && a.index < b.index);
}

/* Puts `reason` at or below the vacant `place` of a heap whose top is its hindmost. */
static void sink(gb_reason_order order, gb_reason *heap, uint32_t count, uint32_t place,
                 gb_reason reason) {
    for (uint32_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && precedes(order, heap[child], heap[child + 1]);
        if (!precedes(order, reason, heap[child])) break;
        heap[place] = heap[child];
    }
    heap[place] = reason;
}

static void select_foremost(const ranking *self, const double *sums, gb_reason *heap) {
    const gb_reason_order order = self->choice.order;
    const uint32_t count = self->choice.count;
    for (uint32_t index = count; index-- > 0;)
        sink(order, heap, count, index, (gb_reason){index, (float)sums[index]});
    for (uint32_t index = count; index < self->candidates; index++) {
        const gb_reason reason = {index, (float)sums[index]};
        if (precedes(order, reason, heap[0])) sink(order, heap, count, 0, reason);
    }
    for (uint32_t last = count - 1; last > 0; last--) {
        const gb_reason hindmost = heap[0];
        sink(order, heap, last, 0, heap[last]);
        heap[last] = hindmost;
    }
}

/* ---- Chunks --------------------------------------------------------------------------------- */

static void rank_rows(void *context, int64_t task, int32_t worker) {
    const ranking *const self = context;
    const uint32_t *const groups = self->choice.groups;
    const size_t outputs = self->call.results;
    double *const sums = self->sums + (size_t)worker * self->candidates;
    const int64_t end = GB_MIN((task + 1) * self->task_rows, self->rows);
    for (int64_t row = task * self->task_rows; row < end; row++) {
        const float *const values = self->values + row * self->features * outputs;
        for (size_t output = 0; output < outputs; output++) {
            memset(sums, 0, self->candidates * sizeof *sums);
            for (uint32_t feature = 0; feature < self->features; feature++)
                sums[groups ? groups[feature] : feature] += values[feature * outputs + output];
            const size_t list = (self->first_row + row) * outputs + output;
            select_foremost(self, sums, self->reasons + list * self->choice.count);
        }
    }
}

static gb_status rank_batch(void *context, const gb_matrix *batch, int64_t first_row,
                            gb_error *error) {
    ranking *const self = context;
    for (int64_t done = 0; done < batch->rows; done += self->rows) {
        gb_matrix chunk = *batch;
        chunk.values = (const char *)batch->values +
                       done * batch->row_stride * (int64_t)gb_type_size(batch->type);
        chunk.rows = self->rows = GB_MIN(batch->rows - done, self->chunk_rows);
        self->first_row = first_row + done;
        GB_TRY(gb_call_compute(&self->call, &chunk, self->first_row, self->values, error));
        gb_parallel_for(self->call.rows.threads, GB_DIVIDE_UP(self->rows, self->task_rows),
                        rank_rows, self);
    }
    return GB_OK;
}

static gb_status rank_all(ranking *self, gb_error *error) {
    const int64_t row_size = GB_MAX((int64_t)self->features * self->call.results, 1);
    const int64_t fitting = GB_DIVIDE_UP(CHUNK_BYTES / (int64_t)sizeof(float), row_size);
    self->chunk_rows = GB_MIN(fitting, self->call.matrix.rows);
    self->task_rows = GB_DIVIDE_UP(TASK_VALUES, row_size);
    self->values = gb_allocate((size_t)(self->chunk_rows * row_size), sizeof *self->values);
    self->sums = gb_allocate((size_t)self->call.rows.threads * self->candidates, sizeof(double));
    const gb_status status = self->values && self->sums
                                 ? gb_call_perform(&self->call, rank_batch, self, error)
                                 : GB_OUT_OF_MEMORY(error);
    gb_release(self->values);
    gb_release(self->sums);
    return status;
}

/* ---- The call ------------------------------------------------------------------------------- */

static gb_status accept_choice(ranking *self, const gb_reason_options *given, gb_error *error) {
    gb_reason_options *const choice = &self->choice;
    choice->size = sizeof *choice;
    GB_TRY(gb_sized_accept(choice, given, "gb_reason_options", error));
    self->features = self->call.model->forest.features;
    self->candidates = choice->groups ? choice->group_count : self->features;
    if (choice->count < 1 || choice->count > self->candidates)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%u reasons were asked for; there can be from 1 to the %u %s", choice->count,
                       self->candidates, choice->groups ? "groups" : "features");
    if ((uint32_t)choice->order > GB_REASONS_LOWEST)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the order of the reasons is unknown");
    for (uint32_t feature = 0; choice->groups && feature < self->features; feature++)
        if (choice->groups[feature] >= choice->group_count)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "feature %u is in group %u, but there are %u",
                           feature, choice->groups[feature], choice->group_count);
    return GB_OK;
}

gb_status gb_explain_reasons(const gb_model *model, const gb_matrix *matrix,
                             const gb_run_options *options, const gb_reason_options *choice,
                             gb_reason *reasons, gb_error *error) {
    ranking self = {.reasons = reasons};
    GB_TRY(gb_call_accept(&self.call, model, matrix, options, reasons, error));
    GB_TRY(gb_call_choose_method(&self.call, error));
    GB_TRY(accept_choice(&self, choice, error));
    if (self.call.matrix.space != GB_SPACE_HOST)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "reason codes need a matrix in host memory");
    return rank_all(&self, error);
}
