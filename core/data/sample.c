#include "data/sample.h"

#include "base/memory.h"
#include "data/residence.h"
#include "gb_backends.h"
#include "gb_random.h"

enum {
    /* About 500 for each of 256 bins: cuts fall within a few percent of one. */
    SAMPLE_ROWS = 1 << 17,
    FEWEST_ROWS_A_BIN = 8,
    TASK_ROWS = 1 << 13,
};

uint32_t gb_sample_size(uint32_t max_bin) {
    return GB_MAX(SAMPLE_ROWS, FEWEST_ROWS_A_BIN * (max_bin - 1));
}

static uint64_t bar_of(const gb_sample *self) {
    return self->eligible > self->wanted ? UINT64_MAX / self->eligible * self->wanted : UINT64_MAX;
}

static bool is_within(uint64_t bar, uint32_t number) {
    return gb_random(0, number) <= bar;
}

/* Gives the part a copy of its `picked` rows of `matrix`, which may be its own. */
static bool copy_rows(gb_sample_part *part, const gb_matrix *matrix, const uint32_t *picked) {
    gb_parcel *const parcel = gb_parcel_of_values(matrix, picked, part->count);
    if (!parcel) return false;
    gb_release(part->parcel);
    part->parcel = parcel;
    part->matrix = gb_parcel_open(parcel).matrix;
    return true;
}

static bool thin_part(gb_sample_part *part, uint64_t bar) {
    const uint32_t before = part->count;
    uint32_t *const picked = gb_allocate(before, sizeof *picked);
    if (!picked) return false;
    part->count = 0;
    for (uint32_t i = 0; i < before; i++) {
        picked[part->count] = i;
        part->numbers[part->count] = part->numbers[i];
        part->count += is_within(bar, part->numbers[i]);
    }
    const bool done = part->count == before || copy_rows(part, &part->matrix, picked);
    gb_release(picked);
    return done;
}

static void release_part(const gb_sample_part *part) {
    gb_release(part->parcel);
    gb_release(part->numbers);
}

static gb_status thin(gb_sample *self, gb_error *error) {
    for (size_t i = 0; i < self->count; i++)
        if (!thin_part(&self->parts[i], bar_of(self))) return GB_OUT_OF_MEMORY(error);
    const size_t before = self->count;
    self->count = self->rows = 0;
    for (size_t i = 0; i < before; i++) {
        self->rows += self->parts[i].count;
        if (self->parts[i].count > 0)
            self->parts[self->count++] = self->parts[i];
        else
            release_part(&self->parts[i]);
    }
    return GB_OK;
}

/* NULL if memory ran out. */
static gb_sample_part *add_part(gb_sample *self, const gb_matrix *matrix) {
    if (!gb_reserve(&self->parts, &self->room, self->count + 1, sizeof *self->parts)) return NULL;
    self->parts[self->count] = (gb_sample_part){*matrix};
    return &self->parts[self->count++];
}

typedef struct lottery {
    const double *weights;
    uint32_t first, rows;
    uint64_t bar;
    uint32_t *places; /* [task]: how many rows it draws, and then where they go in `numbers`. */
    uint32_t *numbers;
} lottery;

/* Only counts while there are no `numbers`. */
static void draw_lots(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const lottery self = *(const lottery *)context;
    const uint32_t begin = (uint32_t)index * TASK_ROWS, end = GB_MIN(begin + TASK_ROWS, self.rows);
    uint16_t drawn[TASK_ROWS] = {0};
    uint32_t count = 0;
    for (uint32_t row = begin; row < end; row++) {
        drawn[count] = (uint16_t)(row - begin);
        count += is_within(self.bar, self.first + row) & (!self.weights || self.weights[row] > 0);
    }
    for (uint32_t i = 0; self.numbers && i < count; i++)
        self.numbers[self.places[index] + i] = begin + drawn[i];
    if (!self.numbers) self.places[index] = count;
}

