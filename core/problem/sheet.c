#include "problem/sheet.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_exact_sum.h"
#include "gb_passes.h"
#include "workers/team.h"

enum { TASK_ROWS = 8192 };

static gb_status allocate(gb_sheet *self, size_t bytes, gb_buffer **buffer, gb_error *error) {
    GB_TRY(self->site.table->memory->allocate(self->site.device, bytes, buffer, error));
    self->owned[self->owned_count++] = *buffer;
    return GB_OK;
}

/* No source makes no buffer. */
static gb_status mirror(gb_sheet *self, const void *source, size_t bytes, const gb_buffer **buffer,
                        gb_error *error) {
    *buffer = NULL;
    if (!source || self->examples.rows == 0) return GB_OK;
    gb_buffer **const made = &self->owned[self->owned_count];
    GB_TRY(self->site.table->memory->mirror(self->site.device, source, bytes, self->site.threads,
                                            made, error));
    self->owned_count++;
    *buffer = *made;
    return GB_OK;
}

void gb_sheet_drop_weights(gb_sheet *sheet) {
    if (sheet->weights) sheet->site.table->memory->release(sheet->site.device, sheet->weights);
    sheet->examples.weights = sheet->weights = NULL;
}

gb_status gb_sheet_take_weights(gb_sheet *sheet, gb_error *error) {
    const size_t bytes = sheet->examples.rows * sizeof(double);
    gb_buffer *made = NULL;
    if (sheet->source.weights && bytes > 0)
        GB_TRY(sheet->site.table->memory->mirror(sheet->site.device, sheet->source.weights, bytes,
                                                 sheet->site.threads, &made, error));
    sheet->examples.weights = sheet->weights = made;
    return GB_OK;
}

static bool counts_for_group(const gb_targets *targets, uint32_t row) {
    const gb_grouping *const grouping = targets->grouping;
    if (grouping == &targets->times) return targets->labels[row] > 0;
    return grouping && grouping->order[grouping->starts[grouping->group_of[row]]] == row;
}

static gb_status weigh(gb_sheet *self, const double *weights, gb_error *error) {
    const gb_targets *const targets = self->source.targets;
    const uint32_t rows = self->examples.rows;
    enum { ROWS, GROUPS, TOTALS };
    gb_exact_sum totals[TOTALS] = {0};
    for (uint32_t row = 0; weights && row < rows; row++)
        gb_exact_add(&totals[ROWS], weights[row]);
    for (uint32_t row = 0; targets->grouping && row < rows; row++)
        if (counts_for_group(targets, row))
            gb_exact_add(&totals[GROUPS], weights ? weights[row] : 1);
    GB_TRY(gb_team_sum(gb_sheet_team(self), totals, (size_t)TOTALS * GB_EXACT_LIMBS, error));
    self->source.weights = weights;
    self->weight = weights ? gb_exact_value(&totals[ROWS]) : targets->source->all_rows;
    self->group_weight = gb_exact_value(&totals[GROUPS]);
    return gb_sheet_take_weights(self, error);
}

static gb_status place_groups(gb_sheet *self, const gb_grouping *grouping, gb_error *error) {
    gb_examples *const examples = &self->examples;
    const size_t column = examples->rows * sizeof(uint32_t);
    examples->groups = grouping->count;
    examples->largest_group = grouping->largest;
    GB_TRY(mirror(self, grouping->order, column, &examples->order, error));
    GB_TRY(mirror(self, grouping->group_of, column, &examples->group_of, error));
    GB_TRY(mirror(self, grouping->starts, (grouping->count + 1) * sizeof(uint32_t),
                  &examples->starts, error));
    return allocate(self, gb_scratch_bytes(examples->rows), &examples->scratch, error);
}

static gb_status place_margins(gb_sheet *self, gb_error *error) {
    gb_examples *const examples = &self->examples;
    const gb_sheet_source *const source = &self->source;
    const size_t cells = (size_t)GB_MAX(examples->rows, 1) * examples->outputs;
    GB_TRY(mirror(self, source->intercepts, examples->outputs * sizeof(double),
                  &examples->intercepts, error));
    GB_TRY(mirror(self, source->offsets, cells * sizeof(double), &examples->offsets, error));
    GB_TRY(allocate(self, cells * sizeof(float), &self->sums, error));
    examples->sums = self->sums;
    if (!source->sums || examples->rows == 0) return GB_OK;
    return gb_site_upload(&self->site, self->sums, 0, source->sums, cells * sizeof(float), error);
}

