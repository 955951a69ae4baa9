#include "gb_float_mode.h"
#include "support.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace {

using namespace support;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

Table with_labels(const std::vector<double> &cycle, int64_t rows = 60) {
    Table table = make_table(rows, 2, 0, 1);
    for (int64_t row = 0; row < rows; row++)
        table.at(row, 0) = table.labels[row] = cycle[row % cycle.size()];
    return table;
}

std::string objective_of(const Model &model) {
    return gb_model_describe(model.get())->objective;
}

std::vector<double> classes_of(const Model &model) {
    const gb_model_info &info = *gb_model_describe(model.get());
    return {info.class_labels, info.class_labels + info.class_count};
}

TEST(Objective, FollowsTheLabelsUnlessGiven) {
    EXPECT_EQ(objective_of(train(with_labels({0, 1}))), "binary:logistic");
    EXPECT_EQ(objective_of(train(with_labels({0, 1, 2}))), "reg:squarederror");
    EXPECT_EQ(objective_of(train(with_labels({5}))), "reg:squarederror");
    EXPECT_EQ(objective_of(train(with_labels({0, 1, 2}), {{"num_class", "4"}})), "multi:softprob");
    EXPECT_EQ(objective_of(train(with_labels({0, 1}), {{"objective", "l2"}})), "reg:squarederror");
}

TEST(Objective, ClassesKeepTheirOwnLabels) {
    const Table two = with_labels({1, -1}), three = with_labels({9, 3, 5});
    const Model binary = train(two), multiple = train(three, {{"objective", "multi:softprob"}});
    EXPECT_THAT(classes_of(binary), ElementsAre(-1, 1));
    EXPECT_GT(predict(binary, two.matrix())[0], 0.9);
    EXPECT_THAT(classes_of(multiple), ElementsAre(3, 5, 9));
    EXPECT_GT(predict(multiple, three.matrix())[2], 0.9);
}

TEST(Objective, LabelsThatItCannotTakeAreRefused) {
    const auto refusal = [](const std::vector<double> &cycle, const Settings &settings) {
        return failure_of([&] { train(with_labels(cycle), settings); });
    };
    EXPECT_THAT(refusal({0, 1, 2}, {{"objective", "binary:logistic"}}), HasSubstr("row 3"));
    EXPECT_THAT(refusal({0, -1}, {{"objective", "reg:logistic"}}), HasSubstr("from 0 to 1"));
    EXPECT_THAT(refusal({0, 1.5}, {{"objective", "multi:softprob"}}), HasSubstr("whole numbers"));
    EXPECT_THAT(refusal({4}, {{"objective", "multi:softprob"}}), HasSubstr("only one class"));
    EXPECT_THAT(refusal({0, 3}, {{"num_class", "3"}}), HasSubstr("below 3"));
    EXPECT_THAT(refusal({0, 1}, {{"base_score", "1"}}), HasSubstr("base_score"));
}

TEST(Intercept, PredictsTheWeightedMean) {
    Table table = with_labels({0, 1, 2}, 3);
    table.weights = {1, 2, 5};
    const auto first_row = [&](const char *objective) {
        gb_matrix row = table.matrix();
        row.rows = 1;
        return predict(train(table, {{"rounds", "0"}, {"objective", objective}}), row);
    };
    EXPECT_THAT(first_row("reg:squarederror"), ElementsAre(1.5));
    EXPECT_THAT(
        first_row("multi:softprob"),
        ElementsAre(DoubleNear(0.125, 1e-15), DoubleNear(0.25, 1e-15), DoubleNear(0.625, 1e-15)));
    table.labels[2] = 1;
    EXPECT_THAT(first_row("binary:logistic"), ElementsAre(DoubleNear(0.875, 1e-15)));
}

TEST(Intercept, LosesNothingToCancellation) {
    const Model model = train(with_labels({1e30, -6, -1e30}, 210000), {{"rounds", "0"}});
    EXPECT_EQ(forest_of(model).intercepts[0], -2);
}

