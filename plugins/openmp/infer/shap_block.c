#include "infer/shap_block.h"

#include "gb_host_memory.h"

/* A strip is the rows of one bit of a bitmap's bytes. Its four vectors take one byte of each 32-bit
 * lane each, so lane l of vector v holds row v / 4 * SHAP_STRIP_ROWS + 4 l + v % 4. */
enum { STRIP_VECTORS = 4, VECTORS = SHAP_BLOCK_ROWS / LANES, LINE_FEATURES = 16 };

/* A split's *ways* are two bits for each row, in place of a bitmap's one: the low bit is set if the
 * row goes to the light child and the high one if to the heavy child, but neither if it disagrees
 * with an earlier edge. */
enum { LOW_BITS = 0x55555555 };

/* What an edge carries for each row and point: reach on the way down, and value on the way up. The
 * spare vectors keep edges from falling on the same cache sets. */
typedef struct edge {
    floats lanes[VECTORS * GB_SHAP_POINTS + 6];
} edge;

typedef struct slot_credits {
    floats vectors[VECTORS];
} slot_credits;

typedef struct slot_totals {
    double rows[SHAP_BLOCK_ROWS];
} slot_totals;

typedef struct block {
    words *test_ways; /* With the left child as the light one. */
    words *rung_ways;
    edge *edges;
    slot_credits *credits; /* Zeros between outputs, as are the totals. */
    slot_totals *totals;
    uint32_t strips;
} block;

size_t shap_block_bytes(const gb_plan *plan, const gb_shap_plan *shap_plan) {
    return plan->test_count * sizeof(words) +
           shap_plan->rungs * (sizeof(words) + 2 * sizeof(edge)) +
           shap_plan->slot_count * (sizeof(slot_credits) + sizeof(slot_totals));
}

static block carve(const shap_task *task) {
    block work = {.test_ways = task->scratch,
                  .strips = GB_DIVIDE_UP(task->rows.count, SHAP_STRIP_ROWS)};
    work.rung_ways = work.test_ways + task->routes->plan->test_count;
    work.edges = (edge *)(work.rung_ways + task->plan->rungs);
    work.credits = (slot_credits *)(work.edges + 2 * task->plan->rungs);
    work.totals = (slot_totals *)(work.credits + task->plan->slot_count);
    return work;
}

/* ---- Ways ----------------------------------------------------------------------------------- */

static words ways_from_bitmap(bitmap left) {
    left &= 0x0f0f0f0f;
    left = (left | left << 2) & 0x33333333;
    left = (left | left << 1) & LOW_BITS;
    return left | (left ^ LOW_BITS) << 1;
}

GB_INLINE words find_ways(const block *work, const gb_shap_split *split) {
    const words ways =
        work->test_ways[split->test] ^ -(uint32_t) !!(split->flags & GB_SHAP_LIGHT_RIGHT);
    const words agreed = (work->rung_ways[split->earlier / 2] >> split->earlier % 2 |
                          -(uint32_t) !(split->flags & GB_SHAP_REPEAT)) &
                         LOW_BITS;
    return ways & (agreed | agreed << 1);
}

/* ---- Visits --------------------------------------------------------------------------------- */

/* A split's constants, in every lane. */
typedef struct step {
    floats share, surprises; /* The latter by the two bits of a way. */
    floats known[GB_SHAP_POINTS], slope[GB_SHAP_POINTS];
} step;

GB_INLINE step step_at(const gb_shap_split *split, const gb_shap_pass *pass, int points) {
    static const float any_way[4] = {0, 1, 1, 0};
    static const float light_way[4] = {0, 1, 0, 0};
    step at = {.share = floats_splat(split->share)};
    at.surprises = floats_fma(-at.share, floats_repeat(any_way), floats_repeat(light_way));
    const gb_shap_factors factors =
        gb_shap_factors_at(floats_repeat(pass->points), floats_splat(split->kept));
    for (int point = 0; point < points; point++) {
        at.known[point] = floats_choose(factors.known, (ints){0} + point);
        at.slope[point] = floats_choose(factors.slope, (ints){0} + point);
    }
    return at;
}

