/* Reading a matrix, and the rules that send a value to a bin or down a tree. */
#ifndef GB_ROUTE_H
#define GB_ROUTE_H

#include "gb_math.h"

/* The value that marks a missing entry of a matrix of `type`. A float32 matrix holds the marker
 * rounded. */
GB_INLINE double gb_missing_marker(double missing, gb_type type) {
    return type == GB_FLOAT32 && fabs(missing) <= FLT_MAX ? (double)(float)missing : missing;
}

/* An entry, or NaN if it equals `marker`. */
GB_INLINE double gb_matrix_at(const gb_matrix *matrix, int64_t row, int64_t column, double marker) {
    const int64_t index = row * matrix->row_stride + column * matrix->column_stride;
    const double value = matrix->type == GB_FLOAT32 ? ((const float *)matrix->values)[index]
                                                    : ((const double *)matrix->values)[index];
    return value == marker ? (double)NAN : value;
}

/* The largest float32 at or below `threshold`. A float32 compares the same with both. */
GB_INLINE float gb_threshold_narrow(double threshold) {
    const float nearest = (float)threshold;
    if (nearest <= threshold) return nearest;
    const uint32_t bits = gb_float_bits(nearest);
    return gb_bits_float(threshold > 0 ? bits - 1 : bits + 1);
}

/* The bin of each of `length` values among `count` rising cuts; see gb_cuts. They are searched for
 * side by side, so that their waits for memory overlap. */
GB_INLINE void gb_bins_find(const double *cuts, uint32_t count, const double *values, size_t length,
                            uint32_t *bins) {
    for (size_t i = 0; i < length; i++)
        bins[i] = 0;
    for (; count > 0; count /= 2)
        for (size_t i = 0; i < length; i++) /* Without a branch. */
            bins[i] += (count - count / 2) & -(uint32_t)(cuts[bins[i] + count / 2] < values[i]);
    for (size_t i = 0; i < length; i++)
        bins[i] += values[i] == values[i];
}

GB_INLINE uint32_t gb_bin_find(const double *cuts, uint32_t count, double value) {
    uint32_t bin;
    gb_bins_find(cuts, count, &value, 1, &bin);
    return bin;
}

/* Which of the rising cuts belongs at `place` of a complete search tree of `levels`, in which the
 * root is at 1 and the children of p are at 2p and 2p + 1. For the host alone. */
static inline uint32_t gb_heap_cut(uint32_t place, uint32_t levels) {
    const uint32_t level = 31 - __builtin_clz(place);
    return ((2 * place + 1) << (levels - level - 1)) - (1U << levels) - 1;
}

/* The number of bins of a feature, the missing one included. */
GB_INLINE uint32_t gb_bin_count(const gb_cuts *cuts, uint32_t feature) {
    return (uint32_t)(cuts->starts[feature + 1] - cuts->starts[feature]) + 2;
}

/* Where a feature begins among the cells of a gb_histogram. */
GB_INLINE uint64_t gb_first_cell(const gb_cuts *cuts, uint32_t feature) {
    return cuts->starts[feature] + 2 * (uint64_t)feature;
}

GB_INLINE bool gb_is_listed(const gb_listing *listing, uint32_t feature) {
    return listing && listing->usual_bins[feature] != GB_DENSE;
}

GB_INLINE uint32_t gb_dense_count(const gb_bins_job *job) {
    uint32_t count = 0;
    for (uint32_t feature = 0; feature < job->cuts->features; feature++)
        count += !gb_is_listed(job->listing, feature);
    return count;
}

GB_INLINE uint32_t gb_listed_bin(const gb_listing *listing, uint64_t entry) {
    if (listing->bin_bytes == 1) return ((const uint8_t *)listing->bins)[entry];
    if (listing->bin_bytes == 2) return ((const uint16_t *)listing->bins)[entry];
    return ((const uint32_t *)listing->bins)[entry];
}

/* A listed feature's first entry for `row` or a later one; its end if there is none. */
GB_INLINE uint64_t gb_listed_from(const gb_listing *listing, uint32_t feature, uint32_t row) {
    uint64_t entry = listing->starts[feature];
    for (uint64_t count = listing->starts[feature + 1] - entry; count > 0; count /= 2)
        entry += listing->rows[entry + count / 2] < row ? count - count / 2 : 0;
    return entry;
}

/* Whether training takes a value of a feature that has `count` categories. */
GB_INLINE bool gb_is_category(double value, uint32_t count) {
    return value != value || (value >= 0 && value < count && value == (int32_t)value);
}

/* A value's whole part is its category. Negative values and those past the set are not in it. */
GB_INLINE bool gb_set_contains(const uint32_t *set, double value) {
    if (!(value >= 0 && value < 32.0 * set[0])) return false;
    const uint32_t category = (uint32_t)value;
    return set[1 + category / 32] >> category % 32 & 1;
}

/* `sets` is gb_forest.sets, and `value` comes from gb_matrix_at. */
GB_INLINE bool gb_node_goes_left(const gb_node *node, const uint32_t *sets, double value) {
    if (value != value || (node->flags & GB_NODE_ZERO_IS_MISSING && fabs(value) <= GB_ZERO_BAND))
        return node->flags & GB_NODE_MISSING_LEFT;
    if (node->flags & GB_NODE_CATEGORICAL) return gb_set_contains(sets + node->set, value);
    return value <= node->threshold;
}

/* The leaf of a tree that a row reaches. `marker` comes from gb_missing_marker. */
GB_INLINE const gb_node *gb_leaf_reached(const gb_forest *forest, const gb_tree *tree,
                                         const gb_matrix *matrix, int64_t row, double marker) {
    const gb_node *const root = forest->nodes + tree->first;
    const gb_node *node = root;
    while (node->feature != GB_LEAF) {
        const double value = gb_matrix_at(matrix, row, node->feature, marker);
        node = root + node->left + !gb_node_goes_left(node, forest->sets, value);
    }
    return node;
}

/* The part of a split's cover that goes left; `tree` points to the root. Children that no training
 * row reached share equally. */
GB_INLINE double gb_left_share(const gb_node *tree, const gb_node *node) {
    const double left = tree[node->left].cover, both = left + tree[node->left + 1].cover;
    return both > 0 ? left / both : 0.5;
}

#endif
