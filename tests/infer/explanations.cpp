// Leaf indices and the other ways to explain, on every backend, against their definitions.
#include "judging.h"

#include <future>
#include <numeric>

using namespace forests;
using namespace support;
using testing::HasSubstr;

namespace {

// ---- The API ------------------------------------------------------------------------------------

using Background = std::shared_ptr<gb_background>;

Background prepare(const Model &model, const gb_matrix &rows, const gb_run_options &options,
                   gb_quantity quantity = GB_QUANTITY_MARGIN) {
    gb_background *made = nullptr;
    gb_error error;
    require(gb_background_create(model.get(), &rows, quantity, &options, &made, &error), error);
    return {made, gb_background_destroy};
}

gb_run_options against(const Background &background, gb_run_options options,
                       const double *labels = nullptr) {
    options.background = background.get();
    options.labels = labels;
    return options;
}

std::vector<float> interactions(const Model &model, const gb_matrix &matrix,
                                const gb_run_options &options) {
    std::vector<float> values(
        matrix.rows * matrix.columns * matrix.columns * forest_of(model).outputs, NAN);
    gb_error error;
    require(gb_explain_interactions(model.get(), &matrix, &options, values.data(), &error), error);
    return values;
}

std::vector<double> base_losses(const Background &background, const std::vector<double> &labels) {
    std::vector<double> losses(labels.size());
    gb_error error;
    require(gb_base_losses(background.get(), labels.data(), static_cast<int64_t>(labels.size()),
                           losses.data(), &error),
            error);
    return losses;
}

std::vector<gb_reason> reasons(const Model &model, const gb_matrix &matrix,
                               gb_reason_options choice,
                               const gb_run_options &options = on("cpu")) {
    std::vector<gb_reason> found(matrix.rows * forest_of(model).outputs * choice.count + 1);
    choice.size = sizeof choice;
    gb_error error;
    require(gb_explain_reasons(model.get(), &matrix, &options, &choice, found.data(), &error),
            error);
    found.pop_back();
    return found;
}

Model with_link(const Model &model, gb_link link) {
    gb_model_info info = *gb_model_describe(model.get());
    gb_forest forest = *info.forest;
    forest.link = link;
    info.forest = &forest;
    return model_from_info(info);
}

// ---- The definitions ----------------------------------------------------------------------------

// What each set of features is worth, by its bits.
using Game = std::vector<double>;

// The Shapley interaction index of one or two features, which for one is its value.
double index_of(const Game &game, size_t group) {
    const auto count = [](size_t set) { return static_cast<double>(std::bitset<64>(set).count()); };
    const double others = count(game.size() - 1) - count(group);
    double sum = 0;
    for (size_t set = 0; set < game.size(); set++) {
        const double outside = count(set & ~group);
        const double weight =
            tgamma(outside + 1) * tgamma(others - outside + 1) / tgamma(others + 2);
        sum += (fmod(count(group & ~set), 2) == 1 ? -weight : weight) * game[set];
    }
    return sum;
}

// A random forest, rows, and a range of its rounds.
struct Case {
    explicit Case(uint32_t seed, gb_run_options how, uint32_t most_outputs = 3)
        : features(1 + seed % 7), outputs(1 + seed % most_outputs), chance(seed, features),
          options(how) {
        const uint32_t rounds = 1 + seed % 4;
        std::vector<Tree> trees(size_t{rounds} * outputs);
        for (Tree &tree : trees) {
            tree = chance.tree(chance.below(30));
            for (gb_node &node : tree)
                if (node.feature == GB_LEAF) node.set = chance.below(1000);
        }
        model = assemble(trees, features, outputs, seed % 5 ? NAN : 2);
        table = chance.table(seed % 8 ? 1 + chance.below(6) : 130);
        options.first_round = chance.below(rounds);
        options.end_round = options.first_round + 1 + chance.below(rounds - options.first_round);
    }