GB_INLINE gb_shap_pair leaves_of(const gb_shap_split *split) {
    return (gb_shap_pair){floats_splat(split->children[GB_LIGHT].leaf),
                          floats_splat(split->children[GB_HEAVY].leaf)};
}

GB_INLINE floats surprise_of(const step *at, words ways, int vector) {
    return floats_choose(at->surprises, (ints)(ways >> 8 * vector));
}

/* `leaves` is the split's GB_SHAP_TWIG flags. It and `points` are constants here and in leave. */
GB_INLINE void enter(const block *work, const gb_shap_split *split, const step *at, words ways,
                     int leaves, int points) {
    const floats *restrict reach = work->edges[split->source].lanes;
    floats *restrict light = work->edges[2 * split->rung + GB_LIGHT].lanes;
    floats *restrict heavy = work->edges[2 * split->rung + GB_HEAVY].lanes;
    for (uint32_t strip = work->strips; strip > 0; strip--, ways >>= 2) {
#pragma GCC unroll 4
        for (int vector = 0; vector < STRIP_VECTORS; vector++) {
            const floats surprise = surprise_of(at, ways, vector);
#pragma GCC unroll 4
            for (int point = 0; point < points; point++, reach++, light++, heavy++) {
                const gb_shap_pair children =
                    gb_shap_descend(*reach, gb_shap_chance(at->share, surprise, at->known[point]));
                if (!(leaves & GB_SHAP_LIGHT_LEAF)) *light = children.light;
                if (!(leaves & GB_SHAP_HEAVY_LEAF)) *heavy = children.heavy;
            }
        }
    }
}

GB_INLINE void leave(const block *work, const gb_shap_split *split, const step *at, words ways,
                     int leaves, int points) {
    floats *restrict own = work->edges[split->source].lanes;
    const floats *restrict light = work->edges[2 * split->rung + GB_LIGHT].lanes;
    const floats *restrict heavy = work->edges[2 * split->rung + GB_HEAVY].lanes;
    floats *restrict credits = work->credits[split->slot].vectors;
    const gb_shap_pair fixed = leaves_of(split);
    for (uint32_t strip = work->strips; strip > 0; strip--, ways >>= 2) {
#pragma GCC unroll 4
        for (int vector = 0; vector < STRIP_VECTORS; vector++, credits++) {
            const floats surprise = surprise_of(at, ways, vector);
            floats credit = {0};
#pragma GCC unroll 4
            for (int point = 0; point < points; point++, own++, light++, heavy++) {
                const gb_shap_pair values = {leaves & GB_SHAP_LIGHT_LEAF ? fixed.light : *light,
                                             leaves & GB_SHAP_HEAVY_LEAF ? fixed.heavy : *heavy};
                credit = gb_shap_credit(credit, values, *own, at->slope[point]);
                *own = leaves == GB_SHAP_TWIG
                           ? gb_shap_ascend_twig(values, at->share, surprise, at->known[point])
                           : gb_shap_ascend(values,
                                            gb_shap_chance(at->share, surprise, at->known[point]));
            }
            *credits = floats_fma(surprise, credit, *credits);
        }
    }
}

/* A split with two twigs is entered and left in one go, without a trip through the edges. Such
 * forks hold three quarters of the splits of a full tree. */
