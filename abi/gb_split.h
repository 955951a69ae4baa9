/* Leaf values, the scores of splits, and the order that decides between them.
 *
 * Rows with derivatives summing to G and H take the step w that minimises
 *
 *     G w + (H + lambda) w^2 / 2 + alpha |w|
 *
 * between their node's bounds, which come from max_delta_step and from monotone splits above it.
 * With the pull T = max(|G| - alpha, 0) and the mass D = H + lambda, that is T / D against the sign
 * of G, or the nearer bound. Their score is twice the fall in loss, which is T^2 / D when no bound
 * binds. Everything is computed in the units of the rounded derivatives; the scales are powers of
 * two, so converting is exact. */
#ifndef GB_SPLIT_H
#define GB_SPLIT_H

#include "gb_fixed.h"
#include "gb_random.h"

#define GB_NO_SCORE (-DBL_MAX)

/* gb_rules in the units of one tree's rounded derivatives. */
typedef struct gb_criteria {
    double lambda, alpha;
    double lower, upper;  /* The root's bounds, or after gb_criteria_at a node's. */
    double least_hessian; /* Of a child. */
    double least_gain;
    double leaf_unit, score_unit, hessian_unit; /* These convert back. */
    double row_hessian;                         /* The most that one row adds. */
    int64_t least_rows, row_mask;               /* The mask is zero unless rows are counted. */
    double level_hessian, level_cost;           /* See gb_category.h. */
    bool bounded;                               /* Whether any node of the tree may have bounds. */
} gb_criteria;

GB_INLINE gb_criteria gb_criteria_make(const gb_rules *rules, const gb_scale *scale) {
    const double gradient = scale->gradient, hessian = scale->hessian;
    const double limit = rules->max_delta_step * (gradient / hessian);
    gb_criteria criteria;
    criteria.lambda = rules->reg_lambda * hessian;
    criteria.alpha = rules->reg_alpha * gradient;
    criteria.upper = limit > 0 ? limit : DBL_MAX;
    criteria.lower = -criteria.upper;
    criteria.least_hessian = GB_MAX(rules->min_child_weight * hessian, 1);
    criteria.leaf_unit = rules->learning_rate * (hessian / gradient);
    criteria.score_unit = hessian / (gradient * gradient);
    criteria.hessian_unit = 1 / hessian;
    criteria.least_gain = rules->gamma / criteria.score_unit;
    criteria.row_hessian = (double)scale->most_hessian + 1;
    criteria.least_rows = rules->min_data_in_leaf;
    criteria.row_mask = ((int64_t)1 << scale->row_bits) - 1;
    criteria.level_hessian = rules->cat_smooth * scale->mean_hessian;
    criteria.level_cost = rules->cat_penalty * scale->noise;
    criteria.bounded = limit > 0 || rules->monotone;
    return criteria;
}

GB_INLINE gb_criteria gb_criteria_at(const gb_criteria *tree, const gb_growth_node *node) {
    gb_criteria criteria = *tree;
    criteria.lower = node->lower;
    criteria.upper = node->upper;
    return criteria;
}

GB_INLINE double gb_pull(const gb_criteria *criteria, double gradient) {
    const double pull = fabs(gradient) - criteria->alpha;
    return criteria->alpha == 0 ? fabs(gradient) : GB_MAX(pull, 0); /* The test folds away. */
}

GB_INLINE double gb_step_of(const gb_criteria *criteria, double gradient, double hessian) {
    const double size = gb_pull(criteria, gradient) / (hessian + criteria->lambda);
    return gb_clamp(copysign(size, -gradient), criteria->lower, criteria->upper);
}

GB_INLINE double gb_step_score(const gb_criteria *criteria, double gradient, double hessian,
                               double step) {
    return -(2 * (gradient * step + criteria->alpha * fabs(step)) +
             (hessian + criteria->lambda) * step * step);
}

