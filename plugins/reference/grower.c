/* Grows a tree with every histogram summed from its node's rows: no subtraction, and no pool. */
#include "gb_eligible.h"
#include "gb_route.h"
#include "reference.h"

#include <stdlib.h>

#define NO_ROW UINT32_MAX

struct gb_grower {
    gb_grower_job job;
    gb_rules rules;
    const gb_bins *bins;
    size_t cell_count;

    gb_growth growth;
    gb_criteria criteria;
    gb_growth_node *nodes;
    uint32_t *first_rows; /* [node]: its rows are a list that goes on through `next_rows`. */
    uint32_t *next_rows;  /* [row] */
    gb_fixed *derivatives;
    uint32_t *levels;
    gb_level *ranked;
    uint32_t output;
    gb_buffer *sums;
    gb_sum *cells; /* Room for one histogram. */
};

static void destroy(gb_grower *self) {
    gb_plugin_host->release(self->nodes);
    gb_plugin_host->release(self->first_rows);
    gb_plugin_host->release(self->next_rows);
    gb_plugin_host->release(self->derivatives);
    gb_plugin_host->release(self->levels);
    gb_plugin_host->release(self->ranked);
    gb_plugin_host->release(self->cells);
    gb_plugin_host->release(self);
}

static gb_status create(gb_device *device, const gb_grower_job *job, gb_grower **grower,
                        gb_error *error) {
    (void)device;
    gb_grower *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->job.size = sizeof self->job;
    self->rules.size = sizeof self->rules;
    gb_sized_copy(&self->job, job);
    gb_sized_copy(&self->rules, job->rules);
    self->bins = job->bins;
    self->cell_count = gb_first_cell(job->bins->cuts, job->bins->cuts->features);

    self->nodes = gb_plugin_host->allocate(job->most_nodes, sizeof *self->nodes);
    self->first_rows = gb_plugin_host->allocate(job->most_nodes, sizeof *self->first_rows);
    self->next_rows = gb_plugin_host->allocate(job->bins->rows, sizeof *self->next_rows);
    self->derivatives = gb_plugin_host->allocate(job->bins->rows, sizeof *self->derivatives);
    self->cells = gb_plugin_host->allocate(self->cell_count, sizeof *self->cells);
    self->levels =
        gb_plugin_host->allocate(job->most_nodes, gb_level_room(job->rules) * sizeof(uint32_t));
    self->ranked = gb_plugin_host->allocate(self->cell_count, sizeof *self->ranked);
    if (!self->levels || !self->ranked || !self->nodes || !self->first_rows || !self->next_rows ||
        !self->derivatives || !self->cells) {
        destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    *grower = self;
    return GB_OK;
}

static void join(gb_grower *self, uint32_t node, uint32_t row) {
    self->next_rows[row] = self->first_rows[node];
    self->first_rows[node] = row;
}

static gb_status start(gb_grower *self, const gb_tree_job *job, gb_error *error) {
    (void)error;
    const size_t first = (size_t)job->output * self->bins->rows;
    const gb_gradient *const gradients = gb_buffer_data(job->gradients);
    const gb_magnitudes *const magnitudes = job->magnitudes->data;
    const gb_scale scale = gb_scale_choose(&magnitudes[job->output], &self->rules);

    self->output = job->output;
    self->sums = job->sums;
    self->criteria = gb_criteria_make(&self->rules, &scale);
    self->growth = (gb_growth){sizeof self->growth, self->nodes, 1, 1, scale, self->levels};
    self->nodes[0] = gb_split_root(&self->criteria, job->key);
    self->first_rows[0] = NO_ROW;
    for (uint32_t row = 0; row < self->bins->rows; row++) {
        self->derivatives[row] = gb_fixed_sample(gradients[first + row], &scale, &self->rules,
                                                 job->key, self->job.first_row + row);
        self->nodes[0].sum = gb_sum_add(self->nodes[0].sum, gb_sum_of(self->derivatives[row]));
        join(self, 0, row);
    }
    return GB_OK;
}

static uint32_t first_open(const gb_grower *self) {
    return self->growth.count - self->growth.open;
}

static uint32_t bin_at(const gb_grower *self, uint32_t row, uint32_t feature) {
    return self->bins->numbers[(size_t)row * self->bins->cuts->features + feature];
}

static void sum_histogram(gb_grower *self, uint32_t node) {
    const gb_cuts *const cuts = self->bins->cuts;
    memset(self->cells, 0, self->cell_count * sizeof *self->cells);
    for (uint32_t row = self->first_rows[node]; row != NO_ROW; row = self->next_rows[row])
        for (uint32_t feature = 0; feature < cuts->features; feature++) {
            gb_sum *const cell =
                self->cells + gb_first_cell(cuts, feature) + bin_at(self, row, feature);
            *cell = gb_sum_add(*cell, gb_sum_of(self->derivatives[row]));
        }
}

static uint32_t *levels_of(const gb_grower *self, uint32_t node) {
    return self->levels + node * gb_level_room(&self->rules);
}

static gb_split best_split(const gb_grower *self, uint32_t node) {
    const gb_cuts *const cuts = self->bins->cuts;
    search own = {
        .rules = &self->rules,
        .criteria = gb_criteria_at(&self->criteria, &self->nodes[node]),
        .total = self->nodes[node].sum,
        .ranked = self->ranked,
        .best = gb_split_none(),
        .levels = levels_of(self, node),
    };
    for (uint32_t feature = 0; feature < cuts->features; feature++)
        if (gb_feature_is_eligible(&self->rules, self->nodes, node, self->job.groups,
                                   self->job.group_words, cuts->features, feature))
            search_feature(&own, (int32_t)feature, self->job.traits ? self->job.traits[feature] : 0,
                           self->cells + gb_first_cell(cuts, feature), gb_bin_count(cuts, feature));
    return gb_split_settle(&own.criteria, own.total, own.best);
}

/* Searching each histogram at once saves keeping them all, and leaves `find` nothing to do. */
static gb_status build(gb_grower *self, const gb_step *step, gb_error *error) {
    (void)step, (void)error;
    for (uint32_t node = first_open(self); node < self->growth.count; node++) {
        sum_histogram(self, node);
        self->nodes[node].split = best_split(self, node);
    }
    return GB_OK;
}

static gb_status find(gb_grower *self, const gb_step *step, gb_error *error) {
    (void)self, (void)step, (void)error;
    return GB_OK;
}

static gb_status sum_batch(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                           gb_error *error) {
    (void)step, (void)error;
    for (uint32_t node = batch->first; node < batch->first + batch->count; node++) {
        gb_histogram *const histogram = &batch->histograms[node - batch->first];
        if (!histogram->cells) continue;
        sum_histogram(self, node);
        for (size_t cell = 0; cell < self->cell_count; cell++)
            gb_histogram_set(histogram, cell, self->cells[cell]);
        histogram->magnitude = 0;
        for (uint32_t row = self->first_rows[node]; row != NO_ROW; row = self->next_rows[row])
            histogram->magnitude += abs(self->derivatives[row].gradient);
    }
    return GB_OK;
}

static gb_status search_batch(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                              gb_error *error) {
    (void)step, (void)error;
    if (batch->first == 0) self->nodes[0].sum = batch->root;
    for (uint32_t node = batch->first; node < batch->first + batch->count; node++) {
        const gb_histogram *const histogram = &batch->histograms[node - batch->first];
        if (!histogram->cells) continue;
        for (size_t cell = 0; cell < self->cell_count; cell++)
            self->cells[cell] = gb_histogram_get(histogram, cell);
        self->nodes[node].split = best_split(self, node);
    }
    return GB_OK;
}

static uint32_t child_for(const gb_grower *self, uint32_t node, const gb_bins *bins, size_t row) {
    const gb_split *const split = &self->nodes[node].split;
    const uint32_t bin = bins->numbers[row * bins->cuts->features + (uint32_t)split->feature];
    return self->nodes[node].left + !gb_split_goes_left(split, levels_of(self, node), bin);
}

static void divide(gb_grower *self, uint32_t node) {
    self->nodes[node].left = self->growth.count;
    for (int side = 0; side < 2; side++) {
        self->nodes[self->growth.count] =
            gb_split_child(&self->criteria, &self->nodes[node], node, side);
        self->first_rows[self->growth.count++] = NO_ROW;
    }
    while (self->first_rows[node] != NO_ROW) {
        const uint32_t row = self->first_rows[node];
        self->first_rows[node] = self->next_rows[row];
        join(self, child_for(self, node, self->bins, row), row);
    }
}

static gb_status partition(gb_grower *self, const gb_step *step, gb_error *error) {
    (void)error;
    const uint32_t first = first_open(self), end = self->growth.count;
    for (uint32_t i = 0; i < step->chosen_count; i++)
        divide(self, step->chosen[i]);
    for (uint32_t node = first; node < end && !step->chosen; node++)
        if (self->nodes[node].split.feature != GB_LEAF) divide(self, node);
    self->growth.open = self->growth.count - end;
    return GB_OK;
}

static gb_status read_growth(gb_grower *self, gb_growth *growth, gb_error *error) {
    (void)error;
    gb_sized_copy(growth, &self->growth);
    return GB_OK;
}

static void add_leaves(const gb_grower *self, const float *values, gb_follower table) {
    float *const sums =
        (float *)gb_buffer_data(table.sums) + (size_t)self->output * table.bins->rows;
    for (uint32_t row = 0; row < table.bins->rows; row++) {
        uint32_t node = 0;
        while (self->nodes[node].left)
            node = child_for(self, node, table.bins, row);
        sums[row] += values ? values[node] : gb_leaf_value(&self->criteria, &self->nodes[node]);
    }
}

static gb_status finish(gb_grower *self, const gb_finish_job *job, gb_error *error) {
    add_leaves(self, job->values, (gb_follower){self->bins, self->sums});
    for (uint32_t i = 0; i < job->follower_count; i++)
        add_leaves(self, job->values, job->followers[i]);
    return self->job.sink(self->job.sink_context, &self->growth, error);
}

const gb_histogram_slots histogram_slots = {
    .size = sizeof histogram_slots,
    .create_bins = bins_create,
    .destroy_bins = bins_destroy,
    .bin = bins_fill,
    .list = bins_list,
    .read_bins = bins_read,
    .create_grower = create,
    .destroy_grower = destroy,
    .start = start,
    .build = build,
    .partition = partition,
    .sum = sum_batch,
};

const gb_split_slots split_slots = {sizeof split_slots, find,        read_growth, finish,
                                    gb_host_flush,      search_batch};