/* Lists the rows that are drawn by their places in the run, which begins at row `first`. */
static bool pick_rows(gb_sample *self, gb_sample_part *part, const double *weights,
                      uint32_t first) {
    const uint32_t rows = (uint32_t)part->matrix.rows;
    self->eligible += weights ? 0 : rows;
    for (uint32_t row = 0; weights && row < rows; row++)
        self->eligible += weights[row] > 0;

    const uint32_t tasks = GB_DIVIDE_UP(rows, TASK_ROWS);
    lottery lots = {weights, first, rows, bar_of(self), gb_allocate(tasks, sizeof *lots.places)};
    if (!lots.places) return false;
    gb_parallel_for(self->threads, tasks, draw_lots, &lots);
    for (uint32_t task = 0; task < tasks; task++) {
        const uint32_t own = lots.places[task];
        lots.places[task] = part->count;
        part->count += own;
    }
    if (part->count > 0) part->numbers = lots.numbers = gb_allocate(part->count, sizeof(uint32_t));
    if (part->numbers) gb_parallel_for(self->threads, tasks, draw_lots, &lots);
    gb_release(lots.places);
    self->rows += part->count;
    return part->numbers || part->count == 0;
}

static gb_status copy_drawn(gb_sample_part *part, const gb_rows *rows, gb_error *error) {
    if (!rows->residence)
        return copy_rows(part, &rows->matrix, part->numbers) ? GB_OK : GB_OUT_OF_MEMORY(error);
    gb_matrix fetched;
    GB_TRY(gb_fetch(rows, (gb_selection){part->numbers, part->count}, &fetched, error));
    const bool copied = copy_rows(part, &fetched, NULL);
    gb_fetched_clear(&fetched);
    return copied ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status gb_sample_draw(void *sample, const gb_rows *rows, gb_error *error) {
    gb_sample *const self = sample;
    const uint32_t first = self->first_row + rows->first;
    gb_sample_part *const part = add_part(self, &rows->matrix);
    if (!part || !pick_rows(self, part, rows->weights, first)) return GB_OUT_OF_MEMORY(error);
    self->count -= part->count == 0;
    if (part->count == 0 || self->is_in_place) return GB_OK;

    GB_TRY(copy_drawn(part, rows, error));
    for (uint32_t i = 0; i < part->count; i++)
        part->numbers[i] += first;
    return self->rows > self->wanted + self->wanted / 2 ? thin(self, error) : GB_OK;
}

static void release_parts(gb_sample *self) {
    while (self->count > 0)
        release_part(&self->parts[--self->count]);
    self->rows = 0;
}

/* Trades this worker's parts for everyone's parcels. */
static gb_status send_parts(gb_sample *self, const gb_workers *team, gb_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < self->count; i++)
        bytes += self->parts[i].parcel->bytes;
    char *const own = gb_allocate(bytes, 1);
    if (!own) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0, used = 0; i < self->count; used += self->parts[i++].parcel->bytes)
        memcpy(own + used, self->parts[i].parcel, self->parts[i].parcel->bytes);
    release_parts(self);
    const gb_status status = gb_team_gather(team, own, bytes, &self->shared, error);
    gb_release(own);
    return status;
}

static gb_status share(gb_sample *self, const gb_workers *team, gb_error *error) {
    GB_TRY(send_parts(self, team, error));
    for (uint64_t used = 0; used < self->shared.starts[team->count];) {
        const gb_parcel *const parcel = (const gb_parcel *)((char *)self->shared.bytes + used);
        const gb_rows rows = gb_parcel_open(parcel);
        gb_sample_part *const part = add_part(self, &rows.matrix);
        if (!part) return GB_OUT_OF_MEMORY(error);
        self->rows += part->count = parcel->rows;
        used += parcel->bytes;
    }
    return GB_OK;
}

gb_status gb_sample_finish(gb_sample *sample, const gb_renumberer *renumberer,
                           const gb_workers *team, gb_error *error) {
    if (sample->is_in_place) return GB_OK;
    GB_TRY(gb_team_sum(team, &sample->eligible, 1, error));
    GB_TRY(thin(sample, error));
    for (size_t i = 0; i < sample->count; i++)
        GB_TRY(gb_renumber(renumberer, sample->parts[i].parcel, error));
    return team->count > 1 ? share(sample, team, error) : GB_OK;
}

void gb_sample_clear(gb_sample *sample) {
    release_parts(sample);
    gb_release(sample->parts);
    gb_gathered_clear(&sample->shared);
    *sample = (gb_sample){0};
}
