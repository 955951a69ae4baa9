/* Interaction values, with a row in each lane. A block is the rows of one bit of a bitmap's bytes,
 * so lane l of vector v holds row 4 l + v. */
#include "explain/method.h"
#include "infer/shap_lanes.h"
#include "vector/doubles.h"

enum {
    VECTORS = 4,
    POINTS = GB_SHAP_POINTS,
};

typedef struct edge {
    floats carried[VECTORS][POINTS]; /* Reach on the way down, and value on the way up. */
    floats ratios[VECTORS][POINTS];
} edge;

typedef struct tour {
    const gb_shap_split *splits;
    const gb_interaction_plan *plan;
    bitmap *lefts;
    edge *edges;
    /* These three are zeros between outputs. */
    floats *credits;     /* [cell][vector] */
    double *sums;        /* [cell][vector][lane]: the credits that have been settled. */
    uint32_t *unsettled; /* [cell] */
    uint32_t vectors;    /* One, for a single row, or VECTORS. */
} tour;

/* A split's constants, in every lane. */
typedef struct step {
    floats share;
    floats known[POINTS], slope[POINTS];
    bitmap lights;
} step;

GB_INLINE void spread(floats four, floats *each) {
    for (int point = 0; point < POINTS; point++)
        each[point] = floats_choose(four, (ints){0} + point);
}

GB_INLINE step step_at(const tour *self, const gb_shap_split *split, const gb_shap_pass *pass) {
    step at = {.share = floats_splat(split->share),
               .lights =
                   self->lefts[split->test] ^ -(uint32_t) !!(split->flags & GB_SHAP_LIGHT_RIGHT)};
    const gb_shap_factors factors =
        gb_shap_factors_at(floats_repeat(pass->points), floats_splat(split->kept));
    spread(factors.known, at.known);
    spread(factors.slope, at.slope);
    return at;
}

/* Negative for the rows that disagree with an earlier edge on the split's feature. */
GB_INLINE ints dissent_at(const tour *self, const gb_shap_split *split, uint32_t vector) {
    return split->flags & GB_SHAP_REPEAT ? (ints)self->edges[split->earlier].ratios[vector][0]
                                         : (ints){0};
}

GB_INLINE floats surprise_of(const step *at, ints light, ints dissent) {
    return floats_by_sign(dissent, (floats){0}, floats_by_sign(light, 1 - at->share, -at->share));
}

/* `side`, `leaves`, `vectors` and `count`, of the points, are constants here and below. */
GB_INLINE void enter(const tour *self, const gb_shap_split *split, const step *at,
                     const gb_shap_pass *pass, uint32_t side, uint32_t vectors, int count) {
    const floats points = floats_repeat(pass->points);
    const float share = side == GB_LIGHT ? split->share : 1 - split->share;
    floats agreeing[POINTS], dissenting[POINTS];
    spread(gb_shap_ratio_agreeing(points, floats_splat(split->kept * share)), agreeing);
    spread(gb_shap_ratio_dissenting(points), dissenting);
    const edge *restrict const own = &self->edges[split->source];
    edge *restrict const below = &self->edges[2 * split->rung + side];
#pragma GCC unroll 4
    for (uint32_t vector = 0; vector < vectors; vector++) {
        const ints light = sign_from_bit((ints)at->lights, 8 * (int)vector);
        const ints dissent = dissent_at(self, split, vector);
        const ints away = dissent | (side == GB_LIGHT ? ~light : light);
        const floats surprise = surprise_of(at, light, dissent);
#pragma GCC unroll 4
        for (int point = 0; point < count; point++) {
            const gb_shap_pair reach = gb_shap_descend(
                own->carried[vector][point], gb_shap_chance(at->share, surprise, at->known[point]));
            below->carried[vector][point] = side == GB_LIGHT ? reach.light : reach.heavy;
            below->ratios[vector][point] = floats_by_sign(away, dissenting[point], agreeing[point]);
        }
    }
}

