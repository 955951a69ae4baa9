// Every node of trained models against a brute-force search over the raw values, in long double and
// with none of the library's formulas.
#include "gb_random.h"
#include "support.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using namespace support;
using Rows = std::vector<int64_t>;

struct Rules {
    double lambda, alpha, gamma, min_child_weight, max_delta_step;
};

struct Sums {
    long double gradient = 0, hessian = 0;
};

constexpr double learning_rate = 0.5;
constexpr int max_depth = 4;
constexpr double rounding = 2e-3; // What rounding the derivatives may do to a sum or a gain.

struct Oracle {
    Table &table;
    Rules rules;
    std::vector<Sums> derivatives;

    Sums total(const Rows &rows) const {
        Sums sums;
        for (const int64_t row : rows) {
            sums.gradient += derivatives[row].gradient;
            sums.hessian += derivatives[row].hessian;
        }
        return sums;
    }

    long double step(Sums sums) const {
        const long double shrunk = std::fmax(std::fabs(sums.gradient) - rules.alpha, 0);
        const long double limit = rules.max_delta_step > 0 ? rules.max_delta_step : INFINITY;
        return std::copysign(std::fmin(shrunk / (sums.hessian + rules.lambda), limit),
                             -sums.gradient);
    }

    long double loss(const Rows &rows) const {
        const Sums sums = total(rows);
        const long double w = step(sums);
        return sums.gradient * w + (sums.hessian + rules.lambda) * w * w / 2 +
               rules.alpha * std::fabs(w);
    }

    std::pair<Rows, Rows> divide(const Rows &rows, int64_t column, double threshold,
                                 bool missing_left) const {
        std::pair<Rows, Rows> sides;
        for (const int64_t row : rows) {
            const double value = table.at(row, column);
            const bool left = std::isnan(value) ? missing_left : value <= threshold;
            (left ? sides.first : sides.second).push_back(row);
        }
        return sides;
    }

    // Zero if a child is lighter than the rules allow, with `slack` to spare.
    long double gain(const Rows &rows, const std::pair<Rows, Rows> &sides, double slack) const {
        const long double lighter =
            std::fmin(total(sides.first).hessian, total(sides.second).hessian);
        if (lighter == 0 || lighter < rules.min_child_weight + slack) return 0;
        return 2 * (loss(rows) - loss(sides.first) - loss(sides.second));
    }

    long double best_gain(const Rows &rows) const {
        long double best = 0;
        for (int64_t column = 0; column < table.columns; column++)
            for (const int64_t row : rows)
                for (const bool missing_left : {false, true}) {
                    const auto sides = divide(rows, column, table.at(row, column), missing_left);
                    best = std::fmax(best, gain(rows, sides, rounding));
                }
        return best;
    }

    // Returns the number of splits at and below `node`.
    int check(const gb_node *root, const gb_node &node, const Rows &rows, int depth) const {
        EXPECT_NEAR(node.cover, total(rows).hessian, rounding);
        if (node.feature == GB_LEAF) {
            const long double expected = learning_rate * step(total(rows));
            EXPECT_NEAR(node.value, expected, rounding * (1 + std::fabs(expected)));
            EXPECT_LE(depth < max_depth ? best_gain(rows) : 0, rules.gamma + rounding);
            return 0;
        }
        const auto sides =
            divide(rows, node.feature, node.threshold, node.flags & GB_NODE_MISSING_LEFT);
        const long double chosen = gain(rows, sides, -rounding), slack = rounding * (1 + chosen);
        EXPECT_LT(depth, max_depth);
        EXPECT_GE(chosen, std::fmax(best_gain(rows), rules.gamma) - slack);
        EXPECT_NEAR(node.gain, chosen, slack);
        return 1 + check(root, root[node.left], sides.first, depth + 1) +
               check(root, root[node.left + 1], sides.second, depth + 1);
    }
};

// `predictions` are before this round.
std::vector<Sums> derivatives_of(const Table &table, const std::vector<double> &predictions,
                                 int classes, uint32_t output) {
    std::vector<Sums> derivatives;
    for (int64_t row = 0; row < table.rows; row++) {
        const double p = predictions[classes > 2 ? row * classes + output : row];
        const double truth = classes > 2 ? table.labels[row] == output : table.labels[row];
        const double hessian = classes == 0 ? 1 : (classes > 2 ? 2 : 1) * p * (1 - p);
        derivatives.push_back({table.weights[row] * (p - truth), table.weights[row] * hessian});
    }
    return derivatives;
}

int check_case(const std::string &backend, uint64_t seed) {
    uint64_t drawn = 0;
    const auto either = [&](double a, double b) { return gb_random(seed, drawn++) % 2 ? a : b; };
    const int classes = static_cast<int>(seed % 3 ? seed % 3 + 1 : 0);
    Table table = make_table(90, 4, classes, seed, either(0, 0.25));
    for (int64_t row = 0; row < table.rows; row++)
        table.weights.push_back(seed % 2 ? 1 : 0.25 + 2 * gb_random_unit(seed, 1000 + row));
    const Rules rules = {either(0.125, 3), either(0, 0.5), either(0, 0.75), either(0.25, 2),
                         either(0, 0.375)};

    const Model model = train(table, {{"backend", backend},
                                      {"objective", classes > 2 ? "multi:softprob" : "auto"},
                                      {"rounds", "3"},
                                      {"max_depth", std::to_string(max_depth)},
                                      {"learning_rate", std::to_string(learning_rate)},
                                      {"reg_lambda", std::to_string(rules.lambda)},
                                      {"reg_alpha", std::to_string(rules.alpha)},
                                      {"gamma", std::to_string(rules.gamma)},
                                      {"min_child_weight", std::to_string(rules.min_child_weight)},
                                      {"max_delta_step", std::to_string(rules.max_delta_step)}});
    const gb_forest &forest = forest_of(model);
    Rows all(table.rows);
    std::iota(all.begin(), all.end(), 0);

    int splits = 0;
    for (uint32_t i = 0; i < forest.tree_count; i++) {
        gb_run_options before = on("reference");
        before.end_round = i / forest.outputs;
        if (before.end_round == 0) before.first_round = before.end_round = 1;
        const Oracle oracle = {table, rules,
                               derivatives_of(table, predict(model, table.matrix(), before),
                                              classes, forest.trees[i].output)};
        const gb_node *const root = forest.nodes + forest.trees[i].first;
        splits += oracle.check(root, *root, all, 0);
    }
    return splits;
}

TEST(Search, EqualsBruteForce) {
    ASSERT_FALSE(usable_backends(GB_JOB_TRAIN).empty());
    for (const std::string &backend : usable_backends(GB_JOB_TRAIN))
        for (uint64_t seed = 0; seed < 36; seed++) {
            SCOPED_TRACE(backend + ", seed " + std::to_string(seed));
            EXPECT_GE(check_case(backend, seed), 3);
        }
}

} // namespace
