#include "train/grow.h"

#include "base/limits.h"
#include "train/streams.h"

/* To this depth a tree is queued whole, as if it were full. Beyond it, waiting to learn how many
 * nodes are open costs less than providing for all that might be. */
enum { BLIND_DEPTH = 11 };

/* With a budget of leaves, the backend's table has room for this many times as many. */
enum { GUESSING_ROOM = 3 };

/* A step costs a device or a team a wait, so it pays to guess more there. */
static const double host_boldness = 0.15, device_boldness = 0.6;
static const uint64_t host_pool_bytes = (uint64_t)900 << 20, device_pool_bytes = (uint64_t)2 << 30;

/* num_leaves stands for LightGBM's way: leaf-wise, and to any depth unless that is given too. */
static gb_frontier_limits limits_of(const gb_params *params, uint32_t rows) {
    const bool lightgbm = params->num_leaves > 0;
    const bool unlimited =
        params->max_depth <= 0 || (lightgbm && !gb_params_given(params, &params->max_depth));
    const uint32_t depth = unlimited ? GB_MOST_DEPTH : (uint32_t)params->max_depth;
    const int64_t possible = depth < 31 ? GB_MIN((int64_t)1 << depth, rows) : rows;
    const int64_t budget = lightgbm ? params->num_leaves : params->max_leaves;
    const int64_t leaves = budget < possible ? budget : 0; /* Zero where it cannot bind. */
    const bool depthwise = strcmp(params->grow_policy, "depthwise") == 0;
    return (gb_frontier_limits){
        .leaves = (uint32_t)leaves,
        .depth = depth,
        .most_nodes =
            (uint32_t)(2 * (leaves ? GB_MIN(GUESSING_ROOM * leaves, possible) : possible) - 1),
        .by_gain = gb_params_given(params, params->grow_policy) ? !depthwise : lightgbm,
    };
}

uint64_t gb_growing_options(const gb_params *params, const gb_names *names) {
    const gb_rules *const rules = &params->rules;
    const bool samples = rules->subsample < 1 || rules->colsample_bytree < 1 ||
                         rules->colsample_bylevel < 1 || rules->colsample_bynode < 1 ||
                         params->num_parallel_tree > 1;
    const bool constrains = rules->min_data_in_leaf > 1 || params->monotone_constraints ||
                            params->interaction_constraints;
    return (samples ? GB_OPTION_SAMPLING : 0) | (constrains ? GB_OPTION_CONSTRAINTS : 0) |
           (names->levels ? GB_OPTION_CATEGORICAL_SPLITS : 0) |
           (limits_of(params, GB_MOST_ROWS).leaves ? GB_OPTION_CHOSEN_NODES : 0);
}

static gb_status settle_rules(gb_growing *self, const gb_dataset *dataset, const gb_params *params,
                              gb_error *error) {
    if (params->num_leaves > 0 && params->max_leaves > 0 &&
        params->num_leaves != params->max_leaves)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "num_leaves and max_leaves disagree; give one");
    const gb_names *const names = &dataset->names.names;
    GB_TRY(gb_constraints_read(&self->constraints, params, names, dataset->survey.cuts.features,
                               error));
    self->rules = params->rules;
    self->rules.learning_rate /= self->harvest.parallel_trees;
    self->rules.samples_by_gradient = strcmp(params->sampling_method, "gradient_based") == 0;
    self->rules.monotone = self->constraints.monotone;
    if (!names->levels) self->rules.max_cat_threshold = 0;
    return GB_OK;
}

/* With a budget of leaves, the harvest takes the pruned tree instead. */
static gb_status ignore_tree(void *context, const gb_growth *tree, gb_error *error) {
    (void)context, (void)tree, (void)error;
    return GB_OK;
}

gb_status gb_growing_open(gb_growing *growing, gb_device *device, const gb_dataset *dataset,
                          const gb_binned *binned, const gb_params *params, uint32_t outputs,
                          gb_error *error) {
    const gb_labels *const labels = &dataset->labels;
    const bool shared = labels->team.count > 1;
    gb_frontier_limits limits = limits_of(params, labels->all_rows);
    *growing = (gb_growing){
        .table = binned->backend->table,
        .harvest = {&dataset->survey.cuts, &growing->rules, outputs,
                    (uint32_t)params->num_parallel_tree},
        .rows = labels->all_rows,
        .max_depth = limits.depth,
        .key = gb_stream_key(params, GB_STREAM_TREES),
    };
    GB_TRY(settle_rules(growing, dataset, params, error));

    const bool on_host = growing->table->space == GB_SPACE_HOST;
    limits.boldness = !limits.by_gain ? 1 : on_host && !shared ? host_boldness : device_boldness;
    if (limits.leaves) GB_TRY(gb_frontier_open(&growing->frontier, limits, &growing->rules, error));
    const gb_grower_job job = {
        .size = sizeof job,
        .threads = gb_threads_resolve((int32_t)params->threads),
        .bins = binned->bins,
        .rules = &growing->rules,
        .most_nodes = limits.most_nodes,
        .pool_bytes = on_host ? host_pool_bytes : device_pool_bytes,
        .sink = limits.leaves ? ignore_tree : gb_harvest_take,
        .sink_context = &growing->harvest,
        .traits = growing->constraints.traits,
        .groups = growing->constraints.groups,
        .group_words = growing->constraints.group_words,
        .keeps_gradients = params->num_parallel_tree > 1,
        .chooses_nodes = limits.leaves > 0,
        .shared = shared,
        .first_row = labels->first_row,
    };
    GB_TRY(growing->table->histogram->create_grower(device, &job, &growing->grower, error));
    if (!shared) return GB_OK;
    return gb_exchange_open(&growing->exchange, &labels->team, growing->table, growing->grower,
                            &job, &dataset->survey.cuts, error);
}

