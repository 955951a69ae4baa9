// What datasets accept, and where they cut.
#include "support.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace {

using namespace support;
using testing::HasSubstr;

// One feature, whose label is its rank.
Table rising(const std::vector<double> &values) {
    Table table{static_cast<int64_t>(values.size()), 1, values};
    for (size_t row = 0; row < values.size(); row++)
        table.labels.push_back(static_cast<double>(row));
    return table;
}

// A tree that is free to separate every bin uses every cut.
Model separate(const Table &table, const char *max_bin = "256") {
    return train(table, {{"rounds", "1"},
                         {"objective", "reg:squarederror"},
                         {"max_depth", "0"},
                         {"eta", "1"},
                         {"lambda", "0"},
                         {"max_bin", max_bin}});
}

std::set<double> thresholds_of(const Model &model) {
    const gb_forest &forest = forest_of(model);
    std::set<double> thresholds;
    for (uint32_t i = 0; i < forest.node_count; i++)
        if (forest.nodes[i].feature != GB_LEAF) thresholds.insert(forest.nodes[i].threshold);
    return thresholds;
}

TEST(Cuts, FewValuesAreAllSeparatedMidway) {
    std::vector<double> values(1000, 7);
    values.insert(values.begin(), {-3, -0.0, 0, 1});
    EXPECT_EQ(thresholds_of(separate(rising(values))), (std::set<double>{-1.5, 0.5, 4}));
}

TEST(Cuts, ManyValuesAreSharedEvenly) {
    std::vector<double> values(1000);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = static_cast<double>(i);
    EXPECT_EQ(thresholds_of(separate(rising(values), "5")),
              (std::set<double>{249.5, 499.5, 749.5}));
}

TEST(Cuts, ACommonValueTakesOneBinAndLeavesTheRest) {
    std::vector<double> values(10000, 300);
    for (size_t i = 0; i < 300; i++)
        values[i] = static_cast<double>(i);
    EXPECT_EQ(thresholds_of(separate(rising(values), "5")), (std::set<double>{99.5, 199.5, 299.5}));
}

TEST(Cuts, ValuesHeapedOnRoundNumbersLeaveBinsForTheTopOfTheRange) {
    for (const int heaps : {100, 200, 250, 400}) {
        std::vector<double> values;
        for (int heap = 0; heap < heaps; heap++)
            for (int i = 0; i < 100; i++)
                values.push_back(heap + std::fmax(i - 89, 0) / 11);
        const std::set<double> thresholds = thresholds_of(separate(rising(values)));
        EXPECT_GE(thresholds.size(), 250);
        EXPECT_GE(*thresholds.rbegin(), heaps - 3) << heaps;
    }
}

TEST(Cuts, NeighbouringAndExtremeValuesAreKeptApart) {
    const Table table = rising({-HUGE_VAL, -1e308, -1e-320, 0, 5e-324, 1, std::nextafter(1, 2),
                                1e9 + 1, 1e9 + 2, 1e308, HUGE_VAL});
    const std::vector<double> fitted = predict(separate(table), table.matrix());
    for (int64_t row = 0; row < table.rows; row++)
        EXPECT_NEAR(fitted[row], table.labels[row], 1e-3) << table.values[row];
}

TEST(Cuts, ValuesKeepTheirSideWhenRoundedToFloat32) {
    std::vector<double> values(200);
    for (int i = 0; i < 200; i++)
        values[i] = 1 + (i + 0.45 * (i % 3 - 1)) * 0x1p-23;
    const Table table = rising(values);
    const Model model = separate(table);
    const std::vector<float> rounded(values.begin(), values.end());
    EXPECT_EQ(predict(model, gb_matrix_dense(rounded.data(), GB_FLOAT32, table.rows, 1)),
              predict(model, table.matrix()));
}

std::string refusal(const Table &table, const gb_names *names = nullptr) {
    return failure_of([&] { make_dataset(table, {}, names); });
}

TEST(Dataset, BadLabelsAndWeightsAreRefusedWithTheirRow) {
    for (const double bad : {double{NAN}, double{INFINITY}, 1e300}) {
        Table table = make_table(10, 2, 0, 1);
        table.weights.assign(10, 1);
        table.weights[6] = bad;
        EXPECT_THAT(refusal(table), HasSubstr("weight of row 7"));
        table.labels[3] = -bad;
        EXPECT_THAT(refusal(table), HasSubstr("label of row 4"));
    }
    Table table = make_table(10, 2, 0, 1);
    table.weights.assign(10, 0);
    EXPECT_EQ(refusal(table), "every weight is zero");
    table.weights[9] = -1;
    EXPECT_THAT(refusal(table), HasSubstr("weight of row 10"));
}

TEST(Dataset, EmptyTablesAndRepeatedNamesAreRefused) {
    EXPECT_THAT(refusal(make_table(0, 2, 0, 1)), HasSubstr("0 rows"));
    EXPECT_THAT(refusal(make_table(5, 0, 0, 1)), HasSubstr("0 feature columns"));
    const char *const features[] = {"age", "height", "age"};
    gb_names names = {};
    names.features = features;
    EXPECT_THAT(refusal(make_table(5, 3, 0, 1), &names), HasSubstr("gb_names.size must be set"));
    names.size = sizeof names;
    EXPECT_EQ(refusal(make_table(5, 3, 0, 1), &names), "more than one feature is named 'age'");
}

TEST(Dataset, TrainingCannotChangeWhatBinningFixed) {
    const Dataset dataset = make_dataset(make_table(50, 2, 0, 1), {{"max_bin", "16"}});
    const auto with = [&](const Settings &given) {
        return failure_of([&] { train(dataset, given); });
    };
    EXPECT_THAT(with({{"max_bin", "256"}}), HasSubstr("binned with max_bin=16"));
    EXPECT_THAT(with({{"missing", "0"}}), HasSubstr("binned with missing=nan"));
    EXPECT_EQ(with({{"max_bin", "16"}, {"missing", "nan"}}), "no failure");
}

TEST(Dataset, AMissingMarkerActsAsNanAndIsRemembered) {
    const Table holed = make_table(500, 4, 2, 3, 0.3);
    Table marked = holed;
    for (double &value : marked.values)
        value = std::isnan(value) ? -999 : value;
    const Model model = model_from_bytes(bytes_of(train(marked, {{"missing", "-999"}})));
    EXPECT_EQ(predict(model, marked.matrix()), predict(train(holed), holed.matrix()));
}

TEST(Dataset, BinsMoveToTheBackendThatTrains) {
    const Table table = make_table(3000, 11, 2, 4, 0.1);
    const std::string expected = bytes_of(train(table, {{"rounds", "3"}}));
    for (const std::string &from : usable_backends(GB_JOB_TRAIN)) {
        const Dataset dataset = make_dataset(table, {{"backend", from}});
        for (const std::string &to : usable_backends(GB_JOB_TRAIN)) {
            EXPECT_EQ(bytes_of(train(dataset, {{"backend", to}, {"rounds", "3"}})), expected);
            EXPECT_THAT(gb_backend_last_used(), testing::StartsWith(to));
        }
    }
}

} // namespace
