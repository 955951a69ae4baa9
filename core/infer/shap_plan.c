#include "infer/shap_plan.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_plan.h"
#include "infer/expectation.h"

#include <stdlib.h>

enum { NODES_PER_THREAD = 16384 };

/* What is worked out for a node on the way to its gb_shap_split. Indices count from the root. */
typedef struct node_notes {
    double kept;       /* As in gb_shap_split. */
    double share;      /* Its own part of its parent's cover. */
    uint32_t splits;   /* In its subtree. */
    uint32_t height;   /* The splits on its longest path down. */
    uint32_t features; /* The distinct ones above it. */
    uint32_t parent;
    uint32_t place; /* In gb_shap_plan.splits. */
    uint32_t side;  /* GB_LIGHT or GB_HEAVY. */
} node_notes;

typedef struct builder {
    const gb_forest *forest;
    const gb_plan *plan;
    gb_shap_plan *made;
    gb_shap_tree *trees;
    gb_shap_split *splits;
    uint32_t *test_slots;
    size_t most_nodes; /* In a tree. Each worker has so many of the next two. */
    node_notes *notes;
    double *reach;
} builder;

/* ---- Slots ---------------------------------------------------------------------------------- */

typedef struct feature_use {
    uint32_t feature, splits, first_test, end_test;
} feature_use;

static int compare_uses(const void *first, const void *second) {
    const feature_use *const a = first, *const b = second;
    if (a->splits != b->splits) return a->splits > b->splits ? -1 : 1;
    return a->feature < b->feature ? -1 : 1;
}

/* Fills `uses`, which has room for one per channel, and returns their number. */
static uint32_t count_uses(const builder *build, feature_use *uses) {
    const gb_plan *const plan = build->plan;
    uint32_t count = 0;
    for (uint32_t index = 0; index < plan->channel_count; index++) {
        const gb_channel *const channel = &plan->channels[index];
        if (count == 0 || uses[count - 1].feature != channel->feature)
            uses[count++] = (feature_use){channel->feature, 0, channel->first_test, 0};
        uses[count - 1].end_test = channel->first_test + channel->test_count;
        for (uint32_t test = channel->first_test; test < uses[count - 1].end_test; test++)
            build->test_slots[test] = count - 1;
    }
    for (uint32_t node = 0; node < build->forest->node_count; node++)
        if (build->forest->nodes[node].feature != GB_LEAF)
            uses[build->test_slots[plan->node_tests[node]]].splits++;
    return count;
}

static bool assign_slots(builder *build) {
    const gb_plan *const plan = build->plan;
    feature_use *const uses = gb_allocate(plan->channel_count, sizeof *uses);
    uint32_t *const features = gb_allocate(plan->channel_count, sizeof *features);
    build->made->features = features;
    build->test_slots = gb_allocate(plan->test_count, sizeof *build->test_slots);
    const bool room = uses && features && build->test_slots;
    if (room) {
        build->made->slot_count = count_uses(build, uses);
        qsort(uses, build->made->slot_count, sizeof *uses, compare_uses);
        for (uint32_t slot = 0; slot < build->made->slot_count; slot++) {
            features[slot] = uses[slot].feature;
            for (uint32_t test = uses[slot].first_test; test < uses[slot].end_test; test++)
                build->test_slots[test] = slot;
        }
    }
    gb_release(uses);
    return room;
}

/* ---- Splits --------------------------------------------------------------------------------- */

/* Notes what depends only on the nodes below each one. Children come after their parents. */
static void note_subtrees(const gb_node *nodes, uint32_t count, node_notes *notes) {
    for (uint32_t index = count; index-- > 0;) {
        const gb_node *const node = &nodes[index];
        if (node->feature == GB_LEAF) {
            notes[index] = (node_notes){0};
            continue;
        }
        node_notes *const left = &notes[node->left], *const right = left + 1;
        left->share = gb_left_share(nodes, node);
        right->share = 1 - left->share;
        left->side = left->share <= 0.5 ? GB_LIGHT : GB_HEAVY;
        right->side = !left->side;
        left->parent = right->parent = index;
        notes[index] = (node_notes){.splits = 1 + left->splits + right->splits,
                                    .height = 1 + GB_MAX(left->height, right->height)};
    }
}

static uint16_t edge_into(const node_notes *notes, uint32_t node) {
    if (node == 0) return (uint16_t)(2 * notes->height);
    return (uint16_t)(2 * (notes[notes[node].parent].height - 1) + notes[node].side);
}

/* Fills in what a split inherits from the path above it. */
static void trace_path(const gb_node *nodes, node_notes *notes, uint32_t index,
                       gb_shap_split *split) {
    uint32_t below = index;
    while (below != 0 && nodes[notes[below].parent].feature != nodes[index].feature)
        below = notes[below].parent;
    notes[index].kept = below == 0 ? 1 : notes[notes[below].parent].kept * notes[below].share;
    split->kept = (float)notes[index].kept;
    split->source = edge_into(notes, index);
    split->earlier = below == 0 ? 0 : edge_into(notes, below);
    if (below != 0) split->flags |= GB_SHAP_REPEAT;
    if (index == 0) split->flags |= GB_SHAP_ROOT;
}

