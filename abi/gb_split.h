/* Leaf values, the scores of splits, and the order that decides between them.
 *
 * Rows with derivatives summing to G and H take the step w that minimises
 *
 *     G w + (H + lambda) w^2 / 2 + alpha |w|,   with |w| at most max_delta_step.
 *
 * With the pull T = max(|G| - alpha, 0) and the mass D = H + lambda, that is |w| = T / D unless the
 * limit binds, against the sign of G. Their score is twice the fall in loss, (2 T - D |w|) |w|,
 * which is T^2 / D when the limit does not bind. Everything is computed in the units of the rounded
 * derivatives; the scales are powers of two, so converting is exact. */
#ifndef GB_SPLIT_H
#define GB_SPLIT_H

#include "gb_fixed.h"

/* gb_rules in the units of one tree's rounded derivatives. */
typedef struct gb_criteria {
    double lambda, alpha;
    double limit;         /* Of a step, or zero for none. */
    double least_hessian; /* Of a child. */
    double least_gain;
    double leaf_unit, score_unit, hessian_unit; /* These convert back. */
} gb_criteria;

GB_INLINE gb_criteria gb_criteria_make(const gb_rules *rules, gb_scale scale) {
    const double gradient = scale.gradient, hessian = scale.hessian;
    gb_criteria criteria;
    criteria.lambda = rules->reg_lambda * hessian;
    criteria.alpha = rules->reg_alpha * gradient;
    criteria.limit = rules->max_delta_step * (gradient / hessian);
    criteria.least_hessian = GB_MAX(rules->min_child_weight * hessian, 1);
    criteria.leaf_unit = rules->learning_rate * (hessian / gradient);
    criteria.score_unit = hessian / (gradient * gradient);
    criteria.hessian_unit = 1 / hessian;
    criteria.least_gain = rules->gamma / criteria.score_unit;
    return criteria;
}

GB_INLINE double gb_pull(const gb_criteria *criteria, double gradient) {
    const double pull = fabs(gradient) - criteria->alpha;
    return criteria->alpha == 0 ? fabs(gradient) : GB_MAX(pull, 0); /* The test folds away. */
}

GB_INLINE double gb_step_size(const gb_criteria *criteria, double pull, double mass) {
    const double size = pull / mass, limit = criteria->limit > 0 ? criteria->limit : DBL_MAX;
    return GB_MIN(size, limit);
}

GB_INLINE double gb_score(const gb_criteria *criteria, double gradient, double hessian) {
    const double pull = gb_pull(criteria, gradient), mass = hessian + criteria->lambda;
    const double size = gb_step_size(criteria, pull, mass);
    return (2 * pull - mass * size) * size;
}

GB_INLINE float gb_leaf_value(const gb_criteria *criteria, gb_sum sum) {
    const double pull = gb_pull(criteria, (double)sum.gradient);
    if (sum.hessian <= 0 || pull == 0) return 0;
    const double size = gb_step_size(criteria, pull, (double)sum.hessian + criteria->lambda);
    return (float)((sum.gradient > 0 ? -size : size) * criteria->leaf_unit);
}

/* The score of two children together, or zero if either is too light. `limited` is whether the
 * criteria have a limit: pass a constant, so that a loop over this has no branch. */
GB_INLINE double gb_children_score(const gb_criteria *criteria, bool limited, double left_gradient,
                                   double left_hessian, double right_gradient,
                                   double right_hessian) {
    double score;
    if (limited) {
        score = gb_score(criteria, left_gradient, left_hessian) +
                gb_score(criteria, right_gradient, right_hessian);
    } else { /* Over a common denominator, to divide once. */
        const double left = gb_pull(criteria, left_gradient);
        const double right = gb_pull(criteria, right_gradient);
        const double left_mass = left_hessian + criteria->lambda;
        const double right_mass = right_hessian + criteria->lambda;
        score = (left * left * right_mass + right * right * left_mass) / (left_mass * right_mass);
    }
    return GB_MIN(left_hessian, right_hessian) >= criteria->least_hessian ? score : 0;
}

/* Where a search begins. No candidate with a score of zero precedes it. */
GB_INLINE gb_split gb_split_none(void) {
    const gb_split none = {0, {0, 0}, GB_LEAF, 0, 0, 0};
    return none;
}

/* A total order, so that candidates may be compared in any grouping: the higher score, then the
 * lower feature, then the lower bin, then missing values to the right. */
GB_INLINE bool gb_split_precedes(const gb_split *a, const gb_split *b) {
    if (a->score != b->score) return a->score > b->score;
    if (a->feature != b->feature) return a->feature < b->feature;
    return a->bin != b->bin ? a->bin < b->bin : a->flags < b->flags;
}

GB_INLINE void gb_split_offer(gb_split *best, const gb_criteria *criteria, gb_sum total,
                              gb_sum left, int32_t feature, uint32_t bin, uint32_t flags) {
    const gb_sum right = gb_sum_subtract(total, left);
    const double score =
        gb_children_score(criteria, criteria->limit > 0, (double)left.gradient,
                          (double)left.hessian, (double)right.gradient, (double)right.hessian);
    const gb_split candidate = {score, left, feature, bin, flags, 0};
    if (gb_split_precedes(&candidate, best)) *best = candidate;
}

/* Tries the split after `bin` of a node whose rows sum to `total`. `below` is the sum of bins 1 to
 * `bin`, and `missing` that of bin 0. Where the node has no missing values to learn from, they are
 * sent to the heavier child. */
GB_INLINE void gb_split_consider(gb_split *best, const gb_criteria *criteria, gb_sum total,
                                 gb_sum below, gb_sum missing, int32_t feature, uint32_t bin) {
    const bool learns = !gb_sum_is_zero(missing);
    const bool leans_left = !learns && 2 * below.hessian > total.hessian;
    gb_split_offer(best, criteria, total, below, feature, bin,
                   leans_left ? GB_NODE_MISSING_LEFT : 0);
    if (learns)
        gb_split_offer(best, criteria, total, gb_sum_add(below, missing), feature, bin,
                       GB_NODE_MISSING_LEFT);
}

GB_INLINE double gb_split_gain(const gb_criteria *criteria, gb_sum total, const gb_split *split) {
    return split->score - gb_score(criteria, (double)total.gradient, (double)total.hessian);
}

/* Keeps a node's best split only if its gain passes gamma and is more than rounding error. */
GB_INLINE gb_split gb_split_settle(const gb_criteria *criteria, gb_sum total, gb_split best) {
    if (best.feature == GB_LEAF) return gb_split_none();
    const double gain = gb_split_gain(criteria, total, &best);
    return gain > criteria->least_gain && gain > best.score * 0x1p-48 ? best : gb_split_none();
}

GB_INLINE bool gb_split_goes_left(const gb_split *split, uint32_t bin) {
    return bin == 0 ? (split->flags & GB_NODE_MISSING_LEFT) != 0 : bin <= split->bin;
}

/* The left (side 0) or right (side 1) child of `parent`, which is node `index` of the table. */
GB_INLINE gb_growth_node gb_split_child(const gb_growth_node *parent, uint32_t index, int side) {
    const gb_sum sum = side ? gb_sum_subtract(parent->sum, parent->split.left) : parent->split.left;
    const gb_growth_node child = {sum, gb_split_none(), index, 0};
    return child;
}

#endif
