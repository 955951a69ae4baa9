/* Interventional SHAP values: the mean, over the rows of a background, of the Shapley values of the
 * game in which a feature that is not known takes the background row's value.
 *
 * A row *misses* a feature on the path to a leaf if it disagrees with one of that feature's edges.
 * A leaf counts for a pair of rows only if no feature is missed by both. If the background row
 * misses m features and the explained row k, each of the m gains the leaf times
 * (m - 1)! k! / (m + k)!, and each of the k loses the leaf times m! (k - 1)! / (m + k)!.
 *
 * A quantity other than the margin scales each pair's values by gb_pair_slope. */
#ifndef GB_BACKGROUND_H
#define GB_BACKGROUND_H

#include "gb_method.h"

/* ---- Tables ----------------------------------------------------------------------------------
 *
 * A table holds what the leaves of one split are worth against the whole background, for any row.
 * The row's *pattern* has bit 0 set if it goes right at the split, and bit 1 + i if it misses the
 * path's feature i above the split. That feature's value is then
 *
 *     totals[pattern] - rests[pattern | 2 << i] */

enum { GB_MOST_TABLE_FEATURES = 14, GB_SPARE_TABLE_ENTRIES = 128 };

/* One split of a path, and the bits that a row's pattern gains there. */
typedef struct __attribute__((aligned(8))) gb_question {
    uint32_t test;
    uint16_t if_left, if_right;
} gb_question;

/* Its questions and its slots end where those of the next table begin. */
typedef struct __attribute__((aligned(16))) gb_table {
    uint32_t rests, totals; /* In gb_background_plan.entries. */
    uint32_t first_question;
    uint32_t first_slot;
} gb_table;

/* ---- Pairs -----------------------------------------------------------------------------------
 *
 * The leaves that have no table are found by taking each pair of rows down the trees. */

/* What goes with a gb_shap_split. Its arrays are by GB_LIGHT and GB_HEAVY. */
typedef struct gb_pair_split {
    double leaves[2]; /* Less a number that is the same for the whole tree, its tables included. */
    uint32_t node;    /* In the forest. */
    bool wanted[2];   /* Whether the child is, or leads to, a leaf that has no table. */
} gb_pair_split;

GB_INLINE bool gb_pair_split_is_wanted(const gb_pair_split *pair) {
    return pair->wanted[GB_LIGHT] || pair->wanted[GB_HEAVY];
}

/* The parts of a leaf that a feature gains or loses, for some m and k. */
typedef struct __attribute__((aligned(16))) gb_stakes {
    double gain, loss;
} gb_stakes;

/* ---- The plan ------------------------------------------------------------------------------- */

struct gb_background_plan {
    size_t size;
    const gb_matrix *rows; /* On the host, column by column, in float64; only NaN is missing. */
    uint32_t first_tree, end_tree;
    gb_quantity quantity; /* A probability under the identity link counts as a margin. */
    uint32_t results;     /* The outputs of the values. */
    const double *scores; /* [row][output], from gb_row_scores; NULL for margins. */

    /* Tables are for margins alone. Each of the next two arrays has one more at its end. */
    const uint32_t *table_starts; /* By rank. */
    const gb_table *tables;
    const gb_question *questions;
    const uint32_t *slots;
    const float *entries;
    uint32_t entry_count; /* The last GB_SPARE_TABLE_ENTRIES let vector loads run past a table. */

    const gb_pair_split *pairs; /* NULL if every leaf has a table. */
    const gb_stakes *stakes;    /* [m][k] */
    uint32_t stakes_width;
};

/* ---- Probabilities and losses --------------------------------------------------------------- */

