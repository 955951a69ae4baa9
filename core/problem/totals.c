#include "problem/totals.h"

#include "base/memory.h"
#include "gb_backends.h"

enum { ROWS_A_TASK = 1 << 15, DOUBLES_A_LINE = 8 };

typedef struct job {
    gb_totalling over;
    gb_row_terms *terms;
    const void *context;
    size_t count, room_count;
    gb_exact_sum *sums; /* [worker][count] */
    double *room;       /* [worker][room_count] */
} job;

static void total_rows(void *context, int64_t index, int32_t worker) {
    const job self = *(const job *)context;
    const uint32_t first = (uint32_t)index * ROWS_A_TASK;
    for (uint32_t row = first; row < GB_MIN(first + ROWS_A_TASK, self.over.rows); row++) {
        const double weight = self.over.weights ? self.over.weights[row] : 1;
        if (weight > 0)
            self.terms(self.context, row, weight, self.sums + (size_t)worker * self.count,
                       self.room + (size_t)worker * self.room_count);
    }
}

gb_status gb_totals_take(const gb_totalling *over, gb_row_terms *terms, const void *context,
                         uint32_t count, double *totals, gb_error *error) {
    const uint32_t tasks = GB_DIVIDE_UP(over->rows, ROWS_A_TASK);
    const size_t workers = GB_MIN((uint32_t)over->threads, tasks);
    job self = {*over, terms, context, count, GB_ROUND_UP(count, DOUBLES_A_LINE)};
    self.sums = gb_allocate(workers * count, sizeof *self.sums);
    self.room = gb_allocate(workers * self.room_count, sizeof *self.room);
    const bool allocated = self.sums && self.room;
    if (allocated) gb_parallel_for((int32_t)workers, tasks, total_rows, &self);
    for (size_t i = 0; allocated && i < count; i++) {
        for (size_t worker = 1; worker < workers; worker++)
            gb_exact_merge(&self.sums[i], &self.sums[worker * count + i]);
        totals[i] = gb_exact_value(&self.sums[i]);
    }
    gb_release(self.sums);
    gb_release(self.room);
    return allocated ? GB_OK : GB_OUT_OF_MEMORY(error);
}