gb_status gb_sheet_open(gb_sheet *sheet, gb_site site, const gb_sheet_source *source,
                        gb_error *error) {
    const gb_targets *const targets = source->targets;
    const gb_problem *const problem = targets->problem;
    const uint32_t rows = targets->source->rows;
    *sheet =
        (gb_sheet){site, *source, {sizeof(gb_examples), rows, problem->outputs, problem->targets}};

    gb_examples *const examples = &sheet->examples;
    examples->first_row = targets->source->first_row;
    const size_t column = rows * sizeof(double);
    GB_TRY(mirror(sheet, targets->labels, problem->targets * column, &examples->labels, error));
    GB_TRY(mirror(sheet, targets->source->upper_bounds, column, &examples->upper_bounds, error));
    GB_TRY(mirror(sheet, problem->levels, problem->outputs * sizeof(double), &examples->levels,
                  error));
    GB_TRY(weigh(sheet, source->weights, error));
    if (targets->grouping && rows > 0) GB_TRY(place_groups(sheet, targets->grouping, error));
    GB_TRY(allocate(sheet, sizeof(gb_exact_sum), &sheet->total, error));
    return place_margins(sheet, error);
}

gb_status gb_sheet_reweigh(gb_sheet *sheet, const gb_sheet *other, const double *weights,
                           gb_error *error) {
    *sheet = *other;
    sheet->owned_count = 0;
    sheet->weights = NULL;
    return weigh(sheet, weights, error);
}

void gb_sheet_close(gb_sheet *sheet) {
    gb_sheet_drop_weights(sheet);
    for (uint32_t i = 0; i < sheet->owned_count; i++)
        sheet->site.table->memory->release(sheet->site.device, sheet->owned[i]);
    *sheet = (gb_sheet){0};
}

gb_status gb_sheet_total(const gb_sheet *sheet, gb_metric_job job, double *total, gb_error *error) {
    const gb_site *const site = &sheet->site;
    job.size = sizeof job;
    job.threads = site->threads;
    job.examples = &sheet->examples;
    job.total = sheet->total;
    gb_exact_sum sum = {0};
    if (sheet->examples.rows > 0) {
        GB_TRY(site->table->objective->measure(site->device, &job, error));
        GB_TRY(gb_site_download(site, sheet->total, 0, &sum, sizeof sum, error));
    }
    GB_TRY(gb_team_sum(gb_sheet_team(sheet), &sum, GB_EXACT_LIMBS, error));
    *total = gb_exact_value(&sum);
    return GB_OK;
}

typedef struct widening {
    const gb_sheet *sheet;
    const gb_margins *margins;
} widening;

static void widen_rows(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const widening *const self = context;
    const size_t rows = self->sheet->examples.rows, outputs = self->sheet->examples.outputs;
    const gb_view view = {.rows = self->sheet->examples.rows,
                          .intercepts = self->sheet->source.intercepts,
                          .offsets = self->sheet->source.offsets,
                          .sums = self->margins->sums};
    const size_t first = (size_t)index * TASK_ROWS, end = GB_MIN(first + TASK_ROWS, rows);
    for (uint32_t output = 0; output < outputs; output++)
        for (size_t row = first; row < end; row++)
            self->margins->values[row * outputs + output] = gb_view_margin(&view, row, output);
}

gb_status gb_sheet_margins(const gb_sheet *sheet, gb_margins *margins, gb_error *error) {
    const size_t rows = sheet->examples.rows, cells = rows * sheet->examples.outputs;
    if (!margins->values) margins->values = gb_allocate(cells, sizeof *margins->values);
    if (!margins->sums) margins->sums = gb_allocate(cells, sizeof *margins->sums);
    if (!margins->values || !margins->sums) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_site_download(&sheet->site, sheet->sums, 0, margins->sums,
                            cells * sizeof *margins->sums, error));
    gb_parallel_for(sheet->site.threads, (int64_t)GB_DIVIDE_UP(rows, TASK_ROWS), widen_rows,
                    &(widening){sheet, margins});
    return GB_OK;
}

void gb_margins_clear(gb_margins *margins) {
    gb_release(margins->values);
    gb_release(margins->sums);
    *margins = (gb_margins){0};
}