/* Writes the split's credit at each point. `leaves` is its GB_SHAP_TWIG flags. */
GB_INLINE void leave(const tour *self, const gb_shap_split *split, const step *at, int leaves,
                     uint32_t vectors, int count, floats (*restrict credits)[POINTS]) {
    edge *restrict const own = &self->edges[split->source];
    const edge *restrict const below = &self->edges[2 * split->rung];
    const gb_shap_pair fixed = {floats_splat(split->children[GB_LIGHT].leaf),
                                floats_splat(split->children[GB_HEAVY].leaf)};
#pragma GCC unroll 4
    for (uint32_t vector = 0; vector < vectors; vector++) {
        const floats surprise = surprise_of(at, sign_from_bit((ints)at->lights, 8 * (int)vector),
                                            dissent_at(self, split, vector));
#pragma GCC unroll 4
        for (int point = 0; point < count; point++) {
            const gb_shap_pair values = {
                leaves & GB_SHAP_LIGHT_LEAF ? fixed.light : below[GB_LIGHT].carried[vector][point],
                leaves & GB_SHAP_HEAVY_LEAF ? fixed.heavy : below[GB_HEAVY].carried[vector][point]};
            floats *const carried = &own->carried[vector][point];
            credits[vector][point] =
                gb_shap_credit((floats){0}, values, *carried * surprise, at->slope[point]);
            *carried =
                gb_shap_ascend(values, gb_shap_chance(at->share, surprise, at->known[point]));
        }
    }
}

static void settle(const tour *self, size_t cell) {
    for (size_t vector = cell * self->vectors; vector < (cell + 1) * self->vectors; vector++) {
        doubles_add(self->sums + vector * LANES, self->credits[vector]);
        self->credits[vector] = (floats){0};
    }
    self->unsettled[cell] = 0;
}

GB_INLINE void pay(const tour *self, uint32_t index, uint32_t vectors, int count,
                   floats (*credits)[POINTS]) {
    const tour at = *self; /* A copy, which the stores below cannot change. */
    const size_t slot = at.splits[index].slot;
#pragma GCC unroll 4
    for (uint32_t vector = 0; vector < vectors; vector++) {
        const floats *const each = credits[vector];
        floats total = each[0];
        for (int point = 1; point < count; point++)
            total += each[point];
        at.credits[slot * vectors + vector] += total;
    }
    if (++at.unsettled[slot] == GB_CREDITS_PER_SETTLEMENT) settle(self, slot);

    const gb_partner *const end = at.plan->partners + at.plan->starts[index + 1];
    for (const gb_partner *next = at.plan->partners + at.plan->starts[index]; next < end; next++) {
        const edge *const above = &at.edges[next->edge];
        const size_t cell = next->cell;
#pragma GCC unroll 4
        for (uint32_t vector = 0; vector < vectors; vector++)
            at.credits[cell * vectors + vector] +=
                gb_shap_joint_credit(credits[vector], above->ratios[vector], count);
        if (++at.unsettled[cell] == GB_CREDITS_PER_SETTLEMENT) settle(self, cell);
    }
}

GB_INLINE void make_visit(const tour *self, gb_shap_visit visit, const gb_shap_pass *pass,
                          uint32_t vectors, int count) {
    const gb_shap_split split = self->splits[visit.split];
    const bool leaving = visit.action & GB_VISIT_LEAVE;
    if (split.flags & GB_SHAP_ROOT && (!leaving || split.rung == 0))
        for (uint32_t vector = 0; vector < vectors; vector++)
            spread(floats_repeat(pass->weights), self->edges[split.source].carried[vector]);
    const step at = step_at(self, &split, pass);
    if (!leaving) {
        if (!(split.flags & GB_SHAP_LIGHT_LEAF))
            enter(self, &split, &at, pass, GB_LIGHT, vectors, count);
        if (!(split.flags & GB_SHAP_HEAVY_LEAF))
            enter(self, &split, &at, pass, GB_HEAVY, vectors, count);
        return;
    }
    floats credits[VECTORS][POINTS];
    switch (split.flags & GB_SHAP_TWIG) {
    case 0: leave(self, &split, &at, 0, vectors, count, credits); break;
    case GB_SHAP_LIGHT_LEAF:
        leave(self, &split, &at, GB_SHAP_LIGHT_LEAF, vectors, count, credits);
        break;
    case GB_SHAP_HEAVY_LEAF:
        leave(self, &split, &at, GB_SHAP_HEAVY_LEAF, vectors, count, credits);
        break;
    default: leave(self, &split, &at, GB_SHAP_TWIG, vectors, count, credits);
    }
    pay(self, visit.split, vectors, count, credits);
}

