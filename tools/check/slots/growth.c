/* The slots that grow a tree, driven in step on both sides. The three checks look less and less
 * closely, which leaves a backend more and more freedom to fuse and queue:
 *
 *     shared    sees the histograms of every step, as workers do
 *     stepped   reads the node table after split.find and histogram.partition
 *     queued    reads nothing until the last of several trees
 *
 * The checks of options take the three by turns. */
#include "compare.h"
#include "draw/derivatives.h"
#include "draw/options.h"
#include "slots/grower.h"
#include "slots/sharing.h"
#include "slots/slots.h"

#include "gb_fixed.h"
#include "gb_random.h"
#include "gb_route.h"

#include <inttypes.h>

typedef enum scrutiny { SHARED, STEPPED, QUEUED } scrutiny;

typedef struct growth_shape {
    uint32_t rows, features, most_cuts, depth;
    check_pattern pattern;
} growth_shape;

enum { QUICK_SHAPES = 11 };
static const growth_shape shapes[] = {
    {1, 1, 0, 2, CHECK_ANY_PATTERN},       {2, 3, 254, 3, CHECK_SIGNAL},
    {33, 1, 254, 1, CHECK_SIGNAL},         {65, 5, 3, 8, CHECK_ANY_PATTERN},
    {200, 33, 254, 3, CHECK_SIGNAL},       {257, 4, 30, 14, CHECK_MIXED_SCALES},
    {500, 7, 16, 5, CHECK_TWO_LEVELS},     {700, 66, 15, 4, CHECK_ANY_PATTERN},
    {1025, 9, 127, 5, CHECK_ANY_PATTERN},  {1500, 3, 63, 4, CHECK_OUTLIERS},
    {72001, 2, 0, 1, CHECK_POSITIVE},      {1000, 300, 254, 3, CHECK_SIGNAL},
    {4097, 32, 254, 6, CHECK_SIGNAL},      {5000, 17, 40, 12, CHECK_UNIT_HESSIANS},
    {3000, 6, 254, 30, CHECK_ANY_PATTERN}, {9000, 40, 100, 5, CHECK_ANY_PATTERN},
    {70001, 3, 2, 3, CHECK_NEGATIVE},      {66000, 5, 254, 4, CHECK_OUTLIERS},
    {300001, 2, 1, 2, CHECK_POSITIVE},
};
/* For listed features, in place of every other shape. */
static const growth_shape many_bin_shapes[] = {
    {900, 3, 255, 4, CHECK_SIGNAL},      {2500, 10, 1500, 4, CHECK_ANY_PATTERN},
    {3000, 2, 70000, 2, CHECK_SIGNAL},   {40000, 4, 400, 5, CHECK_OUTLIERS},
    {70001, 5, 2600, 3, CHECK_OUTLIERS},
};
static const growth_shape wide_shapes[] = {
    {900, 3, 255, 4, CHECK_SIGNAL},       {1500, 2, 507, 5, CHECK_ANY_PATTERN},
    {700, 9, 508, 3, CHECK_TWO_LEVELS},   {2500, 2, 2046, 6, CHECK_SIGNAL},
    {600, 35, 300, 2, CHECK_ANY_PATTERN}, {1200, 5, 1022, 4, CHECK_MIXED_SCALES},
    {70001, 18, 1022, 6, CHECK_OUTLIERS},
};
static const growth_shape timed_shape = {100000, 28, 254, 8, CHECK_SIGNAL};

typedef struct growth_run {
    check_trial *trial;
    const growth_shape *shape;
    scrutiny scrutiny;
    check_growth_case growth;
    check_grower growers[CHECK_SIDES];
    gb_growth table; /* The reference's, as last read. */
    check_sharing sharing;
} growth_run;

static gb_rules *draw_rules(check_trial *trial, bool plain) {
    static const double lambdas[] = {0, 0, 1, 1, 0.3, 100}, alphas[] = {0, 0, 0, 0.1, 2};
    static const double gammas[] = {0, 0, 0, 0.05, 3}, weights[] = {0, 0, 1, 1, 7.5};
    static const double limits[] = {0, 0, 0, 0.05, 0.7};
    gb_rules *const rules = check_allocate(trial, 1, sizeof *rules);
    *rules = (gb_rules){.size = sizeof *rules, .learning_rate = check_uniform(trial, 0.01, 1)};
    if (plain) return rules;
    rules->reg_lambda = CHECK_PICK(trial, lambdas);
    rules->reg_alpha = CHECK_PICK(trial, alphas);
    rules->gamma = CHECK_PICK(trial, gammas);
    rules->min_child_weight = CHECK_PICK(trial, weights);
    rules->max_delta_step = CHECK_PICK(trial, limits);
    return rules;
}