static void place_children(const gb_node *nodes, node_notes *notes, uint32_t index,
                           double expectation, gb_shap_split *splits) {
    const uint32_t left = nodes[index].left;
    gb_shap_split *const split = &splits[notes[index].place];
    const bool light_right = notes[left].side == GB_HEAVY;
    const node_notes *const light = &notes[left + light_right];
    split->share = (float)light->share;
    if (light_right) split->flags |= GB_SHAP_LIGHT_RIGHT;

    for (uint32_t at = left; at <= left + 1; at++) {
        node_notes *const child = &notes[at];
        child->features = notes[index].features + !(split->flags & GB_SHAP_REPEAT);
        child->place = notes[index].place + 1 + (child == light ? 0 : light->splits);
        if (child->splits > 0) {
            split->children[child->side].split = child->place;
        } else {
            split->children[child->side].leaf = (float)(nodes[at].value - expectation);
            split->flags |= 1 << child->side;
        }
    }
    if (!(split->flags & GB_SHAP_TWIG)) splits[light->place].flags |= GB_SHAP_SIBLING_NEXT;
}

static void lay_tree(void *context, int64_t rank, int32_t worker) {
    const builder *const build = context;
    const gb_tree *const tree = &build->forest->trees[build->plan->order[rank]];
    const gb_node *const nodes = build->forest->nodes + tree->first;
    node_notes *const notes = build->notes + worker * build->most_nodes;
    const double expectation =
        gb_tree_expectation(build->forest, tree, build->reach + worker * build->most_nodes);
    note_subtrees(nodes, tree->count, notes);
    notes->place = build->trees[rank].first_split;

    uint32_t most_features = 0;
    for (uint32_t index = 0; index < tree->count; index++) {
        most_features = GB_MAX(most_features, notes[index].features);
        if (nodes[index].feature == GB_LEAF) continue;
        gb_shap_split *const split = &build->splits[notes[index].place];
        split->test = build->plan->node_tests[tree->first + index];
        split->slot = build->test_slots[split->test];
        split->rung = (uint16_t)(notes[index].height - 1);
        trace_path(nodes, notes, index, split);
        place_children(nodes, notes, index, expectation, build->splits);
    }
    build->trees[rank].points = GB_DIVIDE_UP(most_features, 2);
}

static bool lay_splits(builder *build, int32_t threads) {
    const gb_forest *const forest = build->forest;
    gb_shap_plan *const made = build->made;
    made->trees = build->trees = gb_allocate((size_t)forest->tree_count + 1, sizeof *made->trees);
    made->splits = build->splits = gb_allocate(forest->node_count / 2, sizeof *made->splits);
    if (!made->trees || !made->splits) return false;

    for (uint32_t rank = 0; rank < forest->tree_count; rank++) {
        const gb_tree *const tree = &forest->trees[build->plan->order[rank]];
        build->trees[rank + 1].first_split = build->trees[rank].first_split + tree->count / 2;
        build->most_nodes = GB_MAX(build->most_nodes, tree->count);
        made->rungs = GB_MAX(made->rungs, tree->depth + 1);
    }
    const uint32_t worthwhile = GB_MIN(forest->node_count / NODES_PER_THREAD, forest->tree_count);
    const int32_t workers = GB_MIN(threads, (int32_t)GB_MAX(worthwhile, 1));
    build->notes = gb_allocate(workers * build->most_nodes, sizeof *build->notes);
    build->reach = gb_allocate(workers * build->most_nodes, sizeof *build->reach);
    if (!build->notes || !build->reach) return false;
    gb_parallel_for(workers, forest->tree_count, lay_tree, build);
    return true;
}

/* ---- Rules ---------------------------------------------------------------------------------- */

/* The points are the roots of the Legendre polynomial of degree `count`, moved to [0, 1]. Newton's
 * method starts within 1% of the gap between roots, and doubles its digits with each step. */
static void gauss_legendre(uint32_t count, gb_shap_pass *passes) {
    for (uint32_t index = 0; index < GB_ROUND_UP(count, GB_SHAP_POINTS); index++) {
        gb_shap_pass *const pass = &passes[index / GB_SHAP_POINTS];
        pass->points[index % GB_SHAP_POINTS] = 0.5F;
        if (index >= count) continue;

        double root = cos(M_PI * (index + 0.75) / (count + 0.5)), slope = 1;
        for (int step = 0; step < 5; step++) {
            double value = root, lower = 1;
            for (uint32_t degree = 2; degree <= count; degree++) {
                const double higher = (2 * degree - 1) * root * value - (degree - 1) * lower;
                lower = value;
                value = higher / degree;
            }
            slope = count * (root * value - lower) / (root * root - 1);
            root -= value / slope;
        }
        pass->points[pass->count] = (float)((1 - root) / 2);
        pass->weights[pass->count++] = (float)(1 / ((1 - root * root) * slope * slope));
    }
}

