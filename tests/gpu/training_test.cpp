// The paths of GPU training that only large or lopsided tables reach. `gb check` covers the rest.
#include "support.h"

#include <cstdlib>
#include <gmock/gmock.h>

namespace {

using namespace support;

class GpuTraining : public testing::TestWithParam<const char *> {
protected:
    void TearDown() override {
        unsetenv("GB_EMULATOR_MEMORY");
    }

    static Model train_on(const char *backend, const Table &table, Settings settings) {
        settings.emplace_back("backend", backend);
        return train(table, settings);
    }

    static Model expect_reference_model(const Table &table, const Settings &settings) {
        Model model = train_on(GetParam(), table, settings);
        EXPECT_TRUE(bytes_of(model) == bytes_of(train_on("reference", table, settings)));
        return model;
    }
};

// For cases that are slow, or that the width of a wave has no bearing on.
using GpuTrainingOnce = GpuTraining;

// Several tiles, nodes that span stripes, and more trees than the ring holds.
TEST_P(GpuTraining, ManyTreesOnSeveralTiles) {
    expect_reference_model(make_table(6000, 70, 3, 1, 0.2), {{"rounds", "4"}, {"max_depth", "4"}});
}

// Heavy twins stay together down to a node that one block searches, and overflow its sums.
TEST_P(GpuTraining, SumsOverflowInSmallNodes) {
    Table table = make_table(150000, 4, 0, 2);
    table.weights.assign(table.rows, 1);
    for (int64_t row = 0; row < 24; row++) {
        table.weights[row] = 1e6;
        table.labels[row] = row % 2 ? 3 : -3;
        for (int64_t column = 0; column < table.columns; column++)
            table.at(row, column) = table.at(row % 2, column);
    }
    expect_reference_model(table, {{"rounds", "1"}, {"max_depth", "7"}});
}

// Two columns halve every node, down to a level of 4,096, and a third divides 64 of those.
TEST_P(GpuTrainingOnce, TreesTooLargeForSharedCountsAndTheRing) {
    Table table = make_table(40960, 3, 0, 3);
    for (int64_t row = 0; row < table.rows; row++) {
        table.at(row, 0) = static_cast<double>(row % 64);
        table.at(row, 1) = static_cast<double>(row >> 6 & 63);
        table.at(row, 2) = row % 64 == 0 ? static_cast<double>(row >> 12 & 1) : 0;
        table.labels[row] = table.at(row, 0) + table.at(row, 1) + table.at(row, 2) / 4;
    }
    const Model model =
        expect_reference_model(table, {{"rounds", "1"}, {"max_depth", "0"}, {"reg_lambda", "0"}});
    EXPECT_EQ(forest_of(model).node_count, 8191 + 2 * 64);
}

// More chunks than the pipeline has stages, from a matrix by columns.
TEST_P(GpuTrainingOnce, TablesArriveInChunks) {
    const Table table = make_table(100000, 36, 2, 4);
    gb_matrix by_columns = table.matrix();
    by_columns.row_stride = 1;
    by_columns.column_stride = table.rows;
    const gb_dataset_source source = {sizeof source, &by_columns, table.labels.data(), nullptr,
                                      nullptr};
    const auto model_on = [&](const char *backend) {
        const Settings settings = {{"backend", backend}, {"rounds", "1"}, {"max_depth", "3"}};
        gb_dataset *dataset;
        gb_error error;
        require(gb_dataset_create(&source, make_params(settings).get(), &dataset, &error), error);
        return bytes_of(train(Dataset(dataset, gb_dataset_destroy), settings));
    };
    EXPECT_TRUE(model_on(GetParam()) == model_on("reference"));
}

// How much more memory the allocation that a message complains of would need, or zero.
size_t shortfall_in(const std::string &message) {
    size_t needed = 0, free = 0;
    const char *const numbers = message.c_str() + message.rfind(':') + 1;
    return sscanf(numbers, "%zu bytes are needed and %zu", &needed, &free) == 2 ? needed - free : 0;
}

// Fails each allocation in turn. One that leaked would leave less free for the same attempt again.
TEST_P(GpuTrainingOnce, RunsOutOfMemoryCleanly) {
    const Table table = make_table(3000, 5, 2, 5);
    const Settings settings = {{"rounds", "1"}, {"max_depth", "3"}};
    const std::string expected = bytes_of(expect_reference_model(table, settings));

    size_t capacity = 0, failures = 0;
    for (std::string message; message != "no failure"; failures++) {
        ASSERT_LT(failures, 1000);
        setenv("GB_EMULATOR_MEMORY", std::to_string(capacity).c_str(), 1);
        const auto attempt = [&] {
            EXPECT_TRUE(bytes_of(train_on(GetParam(), table, settings)) == expected);
        };
        message = failure_of(attempt);
        EXPECT_EQ(failure_of(attempt), message);
        EXPECT_THAT(message, testing::ContainsRegex("no failure|out of memory on GPU 0: [0-9]+ "
                                                    "bytes are needed and [0-9]+ are free"));
        capacity += shortfall_in(message);
    }
    EXPECT_GT(failures, 5); // Many allocations were refused in turn.
}

INSTANTIATE_TEST_SUITE_P(Waves, GpuTraining, testing::Values(WAVE32_PLUGIN, WAVE64_PLUGIN));
INSTANTIATE_TEST_SUITE_P(Waves, GpuTrainingOnce, testing::Values(WAVE64_PLUGIN));

} // namespace
