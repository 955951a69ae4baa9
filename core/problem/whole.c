#include "problem/whole.h"

#include "base/memory.h"
#include "gb_support.h"
#include "workers/team.h"

/* No array makes none. */
static gb_status gather_numbers(const gb_labels *labels, const double *own, uint32_t columns,
                                double **all, gb_error *error) {
    if (!own) return GB_OK;
    return gb_team_gather_columns(&labels->team, own, labels->rows * sizeof *own, columns, all,
                                  error);
}

static gb_status gather_groups(gb_labels *all, const gb_labels *own, gb_error *error) {
    int64_t *const numbers = gb_allocate(own->rows, sizeof *numbers);
    if (!numbers) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < own->rows; row++)
        numbers[row] = own->groups.first + own->groups.group_of[row];
    int64_t *all_numbers;
    gb_status status = gb_team_gather_columns(&own->team, numbers, own->rows * sizeof *numbers, 1,
                                              &all_numbers, error);
    if (status == GB_OK)
        status = gb_grouping_by_number(&all->groups, all_numbers, all->values, all->rows,
                                       &all->team, error);
    gb_release(numbers);
    gb_release(all_numbers);
    return status;
}

static gb_status open_whole(gb_whole *self, const gb_sheet *own, gb_error *error) {
    const gb_targets *const targets = own->source.targets;
    const gb_labels *const part = targets->source;
    gb_labels *const all = &self->labels;
    *all = (gb_labels){.rows = part->all_rows,
                       .all_rows = part->all_rows,
                       .targets = part->targets,
                       .offset_columns = part->offset_columns};
    GB_TRY(gb_team_accept(&all->team, NULL, error));
    GB_TRY(gather_numbers(part, part->values, part->targets, &all->values, error));
    GB_TRY(gather_numbers(part, own->source.weights, 1, &all->weights, error));
    GB_TRY(gather_numbers(part, part->upper_bounds, 1, &all->upper_bounds, error));
    GB_TRY(gather_numbers(part, part->offsets, part->offset_columns, &all->offsets, error));
    GB_TRY(gb_targets_make(&self->targets, targets->problem, all, error));
    if (targets->grouping == &part->groups) {
        GB_TRY(gather_groups(all, part, error));
        self->targets.grouping = &all->groups;
    }
    const gb_sheet_source source = {&self->targets, all->weights, own->source.intercepts,
                                    all->offsets};
    return gb_sheet_open(&self->sheet, own->site, &source, error);
}

static gb_status gather_sums(const gb_whole *self, const gb_sheet *own, gb_error *error) {
    const gb_site *const site = &own->site;
    const size_t outputs = own->examples.outputs, column = own->examples.rows * sizeof(float);
    float *const sums = gb_allocate(outputs, column), *all = NULL;
    gb_status status = sums ? GB_OK : GB_OUT_OF_MEMORY(error);
    if (status == GB_OK && column > 0)
        status = gb_site_download(site, own->sums, 0, sums, outputs * column, error);
    if (status == GB_OK)
        status = gb_team_gather_columns(gb_sheet_team(own), sums, column, own->examples.outputs,
                                        &all, error);
    if (status == GB_OK)
        status = gb_site_upload(site, self->sheet.sums, 0, all,
                                outputs * self->labels.rows * sizeof *all, error);
    gb_release(sums);
    gb_release(all);
    return status;
}

gb_status gb_whole_update(gb_whole *whole, const gb_sheet *own, const gb_sheet **all,
                          gb_error *error) {
    *all = own;
    if (gb_sheet_team(own)->count == 1) return GB_OK;
    if (!whole->sheet.sums) GB_TRY(open_whole(whole, own, error));
    *all = &whole->sheet;
    return gather_sums(whole, own, error);
}

void gb_whole_clear(gb_whole *whole) {
    gb_sheet_close(&whole->sheet);
    gb_targets_clear(&whole->targets);
    gb_labels_clear(&whole->labels);
}
