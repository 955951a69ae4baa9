#include "infer/plan.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_plan.h"

#include <stdlib.h>

enum {
    CHANNEL_FLAGS = GB_NODE_ZERO_IS_MISSING | GB_NODE_CATEGORICAL,
    BUCKETS = 1024,
    NODES_PER_THREAD = 16384,
};

/* ---- Order ---------------------------------------------------------------------------------- */

static bool order_trees(const gb_forest *forest, gb_plan *plan) {
    uint32_t *const order = gb_allocate(forest->tree_count, sizeof *order);
    uint32_t *const starts = gb_allocate((size_t)forest->outputs + 1, sizeof *starts);
    plan->order = order;
    plan->output_starts = starts;
    if (!order || !starts) return false;

    for (uint32_t tree = 0; tree < forest->tree_count; tree++)
        starts[forest->trees[tree].output]++;
    for (uint32_t output = 0; output < forest->outputs; output++)
        starts[output + 1] += starts[output];
    for (uint32_t tree = forest->tree_count; tree-- > 0;)
        order[--starts[forest->trees[tree].output]] = tree;
    return true;
}

/* ---- Hops ----------------------------------------------------------------------------------- */

/* The number that the value, negated or not, must not exceed. x > t exactly when -x is at most the
 * number just below -t, and nothing is above infinity. Zero is positive, which has the higher key.
 */
static double hop_bound(const gb_node *node) {
    if (!(node->flags & GB_NODE_MISSING_LEFT)) return node->threshold + 0.0;
    return node->threshold == INFINITY ? NAN : nextafter(-node->threshold, -INFINITY) + 0.0;
}

static gb_hop hop_for_split(const gb_node *node, uint32_t index, uint32_t jump, uint64_t *limit) {
    if (node->flags & CHANNEL_FLAGS || node->feature >= GB_HOP_ESCAPE / 2 || jump > UINT16_MAX)
        return (gb_hop){
            .node = index, .question = GB_HOP_ESCAPE | jump >> 16, .jump = (uint16_t)jump};
    const double bound = hop_bound(node);
    *limit = isnan(bound) ? 0 : gb_key_64(gb_double_bits(bound)) + 1;
    return (gb_hop){
        .limit = isnan(bound) ? 0 : gb_key_32(gb_float_bits(gb_threshold_narrow(bound))) + 1,
        .question = 2 * node->feature + (node->flags & GB_NODE_MISSING_LEFT ? GB_HOP_NEGATE : 0),
        .jump = (uint16_t)jump};
}

static bool lay_hops(const gb_forest *forest, gb_plan *plan) {
    gb_hop *const hops = gb_allocate(forest->node_count, sizeof *hops);
    uint64_t *const limits = gb_allocate(forest->node_count, sizeof *limits);
    float *const leaves = gb_allocate(forest->node_count, sizeof *leaves);
    uint32_t *const origins = gb_allocate(forest->node_count, sizeof *origins);
    plan->hops = hops;
    plan->origins = origins;
    plan->limits = limits;
    plan->leaves = leaves;
    if (!hops || !limits || !leaves || !origins) return false;

    for (const gb_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        origins[tree->first] = tree->first;
        for (uint32_t at = tree->first; at < tree->first + tree->count; at++) {
            const uint32_t index = origins[at];
            const gb_node *const node = &forest->nodes[index];
            if (node->feature == GB_LEAF) {
                leaves[at] = node->value;
                continue;
            }
            const uint32_t left = tree->first + node->left;
            hops[at] = hop_for_split(node, index, left - at, &limits[at]);
            const bool right_first = !(hops[at].question & (GB_HOP_ESCAPE | GB_HOP_NEGATE));
            origins[left] = left + right_first;
            origins[left + 1] = left + !right_first;
            plan->escapes |= hops[at].question & GB_HOP_ESCAPE;
        }
    }
    return true;
}

/* ---- Tests ---------------------------------------------------------------------------------- */

/* What a split asks of a row. */
typedef struct question {
    uint64_t channel; /* The feature, then its CHANNEL_FLAGS. */
    double cut;       /* The threshold, or the place of the set. */
    uint32_t missing_left;
    uint32_t node;
} question;

/* Every split's question, in buckets of neighbouring features that are sorted independently. */
typedef struct question_list {
    question *items;
    uint32_t starts[BUCKETS + 1];
} question_list;

static int compare_questions(const void *first, const void *second) {
    const question *const a = first, *const b = second;
    if (a->channel != b->channel) return a->channel < b->channel ? -1 : 1;
    if (a->cut != b->cut) return a->cut < b->cut ? -1 : 1;
    return (int)a->missing_left - (int)b->missing_left;
}

static void sort_bucket(void *context, int64_t bucket, int32_t worker) {
    (void)worker;
    const question_list *const list = context;
    qsort(list->items + list->starts[bucket], list->starts[bucket + 1] - list->starts[bucket],
          sizeof *list->items, compare_questions);
}