static void draw_case(growth_run *run) {
    check_trial *const trial = run->trial;
    const growth_shape *const shape = run->shape;
    check_growth_case *const growth = &run->growth;
    growth->table = check_draw_table(trial, shape->rows, shape->features, shape->most_cuts);
    const bool listed = trial->check->bin_layouts & GB_BINS_LISTED;
    if (listed) growth->table.listing = check_draw_listing(trial, &growth->table);
    if (trial->check->options & GB_OPTION_FOLLOWERS) {
        growth->follower =
            check_draw_rows(trial, &growth->table, check_between(trial, 1, shape->rows));
        if (listed) growth->follower.listing = check_draw_listing(trial, &growth->follower);
    }
    growth->outputs = !trial->timed && shape->rows < 10000 ? check_between(trial, 1, 3) : 1;

    const size_t sum_count = (size_t)growth->outputs * shape->rows;
    float *const sums = check_allocate(trial, sum_count, sizeof *sums);
    for (size_t index = 0; index < sum_count; index++)
        sums[index] = (float)check_uniform(trial, -1, 1);
    growth->sums = sums;

    const uint64_t cell_count = gb_first_cell(&growth->table.cuts, shape->features);
    const uint64_t pools[] = {256 << 20, 3 * cell_count * sizeof(gb_sum), 0};
    const uint64_t leaves = GB_MIN(UINT64_C(1) << shape->depth, shape->rows);
    gb_rules *const rules = draw_rules(trial, trial->timed || check_one_in(trial, 4));
    growth->job = (gb_grower_job){.size = sizeof growth->job,
                                  .rules = rules,
                                  .most_nodes = (uint32_t)(2 * leaves - 1),
                                  .pool_bytes = pools[trial->index % GB_COUNT_OF(pools)],
                                  .shared = run->scrutiny == SHARED};
    if (growth->job.shared) {
        growth->job.first_row = check_below(trial, 1U << 30);
        run->sharing = check_sharing_make(trial, &growth->table.cuts, run->growers);
    }
    check_draw_options(trial, shape->features, rules, &growth->job);
    check_describe(trial, ", depth %" PRIu32, shape->depth);
    CHECK_DETAIL(trial, ", pool %" PRIu64 "%s", growth->job.pool_bytes,
                 growth->job.shared ? ", shared" : "");
    CHECK_DETAIL(trial, ", lambda %g, alpha %g, gamma %g, child weight %g, delta step %g",
                 rules->reg_lambda, rules->reg_alpha, rules->gamma, rules->min_child_weight,
                 rules->max_delta_step);
}

static gb_status compare_tables(growth_run *run, const char *slot, bool splits) {
    gb_growth tables[CHECK_SIDES] = {{.size = sizeof *tables}, {.size = sizeof *tables}};
    for (int side = 0; side < CHECK_SIDES; side++) {
        const check_grower *const grower = &run->growers[side];
        GB_TRY(CHECK_SLOT(grower->side, split, read, grower->handle, &tables[side]));
    }
    run->table = tables[CHECK_REFERENCE];
    GB_TRY(check_tables_equal(run->trial, slot, run->growth.job.rules, &run->table,
                              &tables[CHECK_SUBJECT], splits));
    const check_array open = {slot, "the count of open nodes", CHECK_U32, 1, 1};
    return check_equal(run->trial, &open, &run->table.open, &tables[CHECK_SUBJECT].open);
}

/* Any nodes that can be divided and that there is room for, old or new. */
static void choose_nodes(growth_run *run, gb_step *step) {
    const gb_growth *const table = &run->table;
    uint32_t *const chosen = check_allocate(run->trial, table->count, sizeof *chosen);
    const uint32_t room = (run->growth.job.most_nodes - table->count) / 2;
    step->chosen = chosen;
    for (uint32_t node = 0; node < table->count && step->chosen_count < room; node++) {
        if (table->nodes[node].left || table->nodes[node].split.feature == GB_LEAF) continue;
        chosen[step->chosen_count] = node;
        step->chosen_count += node + 1 == table->count || node == 0 || !check_one_in(run->trial, 3);
    }
}

static gb_status search_shared(growth_run *run, const gb_step *step) {
    GB_TRY(compare_tables(run, "histogram.start or histogram.partition", false));
    GB_TRY(check_sharing_step(&run->sharing, step, &run->table));
    return compare_tables(run, "split.search", true);
}