    // Adds up `worth(root, set)` over an output's trees.
    template <typename Worth> Game game(uint32_t output, Worth worth) const {
        const gb_forest &forest = forest_of(model);
        Game sums(size_t{1} << features);
        for (uint32_t round = options.first_round; round < options.end_round; round++)
            for (size_t set = 0; set < sums.size(); set++)
                sums[set] +=
                    worth(forest.nodes + forest.trees[round * outputs + output].first, set);
        return sums;
    }

    Game path_game(int64_t row, uint32_t output) const {
        return game(output, [&](const gb_node *root, size_t set) {
            return expectation(forest_of(model), root, root, table.matrix(), row, set);
        });
    }

    Game pair_game(int64_t row, const Table &sample, int64_t other, uint32_t output) const {
        Table mixed = filled(1, features, 0);
        return game(output, [&](const gb_node *root, size_t set) {
            for (size_t i = 0; i < features; i++)
                mixed.values[i] = set >> i & 1 ? table.values[row * features + i]
                                               : sample.values[other * features + i];
            return expectation(forest_of(model), root, root, mixed.matrix(), 0, UINT64_MAX);
        });
    }

    // Each pair's values are scaled by the chord of `quantity(margin, row)`.
    template <typename Quantity>
    std::vector<double> interventions(const Table &sample, Quantity quantity) const {
        std::vector<double> values(table.values.size() * outputs);
        for (int64_t cell = 0; cell < table.rows * outputs; cell++) {
            const int64_t row = cell / outputs;
            const auto output = static_cast<uint32_t>(cell % outputs);
            Game mean(size_t{1} << features);
            for (int64_t other = 0; other < sample.rows; other++) {
                const Game pair = pair_game(row, sample, other, output);
                const double high = std::max(pair.front(), pair.back()) + 1e-6;
                const double low = std::min(pair.front(), pair.back()) - 1e-6;
                const double slope = (quantity(high, row) - quantity(low, row)) / (high - low);
                for (size_t set = 0; set < mean.size(); set++)
                    mean[set] += slope * pair[set] / static_cast<double>(sample.rows);
            }
            for (size_t i = 0; i < features; i++)
                values[(row * features + i) * outputs + output] = index_of(mean, size_t{1} << i);
        }
        return values;
    }