TEST(Train, TheOrderOfRowsDoesNotMatter) {
    const Table table = make_table(2000, 1, 0, 5, 0.1);
    Table reversed = table;
    std::reverse(reversed.values.begin(), reversed.values.end());
    std::reverse(reversed.labels.begin(), reversed.labels.end());
    EXPECT_EQ(bytes_of(train(table)), bytes_of(train(reversed)));
}

TEST(Train, RowsOfWeightZeroAreAsIfAbsent) {
    Table table = make_table(1500, 5, 2, 6, 0.1), kept = table;
    table.weights.assign(table.rows, 0);
    kept.rows = 1000;
    std::fill_n(table.weights.begin(), kept.rows, 1);
    EXPECT_EQ(bytes_of(train(table)), bytes_of(train(kept)));
}

TEST(Train, OneStumpPartsMissingFromInfinite) {
    const Table table = {5, 1, {0, 1, INFINITY, NAN, NAN}, {0, 0, 0, 1, 1}};
    for (const std::string &backend : usable_backends(GB_JOB_TRAIN)) {
        const Model model = train(table, {{"backend", backend},
                                          {"objective", "reg:squarederror"},
                                          {"rounds", "1"},
                                          {"max_depth", "1"},
                                          {"eta", "1"},
                                          {"lambda", "0"}});
        EXPECT_THAT(predict(model_from_bytes(bytes_of(model)), table.matrix(), on(backend.c_str())),
                    testing::Pointwise(DoubleNear(1e-4), table.labels));
    }
}

TEST(Train, MissingValuesUnseenInTrainingFollowTheMajority) {
    for (const double rare : {-1.0, 1.0}) {
        const Model model = train(with_labels({rare, 0, 0, 0}), {{"objective", "l2"}});
        const Table unknown = {1, 2, {NAN, NAN}};
        EXPECT_NEAR(predict(model, unknown.matrix())[0], 0, 0.01);
    }
}

TEST(Train, TheUnitAndOriginOfLabelsDoNotMatter) {
    const Table table = make_table(3000, 4, 0, 7);
    const auto error_with = [&](double origin, double unit) {
        Table moved = table;
        for (double &label : moved.labels)
            label = origin + unit * label;
        const std::vector<double> fitted = predict(train(moved), table.matrix());
        double squares = 0;
        for (int64_t row = 0; row < table.rows; row++)
            squares += std::pow((fitted[row] - origin) / unit - table.labels[row], 2);
        return std::sqrt(squares / static_cast<double>(table.rows));
    };
    const double plain = error_with(0, 1);
    EXPECT_LT(plain, 0.3);
    EXPECT_NEAR(error_with(1e9, 1), plain, 0.02 * plain);
    EXPECT_NEAR(error_with(0, 1e-12), plain, 0.02 * plain);
    EXPECT_NEAR(error_with(0, 1e30), plain, 0.02 * plain);
}

TEST(Train, DegenerateTablesGiveTheMean) {
    const Table one_row = {1, 2, {3, NAN}, {7}};
    const Table uninformative = {3, 2, {1, NAN, 1, NAN, 1, NAN}, {1, 2, 6}};
    for (const std::string &backend : usable_backends(GB_JOB_TRAIN)) {
        const Settings settings = {{"backend", backend}, {"rounds", "2"}};
        EXPECT_THAT(predict(train(one_row, settings), one_row.matrix()), ElementsAre(7));
        EXPECT_THAT(predict(train(uninformative, settings), one_row.matrix()), ElementsAre(3));
    }
}

TEST(Train, DivergenceIsAnError) {
    EXPECT_THAT(failure_of([] {
                    train(make_table(100, 2, 0, 1), {{"eta", "1000"}});
                }),
                HasSubstr("diverged"));
}

