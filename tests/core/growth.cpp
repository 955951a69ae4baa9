// Sampling, budgets of leaves, constraints and categories, each against what it promises.
#include "gb_random.h"
#include "gb_route.h"
#include "support.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace {

using namespace support;
using testing::HasSubstr;

Settings operator+(Settings first, const Settings &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

const gb_node *root_of(const Model &model, uint32_t tree) {
    return forest_of(model).nodes + forest_of(model).trees[tree].first;
}

// Calls `visit` with each leaf of a tree and the splits on the way to it.
using Path = std::vector<const gb_node *>;
void each_path(const gb_node *root, const std::function<void(const gb_node &, const Path &)> &visit,
               uint32_t index = 0, Path path = {}) {
    if (root[index].feature == GB_LEAF) return visit(root[index], path);
    path.push_back(root + index);
    each_path(root, visit, root[index].left, path);
    each_path(root, visit, root[index].left + 1, path);
}

std::map<const gb_node *, int> rows_by_leaf(const Model &model, uint32_t tree, Table &table) {
    std::map<const gb_node *, int> counts;
    for (int64_t row = 0; row < table.rows; row++) {
        const gb_node *const root = root_of(model, tree), *node = root;
        while (node->feature != GB_LEAF)
            node = root + node->left +
                   !gb_node_goes_left(node, forest_of(model).sets, table.at(row, node->feature));
        counts[node]++;
    }
    return counts;
}

double rmse(const Model &model, const Table &table) {
    const std::vector<double> fitted = predict(model, table.matrix());
    double squares = 0;
    for (int64_t row = 0; row < table.rows; row++)
        squares += std::pow(fitted[row] - table.labels[row], 2);
    return std::sqrt(squares / static_cast<double>(table.rows));
}

std::multiset<float> gains_of(const Model &model) {
    std::multiset<float> gains;
    for (uint32_t i = 0; i < forest_of(model).node_count; i++)
        if (root_of(model, 0)[i].feature != GB_LEAF) gains.insert(root_of(model, 0)[i].gain);
    return gains;
}

TEST(Leaves, ABudgetKeepsWhatOneSplitAtATimeWould) {
    const Table table = make_table(3000, 6, 0, 1, 0.1);
    const Model whole = train(table, {{"rounds", "1"}, {"max_depth", "0"}});
    const gb_node *const root = root_of(whole, 0);
    for (const bool by_gain : {true, false})
        for (const size_t leaves : {1, 2, 7, 31, 200}) {
            std::vector<const gb_node *> open = {root};
            std::multiset<float> expected;
            while (expected.size() + 1 < leaves) {
                const auto next = std::max_element(open.begin(), open.end(), [&](auto a, auto b) {
                    return by_gain ? a->gain < b->gain : (a->gain > 0) < (b->gain > 0);
                });
                const gb_node *const node = *next;
                open.erase(next);
                open.insert(open.end(), {root + node->left, root + node->left + 1});
                expected.insert(node->gain);
            }
            const Model model =
                train(table, {{"rounds", "1"},
                              {"max_depth", "0"},
                              {"max_leaves", std::to_string(leaves)},
                              {"grow_policy", by_gain ? "lossguide" : "depthwise"}});
            EXPECT_EQ(gains_of(model), expected) << leaves << (by_gain ? " by gain" : "");
        }
}

TEST(Leaves, PrunedGuessesLeaveTheRowsWithTheRightSums) {
    const Table table = make_table(4000, 5, 0, 2);
    const Settings settings = {{"num_leaves", "40"}, {"eta", "1"}, {"lambda", "0"}};
    const Model model = train(table, settings + Settings{{"rounds", "2"}});
    gb_run_options first = on(nullptr);
    first.end_round = 1;
    Table rest = table;
    const std::vector<double> fitted = predict(model, table.matrix(), first);
    for (int64_t row = 0; row < table.rows; row++)
        rest.labels[row] -= fitted[row];
    EXPECT_NEAR(rmse(model, table), rmse(train(rest, settings + Settings{{"rounds", "1"}}), rest),
                1e-4);
    EXPECT_GT(forest_of(model).trees[0].depth, 6);
    EXPECT_EQ(forest_of(train(table, settings + Settings{{"max_depth", "3"}})).trees[0].depth, 3);
}

TEST(Leaves, HoldAtLeastMinDataInLeafRows) {
    for (const int classes : {0, 2})
        for (const int least : {2, 20, 333, 5000}) {
            Table table = make_table(least > 1000 ? 40000 : 3000, 4, classes, 3, 0.1);
            for (int64_t row = 0; classes && row < table.rows; row++)
                table.weights.push_back(std::exp(6 * gb_random_unit(1, row)));
            const Model model = train(table, {{"rounds", "12"},
                                              {"eta", "0.5"},
                                              {"max_depth", "0"},
                                              {"min_child_weight", "0"},
                                              {"min_data_in_leaf", std::to_string(least)}});
            int fewest = INT_MAX;
            for (uint32_t tree = 0; tree < 12; tree++)
                for (const auto &[leaf, rows] : rows_by_leaf(model, tree, table))
                    fewest = std::min(fewest, rows);
            EXPECT_GE(fewest, least);
            EXPECT_LE(fewest, least < 1000 ? least + least / 10 : 4 * least) << classes;
        }
}

TEST(Sampling, TakesItsShareOfTheRowsAnewForEachTree) {
    const Table table = make_table(20000, 3, 0, 4);
    const Settings settings = {{"rounds", "2"}, {"subsample", "0.3"}};
    const Model uniform = train(table, settings);
    EXPECT_NEAR(root_of(uniform, 0)->cover, 6000, 250);
    EXPECT_NE(root_of(uniform, 0)->cover, root_of(uniform, 1)->cover);
    EXPECT_NE(bytes_of(uniform), bytes_of(train(table, settings + Settings{{"seed", "1"}})));

    const Settings by_gradient = {{"subsample", "0.1"}, {"sampling_method", "gradient_based"}};
    EXPECT_NEAR(root_of(train(table, by_gradient + Settings{{"rounds", "1"}}), 0)->cover, 20000,
                1500);
    EXPECT_LT(rmse(train(table, by_gradient + Settings{{"rounds", "60"}}), table), 0.31);
}

TEST(Sampling, GivesEachTreeLevelAndNodeItsShareOfTheFeatures) {
    const Table table = make_table(2000, 10, 0, 5);
    const auto grown = [&](const char *name) {
        return train(table, {{"rounds", "60"}, {"max_depth", "7"}, {name, "0.3"}});
    };
    const Model by_tree = grown("colsample_bytree"), by_level = grown("colsample_bylevel");
    const Model by_node = grown("colsample_bynode");
    std::set<int32_t> ever, at_roots;
    size_t most_in_a_level = 0;
    for (uint32_t tree = 0; tree < 60; tree++) {
        std::set<int32_t> in_tree;
        std::map<size_t, std::set<int32_t>> in_level;
        each_path(root_of(by_tree, tree), [&](const gb_node &, const Path &path) {
            for (const gb_node *node : path)
                in_tree.insert(node->feature);
        });
        each_path(root_of(by_level, tree), [&](const gb_node &, const Path &path) {
            for (size_t depth = 0; depth < path.size(); depth++)
                in_level[depth].insert(path[depth]->feature);
        });
        EXPECT_EQ(in_tree.size(), 3);
        ever.insert(in_tree.begin(), in_tree.end());
        for (const auto &[depth, features] : in_level)
            most_in_a_level = std::max(most_in_a_level, features.size());
        at_roots.insert(root_of(by_node, tree)->feature);
    }
    EXPECT_EQ(ever.size(), 10);
    EXPECT_EQ(most_in_a_level, 3);
    EXPECT_GE(at_roots.size(), 6);
}

TEST(Sampling, ParallelTreesAreAveraged) {
    const Table table = make_table(500, 3, 3, 6);
    const Settings settings = {{"rounds", "3"}, {"num_class", "3"}};
    const Model forest = train(table, settings + Settings{{"num_parallel_tree", "4"}});
    EXPECT_EQ(forest_of(forest).tree_count, 36);
    EXPECT_THAT(predict(forest, table.matrix()),
                testing::Pointwise(testing::DoubleNear(1e-5),
                                   predict(train(table, settings), table.matrix())));
}

TEST(Constraints, AMonotoneFeatureNeverMovesAScoreTheWrongWay) {
    const Table table = make_table(1000, 4, 0, 7, 0.15);
    const Settings settings = {{"rounds", "30"}, {"alpha", "0.3"}, {"max_delta_step", "0.4"}};
    const auto wrong_moves = [&](const Model &model, int64_t column, double direction) {
        Table swept = table;
        std::vector<double> before;
        int wrong = 0;
        for (int step = -42; step <= 42; step++) {
            for (int64_t row = 0; row < table.rows; row++)
                swept.at(row, column) = step / 20.0;
            const std::vector<double> after = predict(model, swept.matrix());
            for (size_t row = 0; row < before.size(); row++)
                wrong += direction * (after[row] - before[row]) < 0;
            before = after;
        }
        return wrong;
    };
    EXPECT_GT(wrong_moves(train(table, settings), 0, 1), 0);
    for (const std::string &backend : training_backends()) {
        const Model model =
            train(table, settings + Settings{{"backend", backend},
                                             {"monotone_constraints", "(1, -1, 0, 0)"}});
        EXPECT_EQ(wrong_moves(model, 0, 1), 0);
        EXPECT_EQ(wrong_moves(model, 1, -1), 0);
        EXPECT_GT(wrong_moves(model, 1, 1), 0);
    }
}

const char *const four_names[] = {"age", "net debt", "zone", "3"};

Model train_named(const Settings &settings) {
    gb_names names = {sizeof names, four_names};
    return train(make_dataset(make_table(800, 4, 0, 8), {}, &names),
                 settings + Settings{{"rounds", "40"}, {"eta", "0.3"}});
}

TEST(Constraints, APathKeepsToOneGroup) {
    const Model model = train_named({{"interaction_constraints", "[[0, 1], ['net debt', zone]]"}});
    std::set<std::set<int32_t>> seen;
    for (uint32_t tree = 0; tree < forest_of(model).tree_count; tree++)
        each_path(root_of(model, tree), [&](const gb_node &, const Path &path) {
            std::set<int32_t> features;
            for (const gb_node *node : path)
                features.insert(node->feature);
            if (features.size() > 1 || features.count(3)) seen.insert(features);
        });
    EXPECT_EQ(seen, (std::set<std::set<int32_t>>{{0, 1}, {1, 2}, {3}}));
}

TEST(Constraints, AreReadInEachSpellingOrRefusedByName) {
    const auto monotone = [](const char *text) {
        return train_named({{"monotone_constraints", text}});
    };
    EXPECT_EQ(bytes_of(monotone("1,-1,0,0")), bytes_of(monotone("{'net debt': -1, \"age\": +1}")));
    EXPECT_EQ(bytes_of(monotone("1,-1,0,0")), bytes_of(monotone("age:1, net debt :-1")));
    EXPECT_EQ(bytes_of(monotone("()")), bytes_of(train_named({})));
    const auto refusal = [](const char *name, const char *text) {
        return failure_of([&] { train_named({{name, text}}); });
    };
    EXPECT_THAT(refusal("monotone_constraints", "1,0"), HasSubstr("2 directions for 4 features"));
    EXPECT_THAT(refusal("monotone_constraints", "1,2,0,0"), HasSubstr("not '2'"));
    EXPECT_THAT(refusal("monotone_constraints", "age:"), HasSubstr("1, 0 or -1"));
    EXPECT_THAT(refusal("monotone_constraints", "agee:1"), HasSubstr("'agee' is neither"));
    EXPECT_THAT(refusal("interaction_constraints", "[[0, 4]]"), HasSubstr("index below 4"));
    EXPECT_THAT(refusal("interaction_constraints", "[[0, 1], 2]"), HasSubstr("takes groups"));
}

// Column 0 has `levels` categories, each with a random effect of up to `effect` on the label.
struct Categorised {
    Table table;
    gb_levels levels[2];

    Categorised(int64_t rows, uint32_t count, double effect, uint64_t seed)
        : table(make_table(rows, 2, 0, seed)), levels{{count, nullptr}, {0, nullptr}} {
        for (int64_t row = 0; row < rows; row++) {
            const uint64_t level = gb_random(seed + 100, row) % count;
            table.at(row, 0) = static_cast<double>(level);
            table.labels[row] = table.at(row, 1) + gb_random_unit(seed + 200, row) +
                                effect * gb_random_unit(0, level);
        }
    }

    Model fit(const Settings &settings) const {
        gb_names names = {sizeof names};
        names.levels = levels;
        return train(make_dataset(table, settings, &names), settings);
    }
};

TEST(Categories, OneSplitGroupsThemBetterThanAnyThreshold) {
    for (const uint32_t count : {4, 40, 400}) {
        const Categorised data(20000, count, 30, 1);
        const Settings settings = {{"rounds", "3"}, {"eta", "1"}, {"max_depth", "2"}};
        const Model model = data.fit(settings + Settings{{"max_cat_threshold", "200"}});
        EXPECT_TRUE(root_of(model, 0)->flags & GB_NODE_CATEGORICAL);
        EXPECT_LT(rmse(model, data.table),
                  count > 4 ? rmse(train(data.table, settings), data.table) / 3 : 1);
    }
}

TEST(Categories, ThoseThatMeanNothingAreNotLearned) {
    for (const uint32_t count : {300, 3000, 100000}) {
        const Categorised data(60000, count, 0, 1), unseen(20000, count, 0, 2);
        const double noise = std::sqrt(1.0 / 12);
        const Settings settings = {{"rounds", "25"}, {"eta", "0.3"}, {"max_depth", "4"}};
        EXPECT_LT(rmse(data.fit(settings), unseen.table), 1.005 * noise) << count;
        if (count != 3000) continue;
        EXPECT_GT(rmse(data.fit(settings + Settings{{"cat_penalty", "0"}}), unseen.table),
                  1.01 * noise);
    }
}

TEST(Categories, ValuesThatAreNoneOfThemAreRefused) {
    for (const double bad : {-1.0, 0.5, 5.0}) {
        Categorised data(50, 5, 1, 1);
        data.table.at(7, 0) = bad;
        EXPECT_THAT(failure_of([&] { data.fit({}); }), HasSubstr("row 8 of column 1"));
    }
    EXPECT_THAT(failure_of([] {
                    Categorised(50, 5, 1, 1).fit({{"monotone_constraints", "1,0"}});
                }),
                HasSubstr("is categorical"));
}

TEST(Bins, MayOutnumberSixteenBits) {
    Table table{70000, 1};
    for (int64_t row = 0; row < table.rows; row++) {
        table.values.push_back(static_cast<double>(row));
        table.labels.push_back(row > 69990 ? 100 + static_cast<double>(row % 2) : 0);
    }
    for (const std::string &backend : training_backends()) {
        const Model model = train(
            table,
            {{"backend", backend}, {"max_bin", "100000"}, {"rounds", "1"}, {"max_depth", "1"}});
        EXPECT_EQ(root_of(model, 0)->threshold, 69990.5);
    }
}

} // namespace