/* `tree` is the tree's criteria. */
GB_INLINE float gb_leaf_value(const gb_criteria *tree, const gb_growth_node *node) {
    if (node->sum.hessian <= 0) return 0;
    const gb_criteria criteria = gb_criteria_at(tree, node);
    const double step =
        gb_step_of(&criteria, (double)node->sum.gradient, (double)node->sum.hessian);
    return (float)(step * criteria.leaf_unit) + 0.0f; /* Never -0. */
}

/* Whether a node is heavy enough for two children. */
GB_INLINE bool gb_may_split(const gb_criteria *criteria, gb_sum sum) {
    return (double)sum.hessian >= 2 * criteria->least_hessian;
}

/* Whether a child with this sum of hessians certainly has min_data_in_leaf rows. The sum's low bits
 * allow only counts of one remainder; of those, the largest that is too few must be unable to reach
 * the sum. */
GB_INLINE bool gb_has_rows(const gb_criteria *criteria, double hessian) {
    const int64_t fewer = criteria->least_rows - 1;
    const int64_t gap = (fewer - (int64_t)gb_double_bits(hessian + 0x1p52)) & criteria->row_mask;
    const double too_few = (double)fewer - (gb_bits_double(gb_double_bits(0x1p52) | gap) - 0x1p52);
    return (criteria->row_mask == 0) | (hessian > too_few * criteria->row_hessian);
}

/* The score of two children together, or GB_NO_SCORE if the rules forbid them. `direction` is 1 for
 * a rising feature, -1 for a falling one and otherwise 0. A loop over this has no branch if the
 * compiler knows `bounded`. */
GB_INLINE double gb_children_score(const gb_criteria *criteria, double direction,
                                   double left_gradient, double left_hessian, double right_gradient,
                                   double right_hessian) {
    // NOLINTNEXTLINE(clang-diagnostic-bitwise-instead-of-logical): && would be a branch.
    bool allowed = (GB_MIN(left_hessian, right_hessian) >= criteria->least_hessian) &
                   gb_has_rows(criteria, left_hessian) & gb_has_rows(criteria, right_hessian);
    double score;
    if (criteria->bounded) {
        const double left = gb_step_of(criteria, left_gradient, left_hessian);
        const double right = gb_step_of(criteria, right_gradient, right_hessian);
        allowed &= direction * (right - left) >= 0;
        score = gb_step_score(criteria, left_gradient, left_hessian, left) +
                gb_step_score(criteria, right_gradient, right_hessian, right);
    } else { /* Over a common denominator, to divide once. */
        const double left = gb_pull(criteria, left_gradient);
        const double right = gb_pull(criteria, right_gradient);
        const double left_mass = left_hessian + criteria->lambda;
        const double right_mass = right_hessian + criteria->lambda;
        score = (left * left * right_mass + right * right * left_mass) / (left_mass * right_mass);
    }
    return allowed ? score : GB_NO_SCORE;
}

/* `flags` are a split's, or a feature's traits. */
GB_INLINE double gb_direction(uint32_t flags) {
    return flags & GB_RISING ? 1 : flags & GB_FALLING ? -1 : 0;
}

/* Where a search begins. No candidate without a score precedes it. */
GB_INLINE gb_split gb_split_none(void) {
    const gb_split none = {GB_NO_SCORE, {0, 0}, GB_LEAF, 0, 0, 0};
    return none;
}

/* A total order, so that candidates may be compared in any grouping: the higher score, then the
 * lower feature, the lower bin, missing values to the right, and the lower choice. */
GB_INLINE bool gb_split_precedes(const gb_split *a, const gb_split *b) {
    if (a->score != b->score) return a->score > b->score;
    if (a->feature != b->feature) return a->feature < b->feature;
    if (a->bin != b->bin) return a->bin < b->bin;
    return a->flags != b->flags ? a->flags < b->flags : a->choice < b->choice;
}

/* Scores a candidate, less `cost`, and returns whether it took the place of `best`. Here and below,
 * `criteria` are those at the node and `total` is its sum. */