    uint32_t features, outputs;
    Chance chance;
    gb_run_options options;
    Model model;
    Table table;
};

// Sums values[row][feature][output] over the features.
std::vector<double> totals(const std::vector<float> &values, size_t features, size_t outputs) {
    std::vector<double> sums(values.size() / features);
    for (size_t i = 0; i < values.size(); i++)
        sums[i / (features * outputs) * outputs + i % outputs] += values[i];
    return sums;
}

void expect_to_add_up(const Model &model, const Table &table, const gb_run_options &options) {
    const size_t outputs = forest_of(model).outputs;
    const auto sums = totals(explain(model, table.matrix(), options), table.columns, outputs);
    const auto bases = base_values(model, options), whole = predict(model, table.matrix(), options);
    for (size_t i = 0; i < sums.size(); i++)
        ASSERT_NEAR(bases[i % outputs] + sums[i], whole[i], 1e-5) << "at " << i;
}

class Explanations : public testing::TestWithParam<std::string> {
protected:
    static gb_run_options options(int32_t threads = 1) {
        return on(GetParam().c_str(), threads);
    }
};

// ---- Paths --------------------------------------------------------------------------------------

TEST_P(Explanations, LeavesAreThoseThatTheRuleReaches) {
    for (uint32_t seed = 0; seed < 16; seed++) {
        const Case drawn(seed, options());
        const gb_forest &forest = forest_of(drawn.model);
        const gb_matrix matrix = drawn.table.matrix();
        std::vector<uint32_t> expected;
        for (int64_t row = 0; row < matrix.rows; row++)
            for (uint32_t tree = drawn.options.first_round * drawn.outputs;
                 tree < drawn.options.end_round * drawn.outputs; tree++)
                expected.push_back(
                    gb_leaf_reached(&forest, &forest.trees[tree], &matrix, row, forest.missing)
                        ->set);
        std::vector<uint32_t> leaves(expected.size(), UINT32_MAX);
        gb_error error;
        require(
            gb_predict_leaves(drawn.model.get(), &matrix, &drawn.options, leaves.data(), &error),
            error);
        EXPECT_EQ(leaves, expected) << "seed " << seed;
    }
}

TEST_P(Explanations, ApproximateValuesFollowThePath) {
    Tree tree = stump(0, leaf(0, 4), leaf(0, 4));
    split(tree, 2, 1, 0.5, leaf(2, 3), leaf(10, 1));
    gb_run_options how = options();
    how.approximate = true;
    const Table table = {3, 2, {0, 1, 1, 0, 1, 1}};
    EXPECT_THAT(explain(assemble({tree}, 2), table.matrix(), how),
                testing::ElementsAre(-2, 0, 2, -2, 2, 6));
    for (uint32_t seed = 0; seed < 16; seed++) {
        const Case drawn(seed, how);
        expect_to_add_up(drawn.model, drawn.table, drawn.options);
    }
}

// ---- Interactions -------------------------------------------------------------------------------

TEST_P(Explanations, InteractionsEqualSubsetEnumeration) {
    for (uint32_t seed = 0; seed < 30; seed++) {
        SCOPED_TRACE(seed);
        const Case drawn(seed, options());
        const size_t features = drawn.features, outputs = drawn.outputs;
        std::vector<double> exact(drawn.table.values.size() * features * outputs);
        for (size_t cell = 0; cell < drawn.table.rows * outputs; cell++) {
            const size_t row = cell / outputs, output = cell % outputs;
            const Game game = drawn.path_game(static_cast<int64_t>(row), output);
            for (size_t i = 0; i < features; i++) {
                double *const line = &exact[(row * features + i) * features * outputs + output];
                line[i * outputs] = index_of(game, 1U << i);
                for (size_t j = 0; j < features; j++) {
                    if (j == i) continue;
                    line[j * outputs] = index_of(game, 1U << i | 1U << j) / 2;
                    line[i * outputs] -= line[j * outputs];
                }
            }
        }
        expect_close(interactions(drawn.model, drawn.table.matrix(), drawn.options), exact, 0.1);
    }
}

TEST_P(Explanations, CategoricalSplitsAddUp) {
    Chance chance(9, 4);
    std::vector<Tree> trees(6);
    for (Tree &tree : trees) {
        tree = chance.tree(20);
        for (gb_node &node : tree)
            node.flags |= GB_NODE_CATEGORICAL;
    }
    const Model model = assemble(trees, 4, 2);
    const Table table = chance.table(50);
    expect_to_add_up(model, table, options());
    expect_close(explain(model, table.matrix(), options()),
                 totals(interactions(model, table.matrix(), options()), 4, 2));
}

// The pair's index is the integral of (1/2)^2 ((1 + t) / 2)^(depth - 2).
TEST_P(Explanations, AChainsFeaturesInteractEqually) {
    for (const int32_t depth : {9, 33, 64}) {
        const double pair = (1 - ldexp(1, 1 - depth)) / (depth - 1) / 4;
        std::vector<double> exact(static_cast<size_t>(depth) * depth, pair);
        for (size_t i = 0; i < exact.size(); i += depth + 1)
            exact[i] = (1 - ldexp(1, -depth)) / depth - (depth - 1) * pair;
        expect_close(interactions(assemble({chain(depth, depth)}, depth),
                                  filled(1, depth, 1).matrix(), options()),
                     exact);
    }
}

// ---- Backgrounds --------------------------------------------------------------------------------

TEST_P(Explanations, InterventionsEqualSubsetEnumeration) {
    for (uint32_t seed = 0; seed < 30; seed++) {
        SCOPED_TRACE(seed);
        Case drawn(seed, options());
        const Table sample = drawn.chance.table(1 << seed % 5); // The smaller, the fewer tables.
        const Background background = prepare(drawn.model, sample.matrix(), drawn.options);
        const gb_run_options how = against(background, drawn.options);
        expect_close(explain(drawn.model, drawn.table.matrix(), how),
                     drawn.interventions(sample, [](double margin, int64_t) { return margin; }),
                     0.1);
        expect_to_add_up(drawn.model, drawn.table, how);
    }
}

TEST_P(Explanations, ProbabilitiesEqualSubsetEnumeration) {
    for (uint32_t seed = 0; seed < 14; seed++) {
        SCOPED_TRACE(seed);
        Case drawn(seed, options());
        const Model model = with_link(drawn.model, GB_LINK_LOGISTIC);
        const Table sample = drawn.chance.table(4);
        const Background background =
            prepare(model, sample.matrix(), drawn.options, GB_QUANTITY_PROBABILITY);
        const gb_run_options how = against(background, drawn.options);
        const auto probability = [](double margin, int64_t) { return 1 / (1 + exp(-margin)); };
        expect_close(explain(model, drawn.table.matrix(), how),
                     drawn.interventions(sample, probability), 0.01);
        expect_to_add_up(model, drawn.table, how);
    }
}

TEST_P(Explanations, LossesEqualSubsetEnumeration) {
    for (uint32_t seed = 0; seed < 14; seed++) {
        SCOPED_TRACE(seed);
        Case drawn(seed, options(), 1);
        const bool logistic = seed % 3;
        const Model model = with_link(drawn.model, logistic ? GB_LINK_LOGISTIC : GB_LINK_IDENTITY);
        std::vector<double> labels(drawn.table.rows);
        for (double &label : labels)
            label = drawn.chance.below(3) / 2.0;
        const auto loss = [&](double margin, int64_t row) {
            return logistic ? log1p(exp(margin)) - labels[row] * margin
                            : pow(margin - labels[row], 2);
        };
        const Table sample = drawn.chance.table(4);
        const Background background =
            prepare(model, sample.matrix(), drawn.options, GB_QUANTITY_LOG_LOSS);
        const auto values =
            explain(model, drawn.table.matrix(), against(background, drawn.options, labels.data()));
        expect_close(values, drawn.interventions(sample, loss), 0.01);

        const auto sums = totals(values, drawn.features, 1),
                   bases = base_losses(background, labels);
        for (int64_t row = 0; row < drawn.table.rows; row++)
            ASSERT_NEAR(bases[row] + sums[row], loss(drawn.path_game(row, 0).back(), row), 1e-5);
    }
}

TEST_P(Explanations, SoftmaxAddsUp) {
    Case drawn(11, options());
    ASSERT_EQ(drawn.outputs, 3);
    const Model model = with_link(drawn.model, GB_LINK_SOFTMAX);
    const Table table = drawn.chance.table(9), sample = drawn.chance.table(7);
    expect_to_add_up(
        model, table,
        against(prepare(model, sample.matrix(), options(), GB_QUANTITY_PROBABILITY), options()));

    const std::vector<double> labels = {0, 1, 2, 2, 1, 0, 0, 1, 2};
    const Background background = prepare(model, sample.matrix(), options(), GB_QUANTITY_LOG_LOSS);
    auto values = explain(model, table.matrix(), against(background, options(), labels.data()));
    values.resize(table.values.size());
    const auto sums = totals(values, drawn.features, 1), bases = base_losses(background, labels);
    const auto probabilities = predict(model, table.matrix(), options());
    for (size_t row = 0; row < labels.size(); row++)
        EXPECT_NEAR(bases[row] + sums[row],
                    -log(probabilities[3 * row + static_cast<size_t>(labels[row])]), 1e-5);
}

TEST_P(Explanations, SoftmaxOfTwoClassesIsLogistic) {
    Chance chance(4, 5);
    const Tree first = chance.tree(20), second = chance.tree(20);
    Tree negated = first;
    for (gb_node &node : negated)
        node.value = -node.value;
    const Table table = chance.table(10), sample = chance.table(6);
    const auto values_of = [&](const Model &model) {
        return explain(model, table.matrix(),
                       against(prepare(model, sample.matrix(), options(), GB_QUANTITY_PROBABILITY),
                               options()));
    };
    std::vector<double> expected;
    for (const float value : values_of(with_link(assemble({negated, second}, 5), GB_LINK_LOGISTIC)))
        expected.insert(expected.end(), {-value, value});
    expect_close(values_of(with_link(assemble({first, second}, 5, 2), GB_LINK_SOFTMAX)), expected);
}

TEST_P(Explanations, NoBackgroundRowIsLeftOut) {
    const Model model = assemble({stump(0, leaf(0), leaf(1))}, 1);
    Table sample = filled(1000, 1, 0);
    sample.at(777, 0) = 1;
    const Background background = prepare(model, sample.matrix(), options());
    const gb_run_options how = against(background, options());
    EXPECT_THAT(base_values(model, how), testing::ElementsAre(0.001));
    expect_close(explain(model, Table{2, 1, {0, 1}}.matrix(), how), {-0.001, 0.999});
}

TEST_P(Explanations, ARowAgainstItselfGetsZeros) {
    Chance chance(7, 12);
    const Model model =
        with_link(assemble({chance.tree(80), chance.tree(80)}, 12), GB_LINK_LOGISTIC);
    const Table row = chance.table(1);
    for (const gb_quantity quantity : {GB_QUANTITY_MARGIN, GB_QUANTITY_PROBABILITY}) {
        for (const int64_t copies : {1, 300}) {
            gb_matrix sample = row.matrix();
            sample.rows = copies;
            sample.row_stride = 0;
            const Background background = prepare(model, sample, options(), quantity);
            EXPECT_THAT(explain(model, row.matrix(), against(background, options())),
                        testing::Each(0.0F));
        }
    }
}

// Against zeros, the features share the leaf. A large background gets the largest tables.
TEST_P(Explanations, AChainSharesItsLeafAgainstZeros) {
    for (const auto &[depth, features, rows] :
         {std::tuple(14, 14, 1100), {16, 16, 1100}, {64, 64, 3}, {4096, 3, 2}, {4096, 5, 1}}) {
        const Model model = assemble({chain(depth, features)}, features);
        const Background background = prepare(model, filled(rows, features, 0).matrix(), options());
        expect_close(
            explain(model, filled(2, features, 1).matrix(), against(background, options())),
            std::vector<double>(2 * features, 1.0 / features));
    }
}

TEST_P(Explanations, ASharedOffsetCostsNoPrecision) {
    Case drawn(12, options());
    drawn.model = assemble({drawn.chance.tree(40, 1e5F)}, drawn.features);
    const Table sample = drawn.chance.table(20);
    const Background background = prepare(drawn.model, sample.matrix(), options());
    expect_close(explain(drawn.model, drawn.table.matrix(), against(background, options())),
                 drawn.interventions(sample, [](double margin, int64_t) { return margin - 1e5; }));
}

// ---- Every method -------------------------------------------------------------------------------

TEST_P(Explanations, ForestsWithoutSplitsExplainNothing) {
    for (const Model &model : {assemble({}, 2), assemble({{leaf(3)}, {leaf(4)}}, 2, 2)}) {
        const Table table = filled(3, 2, 1);
        gb_run_options approximate = options();
        approximate.approximate = true;
        const Background background = prepare(model, table.matrix(), options());
        for (const gb_run_options &how : {approximate, against(background, options())})
            EXPECT_THAT(explain(model, table.matrix(), how), testing::Each(0.0F));
        EXPECT_THAT(interactions(model, table.matrix(), options()), testing::Each(0.0F));
    }
}

TEST_P(Explanations, ResultsRepeatWhateverTheThreads) {
    Chance chance(6, 12);
    const std::vector<Tree> trees = {chance.tree(60), chance.tree(60), chance.tree(60)};
    const Table table = chance.table(140), sample = chance.table(3);
    const auto results = [&](const Model &model, const Background &background, gb_run_options how) {
        return std::pair(interactions(model, table.matrix(), how),
                         explain(model, table.matrix(), against(background, how)));
    };
    const Model first = assemble(trees, 12), shared = assemble(trees, 12);
    const auto alone = results(first, prepare(first, sample.matrix(), options()), options());
    const Background background = prepare(shared, sample.matrix(), options(3));
    std::vector<std::future<std::remove_const_t<decltype(alone)>>> callers;
    for (const int32_t threads : {1, 2, 7})
        callers.push_back(
            std::async(std::launch::async, results, shared, background, options(threads)));
    for (auto &caller : callers)
        EXPECT_EQ(caller.get(), alone);
}

// Each row's result takes 160 KB, and the device holds less than all of them.
TEST_P(Explanations, LargeResultsComeInChunks) {
    if (GetParam().find("wave32") == std::string::npos) GTEST_SKIP() << "one emulator is enough";
    const Table values = Chance(8, 1).table(42000);
    gb_matrix matrix = gb_matrix_dense(values.values.data(), GB_FLOAT64, 1000, 200);
    matrix.row_stride = 1;
    Chance chance(8, 200);
    const std::vector<Tree> trees = {chance.tree(5), chance.tree(5)};
    const Model narrow = assemble(trees, 200), wide = assemble(trees, 40000);
    const auto expected = interactions(narrow, matrix, on("reference"));
    const auto close = [](float a, float b) { return fabsf(a - b) < 1e-5F; };

    setenv("GB_EMULATOR_MEMORY", "140000000", 1);
    const std::shared_ptr<void> uncap(nullptr, [](void *) { unsetenv("GB_EMULATOR_MEMORY"); });
    for (int call = 0; call < 2; call++) {
        const auto found = interactions(narrow, matrix, options());
        EXPECT_TRUE(std::equal(found.begin(), found.end(), expected.begin(), close));
    }
    matrix.columns = 40000;
    const std::vector<float> floats(values.values.begin(), values.values.end());
    matrix.values = floats.data();
    matrix.type = GB_FLOAT32;
    const auto found = explain(wide, matrix, options());
    EXPECT_TRUE(std::equal(found.begin(), found.end(),
                           explain(wide, matrix, on("reference")).begin(), close));
}

INSTANTIATE_TEST_SUITE_P(Backends, Explanations, testing::ValuesIn(backends()), short_name);

// ---- The core -----------------------------------------------------------------------------------

TEST(Reasons, AreTheForemostValuesWithStableTies) {
    for (uint32_t seed = 0; seed < 21; seed++) {
        Case drawn(seed, on("cpu"));
        const size_t features = drawn.features, outputs = drawn.outputs;
        std::vector<uint32_t> groups(features);
        for (size_t i = 0; i < features; i++)
            groups[i] = seed % 2 ? drawn.chance.below(features) : i;
        const gb_reason_options choice = {0, 1 + drawn.chance.below(features),
                                          static_cast<gb_reason_order>(drawn.chance.below(3)),
                                          seed % 2 ? groups.data() : nullptr, drawn.features};
        const auto values = explain(drawn.model, drawn.table.matrix(), drawn.options);
        const auto found = reasons(drawn.model, drawn.table.matrix(), choice, drawn.options);
        for (size_t cell = 0; cell < drawn.table.rows * outputs; cell++) {
            std::vector<double> sums(features);
            for (size_t i = 0; i < features; i++)
                sums[groups[i]] +=
                    values[(cell / outputs * features + i) * outputs + cell % outputs];
            const auto rank = [&](uint32_t group) {
                const auto sum = static_cast<float>(sums[group]);
                return std::array{-fabsf(sum), -sum, sum}[choice.order];
            };
            std::vector<uint32_t> order(features);
            std::iota(order.begin(), order.end(), 0);
            std::stable_sort(order.begin(), order.end(),
                             [&](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
            for (size_t place = 0; place < choice.count; place++) {
                const gb_reason reason = found[cell * choice.count + place];
                ASSERT_EQ(reason.index, order[place]) << "seed " << seed;
                ASSERT_EQ(reason.value, static_cast<float>(sums[order[place]]));
            }
        }
    }
}

// Row r has a one in column r alone. There are too many columns for one chunk.
TEST(Reasons, SpanChunksOfASparseMatrixWithTheirLabels) {
    constexpr int32_t rows = 300, columns = 50000;
    std::vector<Tree> trees(rows);
    std::vector<int64_t> starts(rows + 1);
    std::vector<int32_t> indices(rows);
    std::vector<double> labels(rows);
    for (int32_t row = 0; row < rows; row++) {
        trees[row] = stump(row, leaf(0), leaf(1));
        labels[row] = indices[row] = row;
        starts[row + 1] = row + 1;
    }
    const Model model = assemble(trees, columns);
    const std::vector<float> ones(rows, 1);
    gb_matrix matrix = gb_matrix_dense(ones.data(), GB_FLOAT32, rows, columns);
    matrix.row_starts = starts.data();
    matrix.indices = indices.data();
    const Background zeros =
        prepare(model, filled(1, columns, 0).matrix(), on("cpu"), GB_QUANTITY_LOG_LOSS);
    const auto found = reasons(model, matrix, {0, 1}, against(zeros, on("cpu"), labels.data()));
    for (int32_t row = 0; row < rows; row++) {
        ASSERT_EQ(found[row].index, row);
        ASSERT_EQ(found[row].value, 1 - 2 * row);
    }
}

TEST(Arguments, ThatDoNotGoTogetherAreRefused) {
    const Tree tree = stump(0, leaf(0), leaf(1));
    const Model model = with_link(assemble({tree, tree}, 1), GB_LINK_LOGISTIC);
    const Table table = filled(1, 1, 0);
    const gb_matrix matrix = table.matrix();
    const Background loss = prepare(model, matrix, on("cpu"), GB_QUANTITY_LOG_LOSS);
    const double label = 2;
    const uint32_t group = 1;
    const gb_run_options how = against(loss, on("cpu"), &label);
    gb_run_options shorter = how, approximate = how;
    shorter.end_round = 1;
    approximate.approximate = true;

    const std::pair<std::function<void()>, const char *> calls[] = {
        {[&] { explain(model, matrix, how); }, "label of row 1 (counting from 1) is 2"},
        {[&] { explain(model, matrix, against(loss, on("cpu"))); }, "needs each row's label"},
        {[&] { explain(model, matrix, shorter); }, "prepared for rounds 0:2, not 0:1"},
        {[&] { explain(model, matrix, approximate); }, "takes no background"},
        {[&] { explain(assemble({tree}, 1), matrix, how); }, "another model"},
        {[&] { interactions(model, matrix, how); }, "neither a background"},
        {[&] { base_values(model, how); }, "gb_base_losses"},
        {[&] { prepare(model, filled(0, 1, 0).matrix(), on("cpu")); }, "has 0 rows"},
        {[&] { prepare(model, filled(1, 2, 0).matrix(), on("cpu")); }, "has 2 columns"},
        {[&] {
             prepare(with_link(model, GB_LINK_EXP), matrix, on("cpu"), GB_QUANTITY_PROBABILITY);
         },
         "no probability"},
        {[&] {
             reasons(model, matrix, {0, 2});
         },
         "2 reasons were asked for"},
        {[&] {
             reasons(model, matrix, {0, 1, GB_REASONS_LARGEST, &group, 1});
         },
         "is in group 1"},
    };
    for (const auto &[call, message] : calls)
        EXPECT_THAT(failure_of(call), HasSubstr(message));
}

} // namespace