static gb_status search_alone(growth_run *run, const gb_step *step) {
    const check_grower *const first = run->growers, *const end = first + CHECK_SIDES;
    for (const check_grower *grower = first; grower < end; grower++)
        GB_TRY(CHECK_SLOT(grower->side, histogram, build, grower->handle, step));
    for (const check_grower *grower = first; grower < end; grower++)
        GB_TRY(CHECK_SLOT(grower->side, split, find, grower->handle, step));
    if (run->scrutiny == QUEUED && !run->growth.job.chooses_nodes) return GB_OK;
    return compare_tables(run, "split.find or histogram.build", true);
}

static gb_status take_step(growth_run *run, gb_step *step, bool chooses) {
    const check_grower *const first = run->growers, *const end = first + CHECK_SIDES;
    GB_TRY(run->scrutiny == SHARED ? search_shared(run, step) : search_alone(run, step));
    if (chooses) choose_nodes(run, step);
    if (step->chosen && (step->chosen_count == 0 || step->depth + 1 == run->shape->depth)) {
        step->chosen_count = 0;
        return GB_OK;
    }

    for (const check_grower *grower = first; grower < end; grower++)
        GB_TRY(CHECK_SLOT(grower->side, histogram, partition, grower->handle, step));
    return run->scrutiny != QUEUED ? compare_tables(run, "histogram.partition", true) : GB_OK;
}

static gb_status grow_levels(growth_run *run) {
    for (uint32_t depth = 0; depth < run->shape->depth; depth++) {
        const bool exact = depth > 0 && (run->scrutiny == SHARED ||
                                         (run->scrutiny == STEPPED && run->trial->index % 2));
        if (exact && run->table.open == 0) break;
        const uint32_t bound = exact ? run->table.open : GB_MIN(1U << depth, run->shape->rows);
        gb_step step = {sizeof step, depth, bound, depth + 1 == run->shape->depth};
        GB_TRY(take_step(run, &step, false));
    }
    return GB_OK;
}

static gb_status grow_chosen(growth_run *run, gb_finish_job *finish) {
    for (uint32_t steps = 0, open = 1; open > 0; steps++) {
        gb_step step = {sizeof step, steps, open};
        const bool whole = steps < (uint32_t)run->trial->index % 3 &&
                           steps + 1 < run->shape->depth &&
                           (4U << steps) <= run->growth.job.most_nodes;
        GB_TRY(take_step(run, &step, !whole));
        open = whole ? GB_MIN(2 * open, run->shape->rows) : 2 * step.chosen_count;
    }
    float *const values = check_allocate(run->trial, run->table.count, sizeof *values);
    for (uint32_t node = 0; node < run->table.count; node++)
        values[node] = (float)check_uniform(run->trial, -1, 1);
    finish->values = values;
    return GB_OK;
}

static gb_status grow_tree(growth_run *run, uint32_t output) {
    const check_grower *const first = run->growers, *const end = first + CHECK_SIDES;
    const uint64_t key = gb_random(check_below(run->trial, UINT32_MAX), 0);
    for (const check_grower *grower = first; grower < end; grower++) {
        const gb_tree_job job = {
            sizeof job,          output, grower->gradients.handle, grower->magnitudes.handle,
            grower->sums.handle, key};
        GB_TRY(CHECK_SLOT(grower->side, histogram, start, grower->handle, &job));
    }
    gb_finish_job finish = {.size = sizeof finish, .follower_count = run->growth.follower.rows > 0};
    GB_TRY(run->growth.job.chooses_nodes ? grow_chosen(run, &finish) : grow_levels(run));
    for (const check_grower *grower = first; grower < end; grower++) {
        const gb_follower follower = {grower->follower_bins, grower->follower_sums.handle};
        finish.followers = &follower;
        GB_TRY(CHECK_SLOT(grower->side, split, finish, grower->handle, &finish));
    }
    return GB_OK;
}

static uint32_t trees_a_round(const growth_run *run) {
    return run->growth.outputs * (run->growth.job.keeps_gradients ? 2 : 1);
}