GB_INLINE void cross_fork(const block *work, const gb_shap_split *split, const step *at, words ways,
                          const gb_shap_pass *pass, int points) {
    const gb_shap_split *const twigs = split + 1;
    const step below[2] = {step_at(&twigs[0], pass, points), step_at(&twigs[1], pass, points)};
    const gb_shap_pair leaves[2] = {leaves_of(&twigs[0]), leaves_of(&twigs[1])};
    words twig_ways[2] = {find_ways(work, &twigs[0]), find_ways(work, &twigs[1])};
    floats *const credits[3] = {work->credits[twigs[0].slot].vectors,
                                work->credits[twigs[1].slot].vectors,
                                work->credits[split->slot].vectors};
    floats *restrict own = work->edges[split->source].lanes;
    const size_t vectors = work->strips * STRIP_VECTORS;
    for (size_t first = 0; first < vectors;
         first += STRIP_VECTORS, ways >>= 2, twig_ways[0] >>= 2, twig_ways[1] >>= 2) {
#pragma GCC unroll 4
        for (int vector = 0; vector < STRIP_VECTORS; vector++) {
            const floats surprises[3] = {surprise_of(&below[0], twig_ways[0], vector),
                                         surprise_of(&below[1], twig_ways[1], vector),
                                         surprise_of(at, ways, vector)};
            floats credit[3] = {0};
#pragma GCC unroll 4
            for (int point = 0; point < points; point++, own++) {
                const floats chance = gb_shap_chance(at->share, surprises[2], at->known[point]);
                const gb_shap_pair reach = gb_shap_descend(*own, chance);
                const gb_shap_pair values = {
                    gb_shap_ascend_twig(leaves[0], below[0].share, surprises[0],
                                        below[0].known[point]),
                    gb_shap_ascend_twig(leaves[1], below[1].share, surprises[1],
                                        below[1].known[point])};
                credit[0] =
                    gb_shap_credit(credit[0], leaves[0], reach.light, below[0].slope[point]);
                credit[1] =
                    gb_shap_credit(credit[1], leaves[1], reach.heavy, below[1].slope[point]);
                credit[2] = gb_shap_credit(credit[2], values, *own, at->slope[point]);
                *own = gb_shap_ascend(values, chance);
            }
#pragma GCC unroll 3
            for (int which = 0; which < 3; which++)
                credits[which][first + vector] =
                    floats_fma(surprises[which], credit[which], credits[which][first + vector]);
        }
    }
}

GB_INLINE void start_pass(const block *work, const gb_shap_split *root, const gb_shap_pass *pass,
                          int points) {
    floats *reach = work->edges[root->source].lanes;
    for (uint32_t vector = 0; vector < work->strips * STRIP_VECTORS; vector++)
        for (int point = 0; point < points; point++)
            *reach++ = floats_splat(pass->weights[point]);
}

static void settle(const block *work, uint32_t slot) {
    float *restrict const credits = (float *)work->credits[slot].vectors;
    double *restrict const totals = work->totals[slot].rows;
    for (uint32_t row = 0; row < work->strips * SHAP_STRIP_ROWS; row++) {
        totals[row] += credits[row];
        credits[row] = 0;
    }
}

GB_INLINE void settle_if_due(const block *work, const gb_shap_split *splits,
                             const gb_shap_visit *visit) {
    if (visit->action & GB_VISIT_SETTLE) settle(work, splits[visit->split].slot);
}

/* Makes the visits of one tour, and returns the visit after them. */
GB_INLINE const gb_shap_visit *tour(const block *work, const gb_shap_split *splits,
                                    const gb_shap_visit *visit, const gb_shap_pass *pass,
                                    int points) {
    const gb_shap_split *const root = &splits[visit->split];
    start_pass(work, root, pass, points);
    for (;; visit++) {
        const gb_shap_split *const split = &splits[visit->split];
        const step at = step_at(split, pass, points);
        const words ways = work->rung_ways[split->rung] = find_ways(work, split);
        enum { ENTER = 0, LEAVE = GB_VISIT_LEAVE * 4 };
        switch ((visit->action & GB_VISIT_LEAVE) * 4 | (split->flags & GB_SHAP_TWIG)) {
        case ENTER:
            if (split->rung > 1) {
                enter(work, split, &at, ways, 0, points);
                continue;
            }
            cross_fork(work, split, &at, ways, pass, points);
            settle_if_due(work, splits, ++visit);
            settle_if_due(work, splits, ++visit);
            visit++;
            break;
        case ENTER | GB_SHAP_LIGHT_LEAF:
            enter(work, split, &at, ways, GB_SHAP_LIGHT_LEAF, points);
            continue;
        case ENTER | GB_SHAP_HEAVY_LEAF:
            enter(work, split, &at, ways, GB_SHAP_HEAVY_LEAF, points);
            continue;
        case LEAVE: leave(work, split, &at, ways, 0, points); break;
        case LEAVE | GB_SHAP_LIGHT_LEAF:
            leave(work, split, &at, ways, GB_SHAP_LIGHT_LEAF, points);
            break;
        case LEAVE | GB_SHAP_HEAVY_LEAF:
            leave(work, split, &at, ways, GB_SHAP_HEAVY_LEAF, points);
            break;
        default: leave(work, split, &at, ways, GB_SHAP_TWIG, points);
        }
        settle_if_due(work, splits, visit);
        if (split == root) return visit + 1;
    }
}

