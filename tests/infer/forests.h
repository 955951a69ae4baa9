// Forests that are built by hand or by chance, and the definitions to judge backends by.
#ifndef GB_TESTS_INFER_FORESTS_H
#define GB_TESTS_INFER_FORESTS_H

#include "gb_route.h"
#include "support.h"

#include <bitset>
#include <random>

namespace forests {

using Tree = std::vector<gb_node>;

inline gb_node leaf(float value, double cover = 1) {
    gb_node node = {};
    node.feature = GB_LEAF;
    node.value = value;
    node.cover = cover;
    return node;
}

// Turns a leaf into a split, and appends its children.
inline void split(Tree &tree, size_t at, int32_t feature, double threshold, gb_node left,
                  gb_node right, uint32_t flags = 0) {
    tree[at].feature = feature;
    tree[at].threshold = threshold;
    tree[at].left = static_cast<uint32_t>(tree.size());
    tree[at].flags = flags;
    if (at == 0) tree[at].cover = left.cover + right.cover;
    tree.insert(tree.end(), {left, right});
}

inline Tree stump(int32_t feature, gb_node left, gb_node right, uint32_t flags = 0) {
    Tree tree(1);
    split(tree, 0, feature, 0.5, left, right, flags);
    return tree;
}

// Each split halves the cover, and only a row of ones reaches the last leaf, which is one.
inline Tree chain(int32_t depth, int32_t features) {
    Tree tree(1);
    for (int32_t level = 0; level < depth; level++)
        split(tree, tree.size() - 1, level % features, 0.5, leaf(0), leaf(1));
    return tree;
}

// Tree t adds to output t % outputs.
inline support::Model assemble(const std::vector<Tree> &trees, uint32_t features,
                               uint32_t outputs = 1, double missing = NAN) {
    static const uint32_t sets[] = {1, 0b0101, 1, 0b0110};
    std::vector<gb_node> nodes;
    std::vector<gb_tree> heads;
    for (const Tree &tree : trees) {
        heads.push_back({static_cast<uint32_t>(nodes.size()), static_cast<uint32_t>(tree.size()),
                         static_cast<uint32_t>(heads.size() % outputs), 0});
        nodes.insert(nodes.end(), tree.begin(), tree.end());
    }
    const std::vector<double> intercepts(outputs);
    gb_forest forest = {};
    forest.size = sizeof forest;
    forest.features = features;
    forest.outputs = outputs;
    forest.tree_count = static_cast<uint32_t>(heads.size());
    forest.node_count = static_cast<uint32_t>(nodes.size());
    forest.trees = heads.data();
    forest.nodes = nodes.data();
    forest.set_words = GB_COUNT_OF(sets);
    forest.sets = sets;
    forest.intercepts = intercepts.data();
    forest.missing = missing;
    gb_model_info info = {};
    info.size = sizeof info;
    info.forest = &forest;
    info.objective = "reg:squarederror";
    info.trees_per_round = outputs;
    return support::model_from_info(info);
}

// Draws trees and rows from the same few values, so that rows often lie on thresholds.
class Chance {
public:
    Chance(uint64_t seed, uint32_t feature_count) : random(seed), features(feature_count) {}

    uint32_t below(size_t bound) {
        return static_cast<uint32_t>(random() % bound);
    }

    // Of any shape, with splits of every kind and some children that have no cover.
    Tree tree(uint32_t splits, float offset = 0) {
        Tree made = {any_leaf(offset)};
        while (made.size() < 2 * splits + 1) {
            const size_t at = below(2) ? made.size() - 1 : below(made.size());
            if (made[at].feature != GB_LEAF) continue;
            const gb_node left = any_leaf(offset), right = any_leaf(offset);
            const auto feature = static_cast<int32_t>(below(features));
            const double threshold = value();
            split(made, at, feature, threshold, left, right, below(2) ? below(2) : below(8));
            made[at].set = 2 * below(2);
        }
        return made;
    }

