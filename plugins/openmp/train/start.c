/* histogram.start: rounding and sampling the derivatives, and listing the rows that count. */
#include "gb_host_memory.h"
#include "team.h"
#include "train/grower.h"

typedef enum sampling { EVERY_ROW, UNIFORM, BY_GRADIENT } sampling;

/* `kind` is a constant. The result may take the place of the exact derivatives, so those are read
 * as its type. */
GB_INLINE void round_rows(const gb_grower *self, uint32_t first, uint32_t count, sampling kind) {
    const narrow_cell *const exact = (const narrow_cell *)gb_buffer_data(self->tree.gradients) +
                                     (size_t)self->tree.output * self->bins->job.rows + first;
    narrow_cell *const values = self->values + first;
    const gb_scale scale = self->growth.scale;
    const uint64_t key = self->tree.key;
    const uint32_t number = self->job.first_row + first;
    const gb_rules rules = {.subsample = self->rules.subsample,
                            .samples_by_gradient = kind == BY_GRADIENT};
#pragma GCC ivdep
    for (size_t i = 0; i < count; i++) {
        const gb_gradient value = {gb_bits_float((uint32_t)exact[i]),
                                   gb_bits_float((uint32_t)(exact[i] >> 32))};
        values[i] = narrow_pack(
            kind == EVERY_ROW ? gb_fixed_round(value, &scale)
                              : gb_fixed_sample(value, &scale, &rules, key, number + (uint32_t)i));
    }
}

static void start_shard(void *context, int64_t shard, int32_t worker) {
    const gb_grower *const self = context;
    const uint32_t first = (uint32_t)shard * self->lists.shard_rows;
    const uint32_t count = GB_MIN(self->lists.shard_rows, self->bins->job.rows - first);
    if (self->rules.subsample >= 1)
        round_rows(self, first, count, EVERY_ROW);
    else if (self->rules.samples_by_gradient)
        round_rows(self, first, count, BY_GRADIENT);
    else
        round_rows(self, first, count, UNIFORM);

    const narrow_cell *const values = self->values + first;
    uint16_t *const list = self->lists.lists[shard];
    int64_t gradient = 0, hessian = 0, idle = 0;
    for (size_t i = 0; i < count; i++) {
        gradient += (int32_t)(values[i] >> 32);
        hessian += (uint32_t)values[i];
        idle += values[i] == 0;
    }
    for (uint32_t i = 0; idle == 0 && i < count; i++)
        list[i] = (uint16_t)i;
    for (uint32_t i = 0, listed = 0; idle > 0 && i < count; listed += values[i++] != 0)
        list[listed] = (uint16_t)i;
    *segment_of(&self->lists, 0, (size_t)shard) = (segment){0, (uint16_t)(count - idle)};

    workspace *const own = &self->workspaces[worker];
    own->root = gb_sum_add(own->root, (gb_sum){gradient, hessian});
    own->idle += (uint32_t)idle;
}

gb_status tree_start(gb_grower *self, const gb_tree_job *job, gb_error *error) {
    (void)error;
    self->tree.size = sizeof self->tree;
    gb_sized_copy(&self->tree, job);
    const gb_magnitudes *const magnitudes = job->magnitudes->data;
    const gb_scale scale = gb_scale_choose(&magnitudes[job->output], &self->rules);
    narrow_cell *const in_place =
        (narrow_cell *)gb_buffer_data(job->gradients) + (size_t)job->output * self->bins->job.rows;
    self->values = self->job.keeps_gradients ? self->own_values : in_place;
    self->criteria = gb_criteria_make(&self->rules, &scale);
    self->growth = (gb_growth){sizeof self->growth, self->nodes, 1, 1, scale, self->levels};
    self->listed = 1;
    self->idle = 0;
    pool_reset(&self->pool);
    team_for(self->job.threads, self->lists.shards, start_shard, self);

    self->nodes[0] = gb_split_root(&self->criteria, job->key);
    self->slots[0] = NO_SLOT;
    for (workspace *own = self->workspaces; own < self->workspaces + self->job.threads; own++) {
        self->nodes[0].sum = gb_sum_add(self->nodes[0].sum, own->root);
        self->idle += own->idle;
        own->root = (gb_sum){0, 0};
        own->idle = 0;
    }
    return GB_OK;
}
