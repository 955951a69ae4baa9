// Prediction and SHAP on every backend, against their definitions.
#include "judging.h"

#include <atomic>
#include <future>

using namespace forests;
using namespace support;

#ifndef SANITIZED
#define COUNTS_ALLOCATIONS

static std::atomic<int64_t> allocations;

extern "C" void *__libc_calloc(size_t count, size_t size);

// All of the library's memory comes from here.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) void *calloc(size_t count, size_t size) noexcept {
    allocations++;
    return __libc_calloc(count, size);
}
#endif

namespace {

// Backends have one kernel for a few rows and another for many.
constexpr int64_t few_and_many[] = {1, 40};

class Inference : public testing::TestWithParam<std::string> {
protected:
    static gb_run_options options(int32_t threads = 1) {
        return on(GetParam().c_str(), threads);
    }

    static void expect_exact_values(const Model &model, const Table &table) {
        const gb_forest &forest = forest_of(model);
        expect_close(explain(model, table.matrix(), options()),
                     values_by_subsets(forest, table.matrix(), 0, forest.tree_count));
    }

    static void expect_margins_by_rule(const Model &model, const Table &table) {
        const std::vector<float> narrow(table.values.begin(), table.values.end());
        for (gb_matrix matrix : {table.matrix(), gb_matrix_dense(narrow.data(), GB_FLOAT32,
                                                                 table.rows, table.columns)}) {
            for (const int64_t rows : {int64_t{1}, table.rows}) {
                matrix.rows = rows;
                EXPECT_EQ(predict(model, matrix, options(3)),
                          margins_by_rule(forest_of(model), matrix))
                    << rows << " rows of type " << matrix.type;
            }
        }
    }
};

TEST_P(Inference, ValuesEqualSubsetEnumeration) {
    for (uint32_t seed = 0; seed < 40; seed++) {
        SCOPED_TRACE(seed);
        const uint32_t features = 1 + seed % 7, outputs = 1 + seed % 3, rounds = 1 + seed % 4;
        Chance chance(seed, features);
        std::vector<Tree> trees(size_t{rounds} * outputs);
        for (Tree &tree : trees)
            tree = chance.tree(chance.below(30));
        const Model model = assemble(trees, features, outputs, seed % 5 ? NAN : 2);
        const Table table = chance.table(seed % 2 ? 2 : 1 + chance.below(150));

        gb_run_options range = options();
        range.first_round = chance.below(rounds);
        range.end_round = range.first_round + 1 + chance.below(rounds - range.first_round);
        expect_close(explain(model, table.matrix(), range),
                     values_by_subsets(forest_of(model), table.matrix(),
                                       range.first_round * outputs, range.end_round * outputs),
                     0.1);
    }
}

TEST_P(Inference, AChainSharesItsLeafEqually) {
    for (const int32_t depth : {31, 32, 33, 64, 300}) {
        const Model model = assemble({chain(depth, depth)}, depth);
        for (const int64_t rows : few_and_many) {
            SCOPED_TRACE(testing::Message() << "depth " << depth << ", " << rows << " rows");
            expect_close(explain(model, filled(rows, depth, 1).matrix(), options()),
                         std::vector<double>(rows * depth, (1 - ldexp(1, -depth)) / depth));
        }
    }
}

TEST_P(Inference, TheDeepestTreeWorks) {
    const Model model = assemble({chain(4096, 3)}, 3);
    for (const int64_t rows : few_and_many) {
        const Table table = filled(rows, 3, 1);
        expect_margins_by_rule(model, table);
        expect_close(explain(model, table.matrix(), options()),
                     std::vector<double>(rows * 3, 1.0 / 3));
    }
}

TEST_P(Inference, AMissingValueIsKnown) {
    const Model model = assemble({stump(0, leaf(0), leaf(1))}, 1);
    EXPECT_THAT(base_values(model), testing::ElementsAre(0.5));
    for (const int64_t rows : few_and_many)
        EXPECT_THAT(explain(model, filled(rows, 1, NAN).matrix(), options()), testing::Each(0.5F));
}

TEST_P(Inference, NodesWithoutCoverGiveExactValues) {
    Tree tree = stump(0, leaf(0, 0), leaf(3, 5));
    split(tree, 1, 1, 0.5, leaf(1, 0), leaf(2, 0));
    split(tree, 3, 0, -0.5, leaf(-4, 0), leaf(7, 0));
    Chance chance(1, 2);
    expect_exact_values(assemble({tree}, 2), chance.table(100));
    expect_exact_values(assemble({tree}, 2), filled(1, 2, 0));
}

TEST_P(Inference, LongEnsemblesDoNotDrift) {
    const Model model =
        assemble(std::vector<Tree>(10000, stump(0, leaf(0.1F, 3), leaf(0.3F, 7))), 1);
    for (const int64_t rows : few_and_many)
        expect_exact_values(model, filled(rows, 1, 0));
}

TEST_P(Inference, ASharedOffsetCostsNoPrecision) {
    Chance chance(2, 5);
    const Model model = assemble({chance.tree(40, 1e4F), chance.tree(40, -1e5F)}, 5);
    for (const int64_t rows : few_and_many)
        expect_exact_values(model, chance.table(rows));
}

TEST_P(Inference, ARareLargeLeafCostsNoPrecision) {
    const Model model = assemble(
        {stump(0, leaf(1, 1e9), leaf(1e8F, 1)), stump(1, leaf(-1e8F, 1), leaf(2, 1e9))}, 2);
    for (const int64_t rows : few_and_many) {
        Table table = filled(rows, 2, 0);
        for (int64_t row = 0; row < rows; row++)
            table.at(row, 1) = 1;
        expect_exact_values(model, table);
    }
}

TEST_P(Inference, ForestsWithoutSplitsExplainNothing) {
    for (const Model &model : {assemble({}, 2), assemble({{leaf(3)}, {leaf(4)}}, 2, 2)}) {
        const Table table = filled(300, 2, 1);
        expect_margins_by_rule(model, table);
        EXPECT_THAT(explain(model, table.matrix(), options()), testing::Each(0.0F));
    }
}

TEST_P(Inference, MarginsFollowTheRuleOnTreesOfAnySize) {
    for (const uint32_t splits : {3, 30, 127, 255, 700}) {
        SCOPED_TRACE(splits);
        Chance chance(splits, 6);
        std::vector<Tree> trees(24);
        for (Tree &tree : trees)
            tree = chance.tree(splits);
        expect_margins_by_rule(assemble(trees, 6, 2, splits % 2 ? NAN : 0), chance.table(600));
    }
}

TEST_P(Inference, MarginsFollowTheRuleAmongCloseThresholds) {
    Chance chance(3, 2);
    std::vector<Tree> trees(20);
    for (Tree &tree : trees)
        tree = chance.full_tree(7);
    expect_margins_by_rule(assemble(trees, 2), chance.table(600, true));
}

TEST_P(Inference, MarginsFollowTheRuleWhereHopsOverflow) {
    Chance tall(4, 3), wide(5, 20000);
    expect_margins_by_rule(assemble({tall.full_tree(17)}, 3), tall.table(600, true));
    expect_margins_by_rule(assemble({wide.full_tree(9)}, 20000), wide.table(20, true));
}

TEST_P(Inference, ResultsRepeatWhateverTheThreads) {
    Chance chance(6, 40);
    std::vector<Tree> trees(12);
    for (Tree &tree : trees)
        tree = chance.tree(60);
    const Model model = assemble(trees, 40);
    const Table table = chance.table(200);
    const auto results = [&](gb_run_options how) {
        return std::pair(predict(model, table.matrix(), how), explain(model, table.matrix(), how));
    };
    const auto alone = results(options());
    std::vector<std::future<std::remove_const_t<decltype(alone)>>> callers;
    for (const int32_t threads : {1, 2, 3, 7})
        callers.push_back(std::async(std::launch::async, results, options(threads)));
    for (auto &caller : callers)
        EXPECT_EQ(caller.get(), alone);
}

INSTANTIATE_TEST_SUITE_P(Backends, Inference, testing::ValuesIn(backends()), short_name);

TEST(OneRow, AllocatesNothingAndEqualsTheBatch) {
#ifdef COUNTS_ALLOCATIONS
    const Table table = make_table(600, 8, 3, 1, 0.1);
    const Model model = train(table, {{"objective", "multi:softprob"}, {"rounds", "20"}});
    const gb_run_options options = on("cpu");
    const int64_t before_batch = allocations;
    const std::vector<double> batch = predict(model, table.matrix(), options);
    ASSERT_GT(allocations, before_batch) << "allocations are not being counted";

    std::vector<double> singly(batch.size());
    const int64_t before_rows = allocations;
    for (int64_t row = 0; row < table.rows; row++) {
        const gb_matrix one = gb_matrix_dense(&table.values[row * 8], GB_FLOAT64, 1, 8);
        gb_error error;
        require(gb_predict(model.get(), &one, &options, &singly[row * 3], &error), error);
    }
    EXPECT_EQ(allocations, before_rows);
    EXPECT_EQ(singly, batch);
#else
    GTEST_SKIP() << "the sanitizer has its own calloc";
#endif
}

} // namespace
