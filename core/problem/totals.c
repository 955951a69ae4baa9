#include "problem/totals.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "workers/team.h"

enum { ROWS_A_TASK = 1 << 15, DOUBLES_A_LINE = 8, KEY_BITS = 10 };

typedef struct job {
    gb_totalling over;
    gb_row_terms *terms;
    const void *context;
    size_t count, room_count;
    gb_exact_sum *sums; /* [worker][count] */
    double *room;       /* [worker][room_count] */
} job;

static void add_row(const job *self, gb_counted_row counted, int32_t worker) {
    if (counted.times > 0 && counted.weight > 0)
        self->terms(self->context, counted, self->sums + (size_t)worker * self->count,
                    self->room + (size_t)worker * self->room_count);
}

/* Most labels have few values. A row waits in a small table, and counts those like it, until one
 * with other keys needs its place. */
static void total_by_keys(const job *self, uint32_t first, uint32_t end, int32_t worker) {
    const double *const own = self->over.keys[0], *const other = self->over.keys[1];
    struct {
        uint32_t row, times;
    } waiting[1 << KEY_BITS] = {0};
    for (uint32_t row = first; row < end; row++) {
        const uint64_t bits = gb_double_bits(own[row]) + 2 * gb_double_bits(other[row]);
        const size_t place = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - KEY_BITS);
        const uint32_t held = waiting[place].row, times = waiting[place].times++;
        if (times > 0 && own[held] == own[row] && other[held] == other[row]) continue;
        add_row(self, (gb_counted_row){held, times, 1}, worker);
        waiting[place].row = row;
        waiting[place].times = 1;
    }
    for (size_t place = 0; place < GB_COUNT_OF(waiting); place++)
        add_row(self, (gb_counted_row){waiting[place].row, waiting[place].times, 1}, worker);
}

static void total_rows(void *context, int64_t index, int32_t worker) {
    const job self = *(const job *)context;
    const uint32_t first = (uint32_t)index * ROWS_A_TASK,
                   end = GB_MIN(first + ROWS_A_TASK, self.over.rows);
    if (self.over.keys[0] && !self.over.weights) {
        total_by_keys(&self, first, end, worker);
        return;
    }
    for (uint32_t row = first; row < end; row++)
        add_row(&self, (gb_counted_row){row, 1, self.over.weights ? self.over.weights[row] : 1},
                worker);
}

static gb_status add_up(job *self, size_t workers, double *totals, gb_error *error) {
    gb_parallel_for((int32_t)workers, GB_DIVIDE_UP(self->over.rows, ROWS_A_TASK), total_rows, self);
    for (size_t i = self->count; i < workers * self->count; i++)
        gb_exact_merge(&self->sums[i % self->count], &self->sums[i]);
    GB_TRY(gb_team_sum(self->over.team, self->sums, self->count * GB_EXACT_LIMBS, error));
    for (size_t i = 0; i < self->count; i++)
        totals[i] = gb_exact_value(&self->sums[i]);
    return GB_OK;
}

gb_status gb_totals_take(const gb_totalling *over, gb_row_terms *terms, const void *context,
                         uint32_t count, double *totals, gb_error *error) {
    const size_t workers = GB_MIN((uint32_t)over->threads, over->rows / ROWS_A_TASK + 1);
    job self = {*over, terms, context, count, GB_ROUND_UP(count, DOUBLES_A_LINE)};
    self.sums = gb_allocate(workers * count, sizeof *self.sums);
    self.room = gb_allocate(workers * self.room_count, sizeof *self.room);
    const gb_status status =
        self.sums && self.room ? add_up(&self, workers, totals, error) : GB_OUT_OF_MEMORY(error);
    gb_release(self.sums);
    gb_release(self.room);
    return status;
}