static void tour_trees(const tour *self, const gb_shap_plan *plan, gb_ranks ranks) {
    const gb_shap_visit *const end = plan->visits + plan->trees[ranks.end].first_visit;
    for (const gb_shap_visit *visit = plan->visits + plan->trees[ranks.first].first_visit;
         visit < end; visit++) {
        const gb_shap_pass *const pass = &plan->passes[visit->action >> GB_VISIT_PASS_SHIFT];
        if (self->vectors == 1)
            make_visit(self, *visit, pass, 1, POINTS);
        else if (pass->count < POINTS)
            make_visit(self, *visit, pass, VECTORS, POINTS - 1);
        else
            make_visit(self, *visit, pass, VECTORS, POINTS);
    }
    for (size_t cell = 0; cell < self->plan->cell_count; cell++)
        settle(self, cell);
}

/* Goes backwards, so that the diagonal comes after the cells that are taken from it. */
static void collect(const tour *self, const method_block *block, uint32_t output) {
    const gb_method_plan *const plans = &block->method->plans;
    const size_t features = plans->forest->features, outputs = plans->forest->outputs;
    const size_t cell_size = (size_t)self->vectors * LANES;
    for (uint32_t row = 0; row < block->rows.count; row++) {
        double *const sums = self->sums + row % VECTORS * LANES + row / VECTORS;
        float *const values =
            (float *)block->results + row * features * features * outputs + output;
        for (size_t cell = self->plan->cell_count; cell-- > 0;) {
            const uint32_t *const slots = self->plan->cells[cell].slots;
            const double value = sums[cell * cell_size] * (slots[0] == slots[1] ? 1 : 0.5);
            for (int which = 0; which < 2; which++) {
                const size_t one = plans->shap_plan->features[slots[which]];
                const size_t other = plans->shap_plan->features[slots[!which]];
                values[(one * features + other) * outputs] = (float)value;
                sums[slots[which] * cell_size] -= value;
            }
        }
    }
    memset(self->sums, 0, self->plan->cell_count * cell_size * sizeof *self->sums);
}

static size_t result_bytes(const gb_forest *forest) {
    return (size_t)forest->features * forest->features * forest->outputs * sizeof(float);
}

static uint32_t vectors_for(const gb_rows_job *job) {
    return job->matrix->rows == 1 ? 1 : VECTORS;
}

static void explain_block(const method_block *block) {
    const gb_method_plan *const plans = &block->method->plans;
    tour self = {.splits = plans->shap_plan->splits,
                 .plan = plans->interactions,
                 .lefts = block->scratch,
                 .vectors = vectors_for(block->job)};
    self.edges = (edge *)(self.lefts + plans->plan->test_count);
    const size_t vectors = (size_t)self.plan->cell_count * self.vectors;
    self.credits = (floats *)(self.edges + 2 * plans->shap_plan->rungs);
    self.sums = (double *)(self.credits + vectors);
    self.unsettled = (uint32_t *)(self.sums + vectors * LANES);
    memset(block->results, 0, block->rows.count * result_bytes(plans->forest));
    router_run(&block->method->routes, &block->rows, self.lefts);
    for (uint32_t output = 0; output < plans->forest->outputs; output++) {
        tour_trees(&self, plans->shap_plan, method_ranks(block, output));
        collect(&self, block, output);
    }
}

gb_status interactions_run(gb_method *method, const gb_rows_job *job, float *values,
                           gb_error *error) {
    const gb_method_plan *const plans = &method->plans;
    const size_t cell_bytes =
        vectors_for(job) * LANES * (sizeof(float) + sizeof(double)) + sizeof(uint32_t);
    const method_kernel kernel = {explain_block, VECTORS * LANES, result_bytes(plans->forest),
                                  plans->plan->test_count * sizeof(bitmap) +
                                      2 * plans->shap_plan->rungs * sizeof(edge) +
                                      plans->interactions->cell_count * cell_bytes};
    return method_for_blocks(&kernel, &(method_block){method, job, .results = values}, error);
}