TEST(Train, StoppingKeepsTheFinishedRounds) {
    const Dataset dataset = make_dataset(make_table(500, 3, 3, 8));
    std::vector<uint32_t> seen;
    gb_train_options options = {};
    options.size = sizeof options;
    options.context = &seen;
    options.progress = [](void *context, const gb_progress *progress) {
        const uint32_t done = progress->rounds_done;
        static_cast<std::vector<uint32_t> *>(context)->push_back(100 * progress->rounds + done);
        return done < 3;
    };
    const Model stopped = train(dataset, {{"num_class", "3"}, {"rounds", "9"}}, &options);
    EXPECT_THAT(seen, ElementsAre(901, 902, 903));
    EXPECT_EQ(bytes_of(stopped), bytes_of(train(dataset, {{"num_class", "3"}, {"rounds", "3"}})));
}

TEST(Train, TheCallersFloatingPointModeIsIgnoredAndKept) {
    const Table table = make_table(20000, 3, 2, 9);
    const Settings settings = {{"rounds", "5"}, {"eta", "0.3"}, {"threads", "3"}};
    const Model expected = train(table, settings);

    std::fesetround(FE_UPWARD);
    const gb_float_mode mode = gb_float_mode_get();
    const Model model = train(table, settings);
    const std::vector<double> predictions = predict(model, table.matrix());
    EXPECT_EQ(gb_float_mode_get(), mode);
    std::fesetround(FE_TONEAREST);

    EXPECT_EQ(bytes_of(model), bytes_of(expected));
    EXPECT_EQ(predictions, predict(expected, table.matrix()));
}

TEST(Train, SubnormalFeaturesSurviveAHostThatFlushesThemToZero) {
#ifdef __x86_64__
    const gb_float_mode flushing = GB_FLOAT_MODE_DEFAULT | 0x8040;
#else
    const gb_float_mode flushing = 1 << 24;
#endif
    Table table = make_table(300, 3, 2, 9);
    for (double &value : table.values)
        value *= 1e-310;
    for (const std::string &backend : training_backends()) {
        const auto results = [&] {
            const Model model = train(table, {{"backend", backend}, {"rounds", "2"}});
            return std::tuple(forest_of(model).node_count, bytes_of(model),
                              predict(model, table.matrix(), on(backend.c_str())),
                              explain(model, table.matrix()));
        };
        gb_float_mode_set(flushing);
        const auto flushed = results();
        EXPECT_EQ(gb_float_mode_enter(), flushing);
        EXPECT_TRUE(flushed == results()) << backend;
        EXPECT_GT(std::get<0>(flushed), 10);
    }
}

TEST(Train, NoRowsHaveNoPredictionsOrExplanations) {
    const Model model = train(make_table(50, 2, 0, 1), {{"rounds", "1"}});
    for (const std::string &backend : training_backends()) {
        const gb_matrix empty = gb_matrix_dense(nullptr, GB_FLOAT64, 0, 2);
        EXPECT_THAT(predict(model, empty, on(backend.c_str())), ElementsAre());
        EXPECT_THAT(explain(model, empty, on(backend.c_str())), ElementsAre());
    }
}

TEST(Train, EveryBackendAndThreadCountGivesTheSameBytes) {
    for (const int classes : {0, 2, 4}) {
        const Table table = make_table(40000, 9, classes, 10, classes == 2 ? 0.2 : 0);
        const auto train_on = [&](const std::string &backend, int threads) {
            return train(table, {{"backend", backend},
                                 {"threads", std::to_string(threads)},
                                 {"num_class", std::to_string(classes)},
                                 {"rounds", "4"},
                                 {"max_depth", "9"}});
        };
        const Model expected = train_on("reference", 1);
        const std::vector<double> predictions = predict(expected, table.matrix(), on("reference"));
        for (const std::string &backend : usable_backends(GB_JOB_TRAIN))
            for (const int threads : {1, 2, 7}) {
                SCOPED_TRACE(backend + " on " + std::to_string(threads));
                EXPECT_TRUE(bytes_of(train_on(backend, threads)) == bytes_of(expected));
                EXPECT_TRUE(predict(expected, table.matrix(), on(backend.c_str(), threads)) ==
                            predictions);
            }
    }
}

} // namespace
