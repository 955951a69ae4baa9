/* histogram.partition and split.finish: taking rows down the tree, a shard at a time. */
#include "gb_host_memory.h"
#include "team.h"
#include "train/grower.h"

#include <stdlib.h>

static rule rule_of(const gb_grower *self, uint32_t node) {
    return (rule){&self->nodes[node].split, levels_of(self, node)};
}

static divider *enter_shard(const gb_grower *self, int64_t shard, int32_t worker) {
    divider *const own = &self->workspaces[worker].divider;
    divider_enter(own, self->bins, (uint32_t)shard * self->lists.shard_rows, self->lists.shard_rows,
                  self->lists.lists[shard]);
    return own;
}

static void divide_shard(void *context, int64_t shard, int32_t worker) {
    const gb_grower *const self = context;
    const row_lists *const lists = &self->lists;
    divider *const own = enter_shard(self, shard, worker);
    for (uint32_t i = first_open(self) / 2; i < self->growth.count / 2; i++) {
        const uint32_t parent = (uint32_t)self->parents[i], left = self->nodes[parent].left;
        divide_rows(own, *segment_of(lists, parent, shard), rule_of(self, parent),
                    segment_of(lists, left, shard), segment_of(lists, left + 1, shard));
    }
}

static void add_children(gb_grower *self, uint32_t node) {
    self->parents[self->growth.count / 2] = (uint64_t)self->nodes[node].split.feature << 32 | node;
    self->nodes[node].left = self->growth.count;
    for (int side = 0; side < 2; side++) {
        self->nodes[self->growth.count] =
            gb_split_child(&self->criteria, &self->nodes[node], node, side);
        self->slots[self->growth.count++] = NO_SLOT;
    }
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* After the last step the rows stay with the parents, and `finish` sends them to their leaves. */
gb_status tree_partition(gb_grower *self, const gb_step *step, gb_error *error) {
    const uint32_t end = self->growth.count;
    for (uint32_t node = first_open(self); node < end; node++) {
        if (self->nodes[node].split.feature == GB_LEAF)
            pool_return(&self->pool, self->slots[node]);
        else if (!step->chosen)
            add_children(self, node);
    }
    for (uint32_t i = 0; step->chosen && i < step->chosen_count; i++)
        add_children(self, step->chosen[i]);
    self->growth.open = self->growth.count - end;
    qsort(self->parents + end / 2, self->growth.open / 2, sizeof *self->parents, compare_keys);
    if (step->last || self->growth.open == 0) return GB_OK;

    if (!rows_reserve(&self->lists, self->growth.count)) return GB_OUT_OF_MEMORY(error);
    self->listed = self->growth.count;
    team_for(self->job.threads, self->lists.shards, divide_shard, self);
    return GB_OK;
}

/* Adding the leaves to one table's sums. */
typedef struct finishing {
    const gb_grower *grower;
    const float *values;
    const gb_bins *bins;
    uint32_t shard_rows;
    float *sums;
} finishing;

static float leaf_value(const finishing *self, uint32_t node) {
    if (self->values) return self->values[node];
    return gb_leaf_value(&self->grower->criteria, &self->grower->nodes[node]);
}

/* `segments` holds the shard's rows for each listed node. */
static void add_leaves(const finishing *self, divider *own, const segment *segments) {
    const gb_grower *const grower = self->grower;
    for (uint32_t node = 0; node < grower->listed; node++)
        if (!grower->nodes[node].left)
            add_to_rows(own, segments[node], leaf_value(self, node), self->sums);
    for (uint32_t i = grower->listed / 2; i < grower->growth.count / 2; i++) {
        const uint32_t parent = (uint32_t)grower->parents[i], left = grower->nodes[parent].left;
        const float values[2] = {leaf_value(self, left), leaf_value(self, left + 1)};
        add_by_side(own, segments[parent], rule_of(grower, parent), values, self->sums);
    }
}

/* Takes rows that have had no part in the tree all the way down it: those whose entry of `values`
 * is zero, or without that, all of the shard's. */
static void follow(const finishing *self, int64_t shard, int32_t worker,
                   const narrow_cell *values) {
    const gb_grower *const grower = self->grower;
    workspace *const own = &grower->workspaces[worker];
    const uint32_t first = (uint32_t)shard * self->shard_rows;
    divider_enter(&own->divider, self->bins, first, self->shard_rows, own->lists);
    uint16_t count = 0;
    for (uint32_t row = first; row < own->divider.end_row; row++) {
        own->lists[count] = (uint16_t)(row - first);
        count += !values || values[row] == 0;
    }

    segment *const segments = own->segments;
    segments[0] = (segment){0, count};
    for (uint32_t i = 0; i < grower->listed / 2; i++) {
        const uint32_t parent = (uint32_t)grower->parents[i], left = grower->nodes[parent].left;
        divide_rows(&own->divider, segments[parent], rule_of(grower, parent), &segments[left],
                    &segments[left + 1]);
    }
    add_leaves(self, &own->divider, segments);
}

static void finish_shard(void *context, int64_t shard, int32_t worker) {
    const finishing *const self = context;
    const gb_grower *const grower = self->grower;
    segment *const segments = grower->workspaces[worker].segments;
    for (uint32_t node = 0; node < grower->listed; node++)
        segments[node] = *segment_of(&grower->lists, node, shard);
    add_leaves(self, enter_shard(grower, shard, worker), segments);
    if (grower->idle > 0) follow(self, shard, worker, grower->values);
}

static void follow_shard(void *context, int64_t shard, int32_t worker) {
    follow(context, shard, worker, NULL);
}

static void finish_table(const gb_grower *self, const float *values, gb_follower table,
                         gb_task *task) {
    const uint32_t rows = table.bins->job.rows;
    finishing work = {self, values, table.bins, rows_a_shard(rows, self->job.threads),
                      (float *)gb_buffer_data(table.sums) + (size_t)self->tree.output * rows};
    team_for(self->job.threads, GB_DIVIDE_UP(rows, work.shard_rows), task, &work);
}

gb_status tree_finish(gb_grower *self, const gb_finish_job *job, gb_error *error) {
    finish_table(self, job->values, (gb_follower){self->bins, self->tree.sums}, finish_shard);
    for (uint32_t i = 0; i < job->follower_count; i++)
        finish_table(self, job->values, job->followers[i], follow_shard);
    return self->job.sink(self->job.sink_context, &self->growth, error);
}