static bool make_rules(const builder *build) {
    gb_shap_plan *const made = build->made;
    /* The first pass is left empty, so that zero marks a rule that no tree needs. */
    uint32_t *const rules = gb_allocate(made->rungs / 2 + 1, sizeof *rules);
    made->rules = rules;
    if (!rules) return false;
    made->pass_count = 1;
    for (uint32_t rank = 0; rank < build->forest->tree_count; rank++) {
        const uint32_t points = made->trees[rank].points;
        if (rules[points] != 0) continue;
        rules[points] = made->pass_count;
        made->pass_count += GB_DIVIDE_UP(points, GB_SHAP_POINTS);
    }

    gb_shap_pass *const passes = gb_allocate(made->pass_count, sizeof *passes);
    made->passes = passes;
    if (!passes) return false;
    for (uint32_t points = 1; points <= made->rungs / 2; points++)
        if (rules[points] != 0) gauss_legendre(points, passes + rules[points]);
    return true;
}

/* ---- Visits --------------------------------------------------------------------------------- */

typedef struct tour {
    const gb_shap_split *splits;
    gb_shap_visit *next;
    uint32_t *open;    /* The splits that have been entered and not left. */
    uint32_t *credits; /* How many each slot has had. */
} tour;

static void leave_split(tour *state, uint32_t split, uint32_t action) {
    const bool settle =
        ++state->credits[state->splits[split].slot] % GB_CREDITS_PER_SETTLEMENT == 0;
    *state->next++ =
        (gb_shap_visit){split, action | GB_VISIT_LEAVE | (settle ? GB_VISIT_SETTLE : 0)};
}

static void tour_tree(tour *state, const gb_shap_tree *tree, uint32_t pass) {
    const uint32_t action = pass << GB_VISIT_PASS_SHIFT;
    const gb_shap_split *const splits = state->splits;
    uint32_t depth = 0;
    for (uint32_t split = tree->first_split; split < tree[1].first_split; split++) {
        while (depth > 0 && splits[state->open[depth - 1]].rung != splits[split].source / 2)
            leave_split(state, state->open[--depth], action);
        if (splits[split].rung > 0) *state->next++ = (gb_shap_visit){split, action};
        state->open[depth++] = split;
    }
    while (depth > 0)
        leave_split(state, state->open[--depth], action);
}

static uint32_t count_passes(const gb_shap_tree *tree) {
    return GB_DIVIDE_UP(tree->points, GB_SHAP_POINTS);
}

static bool list_visits(const builder *build) {
    gb_shap_plan *const made = build->made;
    gb_shap_tree *const end = build->trees + build->forest->tree_count;
    for (gb_shap_tree *tree = build->trees; tree < end; tree++) {
        uint64_t visits = 0;
        for (uint32_t split = tree->first_split; split < tree[1].first_split; split++)
            visits += made->splits[split].rung > 0 ? 2 : 1;
        tree[1].first_visit = tree->first_visit + visits * count_passes(tree);
    }

    tour state = {.splits = made->splits,
                  .next = gb_allocate(end->first_visit, sizeof *state.next),
                  .open = gb_allocate(made->rungs, sizeof *state.open),
                  .credits = gb_allocate(made->slot_count, sizeof *state.credits)};
    made->visits = state.next;
    const bool room = state.next && state.open && state.credits;
    for (const gb_shap_tree *tree = build->trees; room && tree < end; tree++)
        for (uint32_t pass = 0; pass < count_passes(tree); pass++)
            tour_tree(&state, tree, made->rules[tree->points] + pass);
    gb_release(state.open);
    gb_release(state.credits);
    return room;
}

/* ---- The plan ------------------------------------------------------------------------------- */

gb_status gb_shap_plan_create(const gb_forest *forest, const gb_plan *plan, int32_t threads,
                              gb_shap_plan **shap_plan, gb_error *error) {
    builder build = {.forest = forest, .plan = plan, .made = gb_allocate(1, sizeof *build.made)};
    const bool done = build.made && assign_slots(&build) && lay_splits(&build, threads) &&
                      make_rules(&build) && list_visits(&build);
    gb_release(build.test_slots);
    gb_release(build.notes);
    gb_release(build.reach);
    if (!done) {
        gb_shap_plan_destroy(build.made);
        return GB_OUT_OF_MEMORY(error);
    }
    build.made->size = sizeof *build.made;
    *shap_plan = build.made;
    return GB_OK;
}

void gb_shap_plan_destroy(gb_shap_plan *shap_plan) {
    if (!shap_plan) return;
    const void *const tables[] = {shap_plan->trees,    shap_plan->splits, shap_plan->visits,
                                  shap_plan->features, shap_plan->passes, shap_plan->rules};
    for (size_t table = 0; table < GB_COUNT_OF(tables); table++)
        gb_release((void *)tables[table]);
    gb_release(shap_plan);
}