static uint32_t bucket_of(const gb_forest *forest, const gb_node *node) {
    return (uint32_t)((uint64_t)node->feature * BUCKETS / forest->features);
}

static bool list_questions(const gb_forest *forest, int32_t threads, question_list *list) {
    for (uint32_t index = 0; index < forest->node_count; index++)
        if (forest->nodes[index].feature != GB_LEAF)
            list->starts[bucket_of(forest, &forest->nodes[index])]++;
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        list->starts[bucket + 1] += list->starts[bucket];
    list->items = gb_allocate(list->starts[BUCKETS], sizeof *list->items);
    if (!list->items) return false;

    for (uint32_t index = 0; index < forest->node_count; index++) {
        const gb_node *const node = &forest->nodes[index];
        if (node->feature == GB_LEAF) continue;
        list->items[--list->starts[bucket_of(forest, node)]] =
            (question){.channel = (uint64_t)node->feature << 32 | (node->flags & CHANNEL_FLAGS),
                       .cut = node->flags & GB_NODE_CATEGORICAL ? node->set : node->threshold,
                       .missing_left = node->flags & GB_NODE_MISSING_LEFT,
                       .node = index};
    }
    const int32_t worthwhile = (int32_t)(forest->node_count / NODES_PER_THREAD) + 1;
    gb_parallel_for(GB_MIN(threads, worthwhile), BUCKETS, sort_bucket, list);
    return true;
}

/* What a question is the first of, in a sorted list. */
typedef struct novelty {
    bool channel, cut, test;
} novelty;

static novelty novelty_at(const question *items, uint32_t index) {
    const question *const item = &items[index];
    const bool channel = index == 0 || item->channel != item[-1].channel;
    const bool cut = channel || item->cut != item[-1].cut;
    return (novelty){.channel = channel,
                     .cut = cut && !(item->channel & GB_NODE_CATEGORICAL),
                     .test = cut || item->missing_left != item[-1].missing_left};
}

static bool merge_questions(const gb_forest *forest, const question *items, uint32_t count,
                            gb_plan *plan) {
    for (uint32_t index = 0; index < count; index++) {
        const novelty first = novelty_at(items, index);
        plan->channel_count += first.channel;
        plan->cut_count += first.cut;
        plan->test_count += first.test;
    }
    gb_channel *const channels = gb_allocate(plan->channel_count, sizeof *channels);
    double *const cuts = gb_allocate(plan->cut_count, sizeof *cuts);
    gb_test *const tests = gb_allocate(plan->test_count, sizeof *tests);
    uint32_t *const node_tests = gb_allocate(forest->node_count, sizeof *node_tests);
    plan->channels = channels;
    plan->cuts = cuts;
    plan->tests = tests;
    plan->node_tests = node_tests;
    if (!channels || !cuts || !tests || !node_tests) return false;

    uint32_t channel_count = 0, cut_count = 0, test_count = 0;
    for (uint32_t index = 0; index < count; index++) {
        const question *const item = &items[index];
        const novelty first = novelty_at(items, index);
        if (first.channel)
            channels[channel_count++] = (gb_channel){.feature = (uint32_t)(item->channel >> 32),
                                                     .flags = (uint32_t)item->channel,
                                                     .first_cut = cut_count,
                                                     .first_test = test_count};
        gb_channel *const channel = &channels[channel_count - 1];
        channel->cut_count += first.cut;
        channel->test_count += first.test;
        if (first.cut) cuts[cut_count++] = item->cut;
        if (first.test)
            tests[test_count++] = (gb_test){item->node, channel->cut_count, item->missing_left};
        node_tests[item->node] = test_count - 1;
    }
    return true;
}

static bool gather_tests(const gb_forest *forest, int32_t threads, gb_plan *plan) {
    question_list list = {0};
    const bool done = list_questions(forest, threads, &list) &&
                      merge_questions(forest, list.items, list.starts[BUCKETS], plan);
    gb_release(list.items);
    return done;
}

/* ---- The plan ------------------------------------------------------------------------------- */

gb_status gb_plan_create(const gb_forest *forest, int32_t threads, gb_plan **plan,
                         gb_error *error) {
    gb_plan *const made = gb_allocate(1, sizeof *made);
    if (!made || !order_trees(forest, made) || !lay_hops(forest, made) ||
        !gather_tests(forest, threads, made)) {
        gb_plan_destroy(made);
        return GB_OUT_OF_MEMORY(error);
    }
    made->size = sizeof *made;
    *plan = made;
    return GB_OK;
}

void gb_plan_destroy(gb_plan *plan) {
    if (!plan) return;
    const void *const tables[] = {plan->order,      plan->output_starts, plan->hops, plan->limits,
                                  plan->leaves,     plan->channels,      plan->cuts, plan->tests,
                                  plan->node_tests, plan->origins};
    for (size_t table = 0; table < GB_COUNT_OF(tables); table++)
        gb_release((void *)tables[table]);
    gb_release(plan);
}
