/* Interaction values, with a row in each lane. A block is the rows of one bit of a bitmap's bytes,
 * so lane l of vector v holds row 4 l + v. */
#include "explain/method.h"
#include "infer/shap_lanes.h"
#include "vector/doubles.h"

enum { VECTORS = 4, POINTS = GB_SHAP_POINTS };

typedef struct edge {
    floats carried[VECTORS][POINTS]; /* Reach on the way down, and value on the way up. */
    floats ratios[VECTORS][POINTS];
} edge;

typedef struct tour {
    const gb_shap_split *splits;
    const gb_interaction_plan *plan;
    bitmap *lefts;
    edge *edges;
    double *sums; /* [cell][vector][lane]; zeros between outputs. */
    uint32_t vectors;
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

static void enter(const tour *self, const gb_shap_split *split, const gb_shap_pass *pass) {
    const step at = step_at(self, split, pass);
    const floats points = floats_repeat(pass->points);
    floats dissenting[POINTS];
    spread(gb_shap_ratio_dissenting(points), dissenting);
    for (uint32_t side = GB_LIGHT; side <= GB_HEAVY; side++) {
        if (split->flags & 1 << side) continue;
        const float share = side == GB_LIGHT ? split->share : 1 - split->share;
        floats agreeing[POINTS];
        spread(gb_shap_ratio_agreeing(points, floats_splat(split->kept * share)), agreeing);
        edge *const below = &self->edges[2 * split->rung + side];
        for (uint32_t vector = 0; vector < self->vectors; vector++) {
            const ints light = sign_from_bit((ints)at.lights, 8 * (int)vector);
            const ints dissent = dissent_at(self, split, vector);
            const ints away = dissent | (side == GB_LIGHT ? ~light : light);
            const floats surprise = surprise_of(&at, light, dissent);
            for (int point = 0; point < POINTS; point++) {
                const gb_shap_pair reach =
                    gb_shap_descend(self->edges[split->source].carried[vector][point],
                                    gb_shap_chance(at.share, surprise, at.known[point]));
                below->carried[vector][point] = side == GB_LIGHT ? reach.light : reach.heavy;
                below->ratios[vector][point] =
                    floats_by_sign(away, dissenting[point], agreeing[point]);
            }
        }
    }
}

GB_INLINE floats value_of(const tour *self, const gb_shap_split *split, uint32_t side,
                          uint32_t vector, int point) {
    return split->flags & 1 << side ? floats_splat(split->children[side].leaf)
                                    : self->edges[2 * split->rung + side].carried[vector][point];
}

static void leave(const tour *self, uint32_t index, const gb_shap_pass *pass) {
    const gb_shap_split split = self->splits[index];
    const step at = step_at(self, &split, pass);
    const gb_partner *const first = self->plan->partners + self->plan->starts[index];
    const gb_partner *const end = self->plan->partners + self->plan->starts[index + 1];
    const edge *const edges = self->edges;
    const size_t cell_size = (size_t)self->vectors * LANES;
    for (uint32_t vector = 0; vector < self->vectors; vector++) {
        const floats surprise = surprise_of(&at, sign_from_bit((ints)at.lights, 8 * (int)vector),
                                            dissent_at(self, &split, vector));
        floats *const own = self->edges[split.source].carried[vector];
        floats credits[POINTS];
#pragma GCC unroll 4
        for (int point = 0; point < POINTS; point++) {
            const gb_shap_pair values = {value_of(self, &split, GB_LIGHT, vector, point),
                                         value_of(self, &split, GB_HEAVY, vector, point)};
            credits[point] =
                gb_shap_credit((floats){0}, values, own[point] * surprise, at.slope[point]);
            own[point] =
                gb_shap_ascend(values, gb_shap_chance(at.share, surprise, at.known[point]));
        }
        double *const sums = self->sums + vector * LANES;
        doubles_add(sums + split.slot * cell_size,
                    (credits[0] + credits[1]) + (credits[2] + credits[3]));
        for (const gb_partner *partner = first; partner < end; partner++)
            doubles_add(sums + partner->cell * cell_size,
                        gb_shap_joint_credit(credits, edges[partner->edge].ratios[vector]));
    }
}

static void tour_trees(const tour *self, const gb_shap_plan *plan, gb_ranks ranks) {
    const gb_shap_visit *const end = plan->visits + plan->trees[ranks.end].first_visit;
    for (const gb_shap_visit *visit = plan->visits + plan->trees[ranks.first].first_visit;
         visit < end; visit++) {
        const gb_shap_split *const split = &plan->splits[visit->split];
        const gb_shap_pass *const pass = &plan->passes[visit->action >> GB_VISIT_PASS_SHIFT];
        const bool leaving = visit->action & GB_VISIT_LEAVE;
        if (split->flags & GB_SHAP_ROOT && (!leaving || split->rung == 0))
            for (uint32_t vector = 0; vector < self->vectors; vector++)
                spread(floats_repeat(pass->weights), self->edges[split->source].carried[vector]);
        if (leaving)
            leave(self, visit->split, pass);
        else
            enter(self, split, pass);
    }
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

static void explain_block(const method_block *block) {
    const gb_method_plan *const plans = &block->method->plans;
    tour self = {.splits = plans->shap_plan->splits,
                 .plan = plans->interactions,
                 .lefts = block->scratch,
                 .vectors = GB_MIN(block->rows.count, VECTORS)};
    self.edges = (edge *)(self.lefts + plans->plan->test_count);
    self.sums = (double *)(self.edges + 2 * plans->shap_plan->rungs);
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
    const size_t cell_size = (size_t)GB_MIN(job->matrix->rows, VECTORS) * LANES;
    const method_kernel kernel = {explain_block, VECTORS * LANES, result_bytes(plans->forest),
                                  plans->plan->test_count * sizeof(bitmap) +
                                      2 * plans->shap_plan->rungs * sizeof(edge) +
                                      plans->interactions->cell_count * cell_size * sizeof(double)};
    return method_for_blocks(&kernel, &(method_block){method, job, .results = values}, error);
}