GB_INLINE bool gb_split_offer(gb_split *best, const gb_criteria *criteria, gb_sum total,
                              gb_split candidate, double cost) {
    const gb_sum left = candidate.left, right = gb_sum_subtract(total, left);
    candidate.score =
        gb_children_score(criteria, gb_direction(candidate.flags), (double)left.gradient,
                          (double)left.hessian, (double)right.gradient, (double)right.hessian) -
        cost;
    if (!gb_split_precedes(&candidate, best)) return false;
    *best = candidate;
    return true;
}

/* Tries the split of a numeric feature after `bin`. `below` is the sum of bins 1 to `bin`, and
 * `missing` that of bin 0. Where the node has no missing values to learn from, they are sent to the
 * heavier child. */
GB_INLINE void gb_split_consider(gb_split *best, const gb_criteria *criteria, gb_sum total,
                                 gb_sum below, gb_sum missing, int32_t feature, uint32_t traits,
                                 uint32_t bin) {
    const bool learns = !gb_sum_is_zero(missing);
    const uint32_t leaning =
        !learns && 2 * below.hessian > total.hessian ? GB_NODE_MISSING_LEFT : 0;
    const gb_split apart = {0, below, feature, bin, traits | leaning, 0};
    const gb_split joined = {0,   gb_sum_add(below, missing),    feature,
                             bin, traits | GB_NODE_MISSING_LEFT, 0};
    gb_split_offer(best, criteria, total, apart, 0);
    if (learns) gb_split_offer(best, criteria, total, joined, 0);
}

GB_INLINE double gb_split_gain(const gb_criteria *criteria, gb_sum total, const gb_split *split) {
    const double gradient = (double)total.gradient, hessian = (double)total.hessian;
    return split->score -
           gb_step_score(criteria, gradient, hessian, gb_step_of(criteria, gradient, hessian));
}

/* Keeps a node's best split only if its gain passes gamma and is more than rounding error. */
GB_INLINE gb_split gb_split_settle(const gb_criteria *criteria, gb_sum total, gb_split best) {
    if (best.feature == GB_LEAF) return gb_split_none();
    const double gain = gb_split_gain(criteria, total, &best);
    const bool real = gain > fabs(best.score) * 0x1p-48;
    return gain > criteria->least_gain && real ? best : gb_split_none();
}

/* `levels` are the node's own, and are read only for a categorical split. */
GB_INLINE bool gb_split_goes_left(const gb_split *split, const uint32_t *levels, uint32_t bin) {
    if (!(split->flags & GB_NODE_CATEGORICAL))
        return bin == 0 ? (split->flags & GB_NODE_MISSING_LEFT) != 0 : bin <= split->bin;
    for (uint32_t count = split->bin; count > 1; count -= count / 2)
        levels += levels[count / 2] <= bin ? count / 2 : 0;
    return *levels == bin;
}

/* Its sum is yet to be filled in. */
GB_INLINE gb_growth_node gb_split_root(const gb_criteria *tree, uint64_t key) {
    const gb_growth_node root = {{0, 0}, gb_split_none(), tree->lower, tree->upper, key, 0, 0, 0,
                                 0};
    return root;
}

/* The left (side 0) or right (side 1) child of `parent`, which is node `index` of the table. Under
 * a monotone split, the point midway between the children's steps bounds all that grows of them. */
GB_INLINE gb_growth_node gb_split_child(const gb_criteria *tree, const gb_growth_node *parent,
                                        uint32_t index, int side) {
    const gb_sum left = parent->split.left, right = gb_sum_subtract(parent->sum, left);
    gb_growth_node child = {side ? right : left,
                            gb_split_none(),
                            parent->lower,
                            parent->upper,
                            gb_random(parent->key, (uint64_t)side),
                            parent->depth + 1,
                            index,
                            0,
                            0};
    const double direction = gb_direction(parent->split.flags);
    if (direction == 0) return child;

    const gb_criteria criteria = gb_criteria_at(tree, parent);
    const double middle = (gb_step_of(&criteria, (double)left.gradient, (double)left.hessian) +
                           gb_step_of(&criteria, (double)right.gradient, (double)right.hessian)) /
                          2;
    if ((direction > 0) == (side == 0))
        child.upper = middle;
    else
        child.lower = middle;
    return child;
}

#endif