static void tour_trees(const block *work, const gb_shap_plan *plan, gb_ranks ranks) {
    const gb_shap_visit *visit = plan->visits + plan->trees[ranks.first].first_visit;
    while (visit < plan->visits + plan->trees[ranks.end].first_visit) {
        const gb_shap_pass *const pass = &plan->passes[visit->action >> GB_VISIT_PASS_SHIFT];
        switch (pass->count) {
        case 1: visit = tour(work, plan->splits, visit, pass, 1); break;
        case 2: visit = tour(work, plan->splits, visit, pass, 2); break;
        case 3: visit = tour(work, plan->splits, visit, pass, 3); break;
        default: visit = tour(work, plan->splits, visit, pass, 4);
        }
    }
}

/* ---- The block ------------------------------------------------------------------------------ */

bool outlets_create(shap_outlet **outlets, const gb_forest *forest, const gb_shap_plan *plan) {
    shap_outlet *const by_feature = *outlets =
        gb_plugin_host->allocate(forest->features, sizeof **outlets);
    if (!by_feature) return false;
    for (uint32_t slot = 0; slot < plan->slot_count; slot++)
        by_feature[plan->features[slot]] = (shap_outlet){.slot = slot, .used = true};
    for (uint64_t visit = 0; visit < plan->trees[forest->tree_count].first_visit; visit++)
        if (plan->visits[visit].action & GB_VISIT_SETTLE)
            by_feature[plan->features[plan->splits[plan->visits[visit].split].slot]].settles = true;
    return true;
}

/* Takes a feature's values out of its slot, in the order of the lanes. */
static void empty_slot(const block *work, shap_outlet outlet, float *restrict values) {
    const uint32_t rows = work->strips * SHAP_STRIP_ROWS;
    float *restrict const credits = (float *)work->credits[outlet.slot].vectors;
    double *restrict const totals = work->totals[outlet.slot].rows;
    if (!outlet.used) {
        memset(values, 0, rows * sizeof *values);
        return;
    }
    for (uint32_t row = 0; row < rows; row++) {
        values[row] = outlet.settles ? (float)(totals[row] + credits[row]) : credits[row] + 0.0F;
        credits[row] = 0;
    }
    if (outlet.settles) memset(totals, 0, rows * sizeof *totals);
}

/* Writes the results for a cache line's worth of features at a time, from `first` on. */
static void collect(const block *work, const shap_outlet *outlets, const shap_task *task,
                    uint32_t output, uint32_t first) {
    const gb_forest *const forest = task->routes->forest;
    const size_t outputs = forest->outputs, count = GB_MIN(forest->features - first, LINE_FEATURES);
    float taken[LINE_FEATURES][SHAP_BLOCK_ROWS];
    for (size_t i = 0; i < count; i++)
        empty_slot(work, outlets[first + i], taken[i]);
    for (size_t row = 0; row < task->rows.count; row++) {
        const size_t in_strip = row % SHAP_STRIP_ROWS;
        const size_t place =
            row - in_strip + in_strip % STRIP_VECTORS * LANES + in_strip / STRIP_VECTORS;
        float *const values = task->values + (row * forest->features + first) * outputs + output;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            values[i * outputs] = taken[i][place];
    }
}

void shap_block_run(const shap_outlet *outlets, const shap_task *task) {
    const block work = carve(task);
    router_run(task->routes, &task->rows, work.test_ways);
    for (uint32_t test = 0; test < task->routes->plan->test_count; test++)
        work.test_ways[test] = ways_from_bitmap(work.test_ways[test]);

    for (uint32_t output = 0; output < task->routes->forest->outputs; output++) {
        tour_trees(&work, task->plan, shap_task_ranks(task, output));
        for (uint32_t first = 0; first < task->routes->forest->features; first += LINE_FEATURES)
            collect(&work, outlets, task, output, first);
    }
}