/* Writes a row's margins, or under softmax the logarithms of its probabilities. */
GB_INLINE void gb_row_scores(const gb_forest *forest, uint32_t first_tree, uint32_t end_tree,
                             const gb_matrix *matrix, int64_t row, double marker, double *scores) {
    for (uint32_t output = 0; output < forest->outputs; output++)
        scores[output] = forest->intercepts[output];
    for (const gb_tree *tree = forest->trees + first_tree; tree < forest->trees + end_tree; tree++)
        scores[tree->output] += gb_leaf_reached(forest, tree, matrix, row, marker)->value;
    if (forest->link != GB_LINK_SOFTMAX) return;

    uint32_t top = 0;
    for (uint32_t output = 1; output < forest->outputs; output++)
        top = scores[output] > scores[top] ? output : top;
    const double largest = scores[top];
    double others = 0;
    for (uint32_t output = 0; output < forest->outputs; output++)
        others += output == top ? 0 : gb_exp(scores[output] - largest);
    const double log_total = gb_log1p(others);
    for (uint32_t output = 0; output < forest->outputs; output++)
        scores[output] = (scores[output] - largest) - log_total;
}

/* (1 - e^-x) / x, for x from zero up. */
GB_INLINE double gb_mean_decay(double x) {
    return x < 1e-5 ? 1 - x / 2 : (1 - gb_exp(-x)) / x;
}

/* The next three give the slope of a function's chord between two points, which may be the same. */
GB_INLINE double gb_exp_chord(double a, double b) {
    return gb_exp(GB_MAX(a, b)) * gb_mean_decay(fabs(a - b));
}

GB_INLINE double gb_sigmoid_chord(double a, double b) {
    return gb_sigmoid(GB_MAX(a, b)) * gb_sigmoid(-GB_MIN(a, b)) * gb_mean_decay(fabs(a - b));
}

GB_INLINE double gb_softplus_chord(double a, double b) {
    if (fabs(a - b) < 1e-5) return gb_sigmoid((a + b) / 2);
    return (gb_softplus(a) - gb_softplus(b)) / (a - b);
}

/* An explained row and a background row. */
typedef struct gb_pair {
    gb_quantity quantity; /* Not the margin. */
    gb_link link;
    uint32_t outputs;
    const double *scores, *background_scores;
    double label;
} gb_pair;

/* The outputs of the values that a margin has a part in. */
GB_INLINE gb_ranks gb_pair_results(const gb_pair *pair, uint32_t output) {
    const gb_ranks only = {0, 1}, all = {0, pair->outputs}, own = {output, output + 1};
    if (pair->quantity == GB_QUANTITY_LOG_LOSS) return only;
    return pair->link == GB_LINK_SOFTMAX ? all : own;
}

/* Under softmax, let L be the chord of exp between a class's two scores. The changes in the
 * probabilities add up to zero, and so the change in a class's score is that in its margin less the
 * mean change of all margins, weighted by L. This splits that mean at one output. */
typedef struct gb_softmax_parts {
    double own, others; /* They add up to one. */
} gb_softmax_parts;

GB_INLINE gb_softmax_parts gb_pair_parts(const gb_pair *pair, uint32_t output) {
    gb_softmax_parts parts = {0, 0};
    if (pair->link != GB_LINK_SOFTMAX) return parts;
    for (uint32_t other = 0; other < pair->outputs; other++) {
        const double chord = gb_exp_chord(pair->scores[other], pair->background_scores[other]);
        parts.own += other == output ? chord : 0;
        parts.others += other == output ? 0 : chord;
    }
    const double total = parts.own + parts.others;
    parts.own /= total;
    parts.others /= total;
    return parts;
}

/* What a unit of one output's margin is worth in one of its results, such that the differences
 * between the pair's margins add up to the difference in the quantity. With one output that is the
 * quantity's chord. `parts` is that of the output. */
GB_INLINE double gb_pair_slope(const gb_pair *pair, uint32_t output, gb_softmax_parts parts,
                               uint32_t result) {
    const double a = pair->scores[result], b = pair->background_scores[result];
    const bool loss = pair->quantity == GB_QUANTITY_LOG_LOSS;
    if (pair->link == GB_LINK_IDENTITY) return a + b - 2 * pair->label;
    if (pair->link == GB_LINK_SOFTMAX && loss)
        return output == pair->label ? -parts.others : parts.own;
    if (pair->link == GB_LINK_SOFTMAX)
        return gb_exp_chord(a, b) * (output == result ? parts.others : -parts.own);
    if (!loss) return gb_sigmoid_chord(a, b);
    return (1 - pair->label) * gb_softplus_chord(a, b) - pair->label * gb_softplus_chord(-a, -b);
}

#endif