    // With thresholds that are all different, and mostly between the same two float32 numbers.
    Tree full_tree(uint32_t depth) {
        Tree made(1);
        for (size_t at = 0; at < (size_t{1} << depth) - 1; at++) {
            const gb_node left = any_leaf(0), right = any_leaf(0);
            const auto feature = static_cast<int32_t>(below(features));
            const double threshold = fine_value();
            split(made, at, feature, threshold, left, right, below(2));
        }
        return made;
    }

    support::Table table(int64_t rows, bool fine = false) {
        support::Table made = {rows, features, std::vector<double>(rows * features)};
        for (double &entry : made.values)
            entry = below(8) == 0 ? NAN : fine ? fine_value() : value();
        return made;
    }

private:
    double value() {
        static const double values[] = {-HUGE_VAL, -1, -0.0, 0, 1e-40, 0.1, 1, 2, 2.5, 3, HUGE_VAL};
        return values[below(GB_COUNT_OF(values))];
    }

    double fine_value() {
        return 1 + below(50) * 1e-7 + below(1000) * 1e-12;
    }

    gb_node any_leaf(float offset) {
        const float value = offset + static_cast<float>(below(2001)) / 1000 - 1;
        return leaf(value, below(8));
    }

    std::mt19937_64 random;
    uint32_t features;
};

// A subtree's expected leaf when only the features whose bits are in `known` are. The bits repeat
// after 64 features.
inline double expectation(const gb_forest &forest, const gb_node *root, const gb_node *node,
                          const gb_matrix &matrix, int64_t row, uint64_t known) {
    if (node->feature == GB_LEAF) return node->value;
    const auto below = [&](bool left) {
        return expectation(forest, root, root + node->left + !left, matrix, row, known);
    };
    const double marker = gb_missing_marker(forest.missing, matrix.type);
    if (known >> node->feature % 64 & 1)
        return below(gb_node_goes_left(node, forest.sets,
                                       gb_matrix_at(&matrix, row, node->feature, marker)));
    const double share = gb_left_share(root, node);
    return share * below(true) + (1 - share) * below(false);
}

inline std::vector<double> margins_by_rule(const gb_forest &forest, const gb_matrix &matrix) {
    std::vector<float> sums(matrix.rows * forest.outputs);
    for (int64_t row = 0; row < matrix.rows; row++) {
        for (const gb_tree *tree = forest.trees; tree < forest.trees + forest.tree_count; tree++) {
            const gb_node *const root = forest.nodes + tree->first;
            sums[row * forest.outputs + tree->output] +=
                static_cast<float>(expectation(forest, root, root, matrix, row, UINT64_MAX));
        }
    }
    return {sums.begin(), sums.end()};
}

// Adds one tree's Shapley values, by their definition, to values[feature * forest.outputs].
inline void add_by_subsets(const gb_forest &forest, const gb_tree &tree, const gb_matrix &matrix,
                           int64_t row, double *values) {
    const gb_node *const root = forest.nodes + tree.first;
    std::vector<double> worth(size_t{1} << forest.features);
    for (size_t known = 0; known < worth.size(); known++)
        worth[known] = expectation(forest, root, root, matrix, row, known);
    const double all = forest.features;
    for (size_t known = 0; known + 1 < worth.size(); known++) {
        const auto size = static_cast<double>(std::bitset<64>(known).count());
        const double weight = tgamma(size + 1) * tgamma(all - size) / tgamma(all + 1);
        for (size_t feature = 0; feature < forest.features; feature++)
            values[feature * forest.outputs] +=
                weight * (worth[known | size_t{1} << feature] - worth[known]);
    }
}

inline std::vector<double> values_by_subsets(const gb_forest &forest, const gb_matrix &matrix,
                                             uint32_t first_tree, uint32_t end_tree) {
    const size_t row_size = size_t{forest.features} * forest.outputs;
    std::vector<double> values(matrix.rows * row_size);
    for (int64_t row = 0; row < matrix.rows; row++)
        for (const gb_tree *tree = forest.trees + first_tree; tree < forest.trees + end_tree;
             tree++)
            add_by_subsets(forest, *tree, matrix, row, &values[row * row_size + tree->output]);
    return values;
}

} // namespace forests

#endif
