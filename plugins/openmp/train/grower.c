/* A grower's life, and the passes over its rows: rounding, dividing and adding the leaves. */
#include "train/grower.h"

#include "gb_host_memory.h"
#include "team.h"

#include <stdlib.h>

static void destroy(gb_grower *self) {
    rows_destroy(&self->lists);
    pool_destroy(&self->pool);
    void *const arrays[] = {self->workspaces, self->nodes,   self->slots,
                            self->families,   self->pieces,  self->piece_cells,
                            self->bests,      self->parents, self};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_plugin_host->release(arrays[i]);
}

static bool allocate_parts(gb_grower *self) {
    const gb_host *const host = gb_plugin_host;
    const gb_grower_job *const job = &self->job;
    const uint32_t pieces = schedule_most_pieces(job->threads);
    self->workspaces = host->allocate(job->threads, sizeof *self->workspaces);
    self->nodes = host->allocate(job->most_nodes, sizeof *self->nodes);
    self->slots = host->allocate(job->most_nodes, sizeof *self->slots);
    self->parents = host->allocate(job->most_nodes / 2, sizeof *self->parents);
    self->pieces = host->allocate(pieces, sizeof *self->pieces);
    self->piece_cells = host->allocate(pieces, sizeof *self->piece_cells);

    /* A histogram is kept only for a node that may have grandchildren: a quarter of the leaves. */
    const uint64_t useful = GB_MIN(job->most_nodes / 4 + 1, self->bins->rows);
    const uint64_t affordable = job->pool_bytes / pool_slot_bytes(self->bins);
    return self->workspaces && self->nodes && self->slots && self->parents && self->pieces &&
           self->piece_cells && rows_create(&self->lists, self->bins->rows, job->threads) &&
           pool_create(&self->pool, self->bins, (uint32_t)GB_MIN(useful, affordable));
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
    if (!allocate_parts(self)) {
        destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    *grower = self;
    return GB_OK;
}

static void round_shard(void *context, int64_t shard, int32_t worker) {
    gb_grower *const self = context;
    const size_t first = (size_t)shard * self->lists.shard_rows;
    const size_t count = GB_MIN(self->lists.shard_rows, self->bins->rows - first);
    const gb_scale scale = self->growth.scale;
    narrow_cell *const values = self->values + first;

    int64_t gradient = 0, hessian = 0;
    for (size_t i = 0; i < count; i++) {
        const gb_gradient exact = {gb_bits_float((uint32_t)values[i]),
                                   gb_bits_float((uint32_t)(values[i] >> 32))};
        const gb_fixed fixed = gb_fixed_round(exact, scale);
        values[i] = narrow_pack(fixed);
        gradient += fixed.gradient;
        hessian += fixed.hessian;
    }
    gb_sum *const root = &self->workspaces[worker].root;
    *root = gb_sum_add(*root, (gb_sum){gradient, hessian});
    rows_reset(&self->lists, (uint32_t)shard);
}

static gb_status start(gb_grower *self, const gb_tree_job *job, gb_error *error) {
    (void)error;
    const size_t first = (size_t)job->output * self->bins->rows;
    const gb_magnitudes *const magnitudes = gb_buffer_data(job->magnitudes);
    const gb_scale scale = gb_scale_choose(&magnitudes[job->output]);
    self->values = (narrow_cell *)gb_buffer_data(job->gradients) + first;
    self->sums = (float *)gb_buffer_data(job->sums) + first;
    self->criteria = gb_criteria_make(&self->rules, scale);
    self->growth = (gb_growth){sizeof self->growth, self->nodes, 1, 1, scale};
    self->listed = 1;
    pool_reset(&self->pool);
    team_for(self->job.threads, self->lists.shards, round_shard, self);

    self->nodes[0] = (gb_growth_node){.split = gb_split_none()};
    self->slots[0] = NO_SLOT;
    for (workspace *own = self->workspaces; own < self->workspaces + self->job.threads; own++) {
        self->nodes[0].sum = gb_sum_add(self->nodes[0].sum, own->root);
        own->root = (gb_sum){0, 0};
    }
    return GB_OK;
}

static const uint8_t *column_of(const gb_grower *self, const gb_growth_node *node) {
    return feature_column(self->bins, (uint32_t)node->split.feature);
}

static void divide_shard(void *context, int64_t shard, int32_t worker) {
    (void)worker;
    gb_grower *const self = context;
    for (uint32_t i = 0; i < self->growth.open / 2; i++) {
        const uint32_t parent = (uint32_t)self->parents[i];
        const gb_growth_node *const node = &self->nodes[parent];
        rows_divide(&self->lists, (uint32_t)shard, parent, node->left, &node->split,
                    column_of(self, node));
    }
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Nodes that split on the same feature take their turns together, while its column is cached. */
static void list_parents(gb_grower *self) {
    for (uint32_t i = 0; i < self->growth.open / 2; i++) {
        const uint32_t parent = self->nodes[first_open(self) + 2 * i].parent;
        self->parents[i] = (uint64_t)self->nodes[parent].split.feature << 32 | parent;
    }
    qsort(self->parents, self->growth.open / 2, sizeof *self->parents, compare_keys);
}

/* After the last step the rows stay with the parents, and `finish` sends them to their leaves. */
static gb_status partition(gb_grower *self, const gb_step *step, gb_error *error) {
    const uint32_t end = self->growth.count;
    for (uint32_t node = first_open(self); node < end; node++) {
        if (self->nodes[node].split.feature == GB_LEAF) {
            pool_return(&self->pool, self->slots[node]);
            continue;
        }
        self->nodes[node].left = self->growth.count;
        for (int side = 0; side < 2; side++) {
            self->nodes[self->growth.count] = gb_split_child(&self->nodes[node], node, side);
            self->slots[self->growth.count++] = NO_SLOT;
        }
    }
    self->growth.open = self->growth.count - end;
    list_parents(self);
    if (step->last || self->growth.open == 0) return GB_OK;

    if (!rows_reserve(&self->lists, self->growth.count)) return GB_OUT_OF_MEMORY(error);
    self->listed = self->growth.count;
    team_for(self->job.threads, self->lists.shards, divide_shard, self);
    return GB_OK;
}

static float leaf_value(const gb_grower *self, uint32_t node) {
    return gb_leaf_value(&self->criteria, self->nodes[node].sum);
}

static void add_leaves_to_shard(void *context, int64_t shard, int32_t worker) {
    (void)worker;
    const gb_grower *const self = context;
    for (uint32_t node = 0; node < self->listed; node++)
        if (!self->nodes[node].left)
            rows_add(&self->lists, (uint32_t)shard, node, leaf_value(self, node), self->sums);
    for (uint32_t i = 0; i < (self->growth.count - self->listed) / 2; i++) {
        const uint32_t parent = (uint32_t)self->parents[i];
        const gb_growth_node *const node = &self->nodes[parent];
        const float values[2] = {leaf_value(self, node->left), leaf_value(self, node->left + 1)};
        rows_add_divided(&self->lists, (uint32_t)shard, parent, &node->split, column_of(self, node),
                         values, self->sums);
    }
}

static gb_status finish(gb_grower *self, gb_error *error) {
    team_for(self->job.threads, self->lists.shards, add_leaves_to_shard, self);
    return self->job.sink(self->job.sink_context, &self->growth, error);
}

static gb_status read_growth(gb_grower *self, gb_growth *growth, gb_error *error) {
    (void)error;
    gb_sized_copy(growth, &self->growth);
    return GB_OK;
}

const gb_histogram_slots PER_ISA(histogram_slots) = {
    .size = sizeof(gb_histogram_slots),
    .create_bins = bins_create,
    .destroy_bins = bins_destroy,
    .bin = bins_fill,
    .read_bins = bins_read,
    .create_grower = create,
    .destroy_grower = destroy,
    .start = start,
    .build = step_build,
    .partition = partition,
    .read = exposed_read,
    .write = exposed_write,
};

const gb_split_slots PER_ISA(split_slots) = {
    .size = sizeof(gb_split_slots),
    .find = step_find,
    .read = read_growth,
    .finish = finish,
    .flush = gb_host_flush,
};