/* Gives the open nodes their splits. If it has to look first, it sets `most_open` to their count,
 * which may be zero. */
static gb_status search(gb_growing *self, gb_step *step, bool looks, gb_error *error) {
    if (looks || self->exchange.team) {
        gb_growth growth = {.size = sizeof growth};
        GB_TRY(self->table->split->read(self->grower, &growth, error));
        step->most_open = growth.open;
        if (growth.open == 0) return GB_OK;
        if (self->exchange.team) return gb_exchange_step(&self->exchange, step, &growth, error);
    }
    GB_TRY(self->table->histogram->build(self->grower, step, error));
    return self->table->split->find(self->grower, step, error);
}

/* Leaves `step` as the one that comes next. `ends` is whether the tree does. */
static gb_status grow_levels(gb_growing *self, gb_step *step, uint32_t levels, bool ends,
                             gb_error *error) {
    for (; step->depth < levels; step->depth++) {
        step->last = ends && step->depth + 1 == levels;
        GB_TRY(search(self, step, step->depth > BLIND_DEPTH, error));
        if (step->most_open == 0) break;
        GB_TRY(self->table->histogram->partition(self->grower, step, error));
        step->most_open = GB_MIN(2 * step->most_open, self->rows);
    }
    return GB_OK;
}

static gb_status grow_to_depth(gb_growing *self, const gb_finish_job *finish, gb_error *error) {
    gb_step step = {.size = sizeof step, .most_open = 1};
    GB_TRY(grow_levels(self, &step, self->max_depth, true, error));
    return self->table->split->finish(self->grower, finish, error);
}

static gb_status grow_to_budget(gb_growing *self, const gb_finish_job *finish, gb_error *error) {
    gb_step step = {.size = sizeof step, .most_open = 1};
    GB_TRY(grow_levels(self, &step, gb_frontier_start(&self->frontier), false, error));
    gb_growth growth = {.size = sizeof growth};
    for (;;) {
        if (step.most_open > 0) GB_TRY(search(self, &step, false, error));
        GB_TRY(self->table->split->read(self->grower, &growth, error));
        step.chosen = self->frontier.chosen;
        step.chosen_count = gb_frontier_choose(&self->frontier, &growth);
        if (step.chosen_count == 0) break;
        GB_TRY(self->table->histogram->partition(self->grower, &step, error));
        step = (gb_step){sizeof step, step.depth + 1, 2 * step.chosen_count};
    }
    const gb_growth pruned = gb_frontier_prune(&self->frontier, &growth);
    GB_TRY(self->table->split->finish(self->grower, finish, error));
    return gb_harvest_take(&self->harvest, &pruned, error);
}

gb_status gb_growing_round(gb_growing *growing, const gb_round *round, gb_error *error) {
    const uint32_t parallel_trees = growing->harvest.parallel_trees;
    const uint64_t round_key = gb_random(growing->key, round->number);
    const gb_finish_job finish = {sizeof finish, growing->frontier.values, round->followers,
                                  round->follower_count};
    for (uint32_t i = 0; i < growing->harvest.outputs * parallel_trees; i++) {
        const gb_tree_job tree = {sizeof tree,       i / parallel_trees, round->gradients,
                                  round->magnitudes, round->sums,        gb_random(round_key, i)};
        GB_TRY(growing->table->histogram->start(growing->grower, &tree, error));
        GB_TRY((finish.values ? grow_to_budget : grow_to_depth)(growing, &finish, error));
    }
    return GB_OK;
}

gb_status gb_growing_trees(gb_growing *growing, gb_forest *trees, gb_error *error) {
    GB_TRY(growing->table->split->flush(growing->grower, error));
    const gb_harvest *const harvest = &growing->harvest;
    *trees = (gb_forest){.tree_count = (uint32_t)harvest->tree_count,
                         .trees = harvest->trees,
                         .nodes = harvest->nodes,
                         .sets = harvest->sets};
    return GB_OK;
}

void gb_growing_close(gb_growing *growing) {
    if (growing->grower) growing->table->histogram->destroy_grower(growing->grower);
    gb_harvest_clear(&growing->harvest);
    gb_exchange_close(&growing->exchange);
    gb_frontier_close(&growing->frontier);
    gb_constraints_clear(&growing->constraints);
    *growing = (gb_growing){0};
}