static gb_status grow_round(growth_run *run) {
    check_trial *const trial = run->trial;
    const size_t rows = run->shape->rows, outputs = run->growth.outputs;
    gb_gradient *const derivatives = check_allocate(trial, outputs * rows, sizeof *derivatives);
    gb_magnitudes *const magnitudes = check_allocate(trial, outputs, sizeof *magnitudes);
    for (size_t output = 0; output < outputs; output++)
        check_draw_derivatives(trial, &run->growth.table,
                               output ? CHECK_ANY_PATTERN : run->shape->pattern,
                               derivatives + output * rows, &magnitudes[output]);

    for (int side = 0; side < CHECK_SIDES; side++) {
        const check_grower *const grower = &run->growers[side];
        GB_TRY(check_buffer_write(grower->side, &grower->gradients, derivatives));
        GB_TRY(check_buffer_write(grower->side, &grower->magnitudes, magnitudes));
    }
    for (uint32_t tree = 0; tree < trees_a_round(run); tree++)
        GB_TRY(grow_tree(run, tree % run->growth.outputs));
    return GB_OK;
}

static gb_status run_with(check_trial *trial, scrutiny level) {
    const growth_shape *const shape = &shapes[trial->index % GB_COUNT_OF(shapes)];
    growth_run *const run = check_allocate(trial, 1, sizeof *run);
    run->trial = trial;
    run->shape = trial->timed ? &timed_shape : shape;
    if (trial->check->bin_layouts & GB_BINS_LISTED && trial->index % 4 == 1 && !trial->timed)
        run->shape = &many_bin_shapes[trial->index / 4 % GB_COUNT_OF(many_bin_shapes)];
    if (check_has_wide_bins(trial) && !trial->timed)
        run->shape = &wide_shapes[trial->index % GB_COUNT_OF(wide_shapes)];
    run->scrutiny = level;
    draw_case(run);
    GB_TRY(check_growers_create(trial, &run->growth, run->growers));
    const uint32_t rounds = level == QUEUED || run->growth.outputs == 1 ? 2 : 1;
    for (uint32_t round = 0; round < rounds; round++)
        GB_TRY(grow_round(run));
    return check_growers_agree(run->growers, &run->growth, rounds * trees_a_round(run));
}

static gb_status run_shared(check_trial *trial) {
    return run_with(trial, SHARED);
}

static gb_status run_stepped(check_trial *trial) {
    return run_with(trial, STEPPED);
}

static gb_status run_queued(check_trial *trial) {
    return run_with(trial, QUEUED);
}

static gb_status run_by_turns(check_trial *trial) {
    const scrutiny level = (scrutiny)(trial->index / 2 % 3);
    const bool shares = trial->sides[CHECK_SUBJECT].table->options & GB_OPTION_WORKERS;
    return run_with(trial, level == SHARED && !shares ? STEPPED : level);
}

#define BY_TURNS run_by_turns, QUICK_SHAPES - 1, GB_COUNT_OF(shapes)
#define TIMED_SLOTS "histogram.start histogram.build split.find histogram.partition split.finish"

/* The number of shapes is prime, so each meets another pool on every pass. */
const check_definition check_growth[] = {
    {"growth.shared", run_shared, QUICK_SHAPES, 2 * GB_COUNT_OF(shapes),
     .options = GB_OPTION_WORKERS},
    {"growth.stepped", run_stepped, QUICK_SHAPES, 2 * GB_COUNT_OF(shapes), .timed = NULL},
    {"growth.queued", run_queued, QUICK_SHAPES, 3 * GB_COUNT_OF(shapes), .timed = TIMED_SLOTS},
    {"growth.listed", BY_TURNS, .bin_layouts = GB_BINS_LISTED},
    {"growth.wide", run_by_turns, GB_COUNT_OF(wide_shapes) - 1, 3 * GB_COUNT_OF(wide_shapes),
     .bin_layouts = GB_BINS_DENSE_16},
    {"growth.wide.combined", run_by_turns, GB_COUNT_OF(wide_shapes) - 1,
     3 * GB_COUNT_OF(wide_shapes), .options = GB_TRAINING_OPTIONS & ~GB_OPTION_CATEGORICAL_SPLITS,
     .bin_layouts = GB_BINS_DENSE_16 | GB_BINS_LISTED},
    {"growth.categorical", BY_TURNS, .options = GB_OPTION_CATEGORICAL_SPLITS},
    {"growth.sampling", BY_TURNS, .options = GB_OPTION_SAMPLING},
    {"growth.constraints", BY_TURNS, .options = GB_OPTION_CONSTRAINTS},
    {"growth.chosen", BY_TURNS, .options = GB_OPTION_CHOSEN_NODES},
    {"growth.followers", BY_TURNS, .options = GB_OPTION_FOLLOWERS},
    {"growth.combined", run_by_turns, QUICK_SHAPES - 1, 2 * GB_COUNT_OF(shapes),
     .options = GB_TRAINING_OPTIONS, .bin_layouts = GB_BINS_LISTED},
    {0},
};
