#include "slots/grower.h"

#include "compare.h"
#include "slots/slots.h"

#include "gb_category.h"

#include <inttypes.h>

typedef struct node_field {
    const char *name;
    size_t offset;
    check_type type;
} node_field;

#define FIELD(name, type)                                                                          \
    { #name, offsetof(gb_growth_node, name), type }

/* The first SUM_FIELDS are those that do not depend on a node's own split. */
enum { SUM_FIELDS = 7 };
static const node_field fields[] = {
    FIELD(parent, CHECK_U32),
    FIELD(depth, CHECK_U32),
    FIELD(key, CHECK_I64),
    FIELD(lower, CHECK_F64),
    FIELD(upper, CHECK_F64),
    FIELD(sum.gradient, CHECK_I64),
    FIELD(sum.hessian, CHECK_I64),
    FIELD(split.feature, CHECK_I32),
    FIELD(split.bin, CHECK_U32),
    FIELD(split.flags, CHECK_U32),
    FIELD(split.choice, CHECK_U32),
    FIELD(split.left.gradient, CHECK_I64),
    FIELD(split.left.hessian, CHECK_I64),
    FIELD(split.score, CHECK_F64),
    FIELD(left, CHECK_U32),
};

static gb_status keep_tree(void *context, const gb_growth *tree, gb_error *error) {
    check_grower *const grower = context;
    if (grower->tree_count == CHECK_MOST_TREES || tree->count > grower->job->most_nodes)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the sink was given too many trees or nodes");
    gb_growth *const copy = &grower->trees[grower->tree_count++];
    copy->size = sizeof *copy;
    gb_sized_copy(copy, tree);
    void *const nodes = check_allocate(grower->side->trial, tree->count, sizeof *tree->nodes);
    copy->nodes = memcpy(nodes, tree->nodes, tree->count * sizeof *tree->nodes);
    const size_t bytes = tree->count * gb_level_room(grower->job->rules) * sizeof *tree->levels;
    if (bytes > 0)
        copy->levels = memcpy(check_allocate(grower->side->trial, bytes, 1), tree->levels, bytes);
    return GB_OK;
}

static void destroy_grower(check_side *side, void *grower) {
    side->table->histogram->destroy_grower(grower);
}

static gb_status create(check_side *side, const check_growth_case *growth, check_grower *grower) {
    const size_t outputs = growth->outputs, cells = outputs * growth->table.rows;
    grower->side = side;
    grower->job = &growth->job;
    GB_TRY(check_buffer_create(side, NULL, cells * sizeof(gb_gradient), &grower->gradients));
    GB_TRY(check_buffer_create(side, NULL, outputs * sizeof(gb_magnitudes), &grower->magnitudes));
    GB_TRY(check_buffer_create(side, growth->sums, cells * sizeof(float), &grower->sums));

    if (growth->follower.rows > 0) {
        const size_t bytes = outputs * growth->follower.rows * sizeof(float);
        GB_TRY(check_buffer_create(side, check_allocate(side->trial, bytes, 1), bytes,
                                   &grower->follower_sums));
        GB_TRY(check_bins_create(side, &growth->follower, &grower->follower_bins));
    }
    gb_bins *bins;
    GB_TRY(check_bins_create(side, &growth->table, &bins));
    gb_grower_job job = growth->job;
    job.threads = side->threads;
    job.bins = bins;
    job.sink = keep_tree;
    job.sink_context = grower;
    GB_TRY(CHECK_SLOT(side, histogram, create_grower, side->device, &job, &grower->handle));
    check_defer(side, destroy_grower, grower->handle);
    return GB_OK;
}

gb_status check_growers_create(check_trial *trial, const check_growth_case *growth,
                               check_grower growers[CHECK_SIDES]) {
    for (int side = 0; side < CHECK_SIDES; side++)
        GB_TRY(create(&trial->sides[side], growth, &growers[side]));
    return GB_OK;
}

static gb_status nodes_equal(check_trial *trial, const char *slot, uint32_t index,
                             const gb_growth_node *expected, const gb_growth_node *found,
                             size_t field_count) {
    if (memcmp((const char *)expected, (const char *)found, sizeof *found) == 0) return GB_OK;
    for (const node_field *field = fields; field < fields + field_count; field++) {
        char name[64];
        snprintf(name, sizeof name, "%s of node %" PRIu32, field->name, index);
        const check_array item = {slot, name, field->type, 1, 1};
        GB_TRY(check_equal(trial, &item, (const char *)expected + field->offset,
                           (const char *)found + field->offset));
    }
    return GB_OK;
}

static gb_status levels_equal(check_trial *trial, const char *slot, size_t room, uint32_t node,
                              const gb_growth *expected, const gb_growth *found) {
    const gb_split *const split = &expected->nodes[node].split;
    if (!(split->flags & GB_NODE_CATEGORICAL)) return GB_OK;
    char name[64];
    snprintf(name, sizeof name, "in node %" PRIu32 ", the level", node);
    const check_array levels = {slot, name, CHECK_U32, 1, split->bin};
    return check_equal(trial, &levels, expected->levels + node * room, found->levels + node * room);
}

gb_status check_tables_equal(check_trial *trial, const char *slot, const gb_rules *rules,
                             const gb_growth *expected, const gb_growth *found, bool splits) {
    const check_array scale = {"histogram.start", "the scale", CHECK_F32, 1,
                               offsetof(gb_scale, unused) / 4};
    GB_TRY(check_equal(trial, &scale, &expected->scale, &found->scale));
    for (uint32_t node = 0; node < GB_MIN(expected->count, found->count); node++) {
        GB_TRY(nodes_equal(trial, slot, node, &expected->nodes[node], &found->nodes[node],
                           splits ? GB_COUNT_OF(fields) : SUM_FIELDS));
        if (splits) GB_TRY(levels_equal(trial, slot, gb_level_room(rules), node, expected, found));
    }
    const check_array count = {slot, "the count of nodes", CHECK_U32, 1, 1};
    return check_equal(trial, &count, &expected->count, &found->count);
}

static gb_status followers_agree(check_grower *growers, const check_growth_case *growth) {
    const void *sums[CHECK_SIDES];
    for (int side = 0; side < CHECK_SIDES; side++)
        GB_TRY(check_buffer_read(growers[side].side, "split.finish", &growers[side].follower_sums,
                                 &sums[side]));
    const check_array array = {"split.finish", "the follower's sum", CHECK_F32, growth->outputs,
                               growth->follower.rows};
    return check_equal(growers->side->trial, &array, sums[CHECK_REFERENCE], sums[CHECK_SUBJECT]);
}

gb_status check_growers_agree(check_grower *growers, const check_growth_case *growth,
                              uint32_t tree_count) {
    check_trial *const trial = growers->side->trial;
    const void *sums[CHECK_SIDES], *unused;
    for (int side = 0; side < CHECK_SIDES; side++) {
        const check_grower *const grower = &growers[side];
        GB_TRY(CHECK_SLOT(grower->side, split, flush, grower->handle));
        const check_array arrived = {"split.flush", "the count of trees", CHECK_U32, 1, 1};
        GB_TRY(check_equal(trial, &arrived, &tree_count, &grower->tree_count));
        GB_TRY(check_buffer_read(grower->side, "histogram.start", &grower->gradients, &unused));
        GB_TRY(check_buffer_read(grower->side, "split.finish", &grower->sums, &sums[side]));
    }
    for (uint32_t tree = 0; tree < tree_count; tree++)
        GB_TRY(check_tables_equal(trial, "split.finish or a step before it", growth->job.rules,
                                  &growers[CHECK_REFERENCE].trees[tree],
                                  &growers[CHECK_SUBJECT].trees[tree], true));
    if (growth->follower.rows > 0) GB_TRY(followers_agree(growers, growth));
    const check_array array = {"split.finish or the last histogram.partition", "the sum", CHECK_F32,
                               growth->outputs, growth->table.rows};
    return check_equal(trial, &array, sums[CHECK_REFERENCE], sums[CHECK_SUBJECT]);
}
