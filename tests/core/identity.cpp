// One model file, whatever computes it and however the table is laid out, over random combinations
// of everything that training offers.
#include "gb_random.h"
#include "support.h"

#include <gmock/gmock.h>

#include <cmath>

namespace {

using namespace support;

struct Sparse {
    std::vector<int64_t> row_starts = {0};
    std::vector<int32_t> indices;
    std::vector<double> values;
    gb_matrix matrix;

    // Now and then a zero is stored too.
    explicit Sparse(Table table) : matrix(table.matrix()) {
        for (int64_t row = 0; row < table.rows; row++) {
            for (int32_t column = 0; column < table.columns; column++) {
                if (table.at(row, column) == 0 && (row + column) % 7 != 0) continue;
                indices.push_back(column);
                values.push_back(table.at(row, column));
            }
            row_starts.push_back(static_cast<int64_t>(values.size()));
        }
        matrix.values = values.data();
        matrix.row_starts = row_starts.data();
        matrix.indices = indices.data();
    }
};

class Case {
public:
    Table table;
    Settings settings;
    std::vector<gb_levels> levels;

    explicit Case(uint64_t seed) : key(seed) {
        const int classes = pick<int>({0, 0, 2, 3});
        table = make_table(pick<int64_t>({40, 700, 2500}), pick<int64_t>({3, 9, 35}), classes, seed,
                           pick<double>({0, 0.1}));
        for (int64_t column = 0; column < table.columns; column++)
            disguise(column);
        for (int64_t row = 0; seed % 3 == 0 && row < table.rows; row++)
            table.weights.push_back(row % 10 ? 3 * unit() : 0);
        settings = {{"rounds", "3"}, {"num_class", std::to_string(classes)}};
        choose_settings();
        choose_objective(classes);
    }

    std::string bytes(const gb_matrix &matrix, const std::string &backend, int threads) const {
        Settings own = settings;
        own.insert(own.end(), {{"backend", backend}, {"threads", std::to_string(threads)}});
        gb_names names = {sizeof names};
        names.levels = levels.data();
        return bytes_of(train(make_dataset(table, own, &names, &matrix), own));
    }

private:
    uint64_t key, drawn = 0;

    double unit() {
        return gb_random_unit(gb_random(key, 1), drawn++);
    }
    template <class T> T pick(const std::vector<T> &choices) {
        return choices[static_cast<size_t>(unit() * static_cast<double>(choices.size()))];
    }
    void maybe(const char *name, const std::vector<std::string> &values) {
        if (unit() < 0.35) settings.emplace_back(name, pick(values));
    }

    // Makes a column categorical, mostly constant, both or neither. The first stays numeric.
    void disguise(int64_t column) {
        const uint32_t count = column ? pick<uint32_t>({0, 0, 0, 0, 3, 25, 600}) : 0;
        const double usual = pick<double>({0, 0, 1, NAN}), rarity = pick<double>({1, 1, 0.4, 0.05});
        levels.push_back({count, nullptr});
        for (int64_t row = 0; row < table.rows; row++) {
            double &value = table.at(row, column);
            if (count) value = std::fmod(std::floor((value + 2) / 4 * count) * 7, count);
            if (unit() >= rarity) value = usual;
        }
    }

    // Half of the cases keep the objective that their labels suggest.
    void choose_objective(int classes) {
        if (classes > 2 || unit() < 0.5) return;
        const std::string name =
            classes ? pick<std::string>({"binary:hinge", "binary:logitraw"})
                    : pick<std::string>({"reg:pseudohubererror", "reg:absoluteerror", "quantile",
                                         "expectile", "survival:cox", "survival:aft", "reg:gamma",
                                         "reg:tweedie", "count:poisson", "reg:squaredlogerror"});
        settings.emplace_back("objective", name);
        if (name == "quantile" || name == "expectile")
            settings.emplace_back(name + "_alpha", "0.2,0.9");
        for (double &label : table.labels)
            if (!classes && name != "survival:cox") label = std::exp(label / 2);
    }

    void choose_settings() {
        maybe("max_depth", {"1", "4", "0"});
        maybe("max_leaves", {"5", "23"});
        maybe("grow_policy", {"lossguide"});
        maybe("max_bin", {"4", "63", "1000"});
        maybe("missing", {"0", "1"});
        maybe("min_data_in_leaf", {"3", "20"});
        maybe("min_child_weight", {"0", "4"});
        maybe("reg_alpha", {"0.5"});
        maybe("max_delta_step", {"0.3"});
        maybe("subsample", {"0.3", "0.8"});
        maybe("sampling_method", {"gradient_based"});
        maybe("colsample_bytree", {"0.7"});
        maybe("colsample_bylevel", {"0.7"});
        maybe("colsample_bynode", {"0.5"});
        maybe("num_parallel_tree", {"2"});
        maybe("monotone_constraints", {"0:1", "0:-1"});
        maybe("interaction_constraints", {"[[0,1],[1,2]]"});
        maybe("cat_smooth", {"0", "2"});
        maybe("cat_penalty", {"0"});
        maybe("max_cat_threshold", {"2"});
        maybe("seed", {"1", "2"});
    }
};

TEST(Identity, HoldsAcrossBackendsThreadsAndLayouts) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        const Case own(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + testing::PrintToString(own.settings));
        const Sparse sparse(own.table);
        const std::string expected = own.bytes(own.table.matrix(), "reference", 1);
        for (const std::string &backend : training_backends()) {
            const bool slow = backend[0] == '/';
            if (slow &&
                (own.table.rows > 1000 || seed % 2 != (backend.find("wave64") != backend.npos)))
                continue;
            ASSERT_TRUE(own.bytes(sparse.matrix, backend, 2) == expected) << backend << ", sparse";
            for (const int threads : slow ? std::vector<int>{} : std::vector<int>{1, 7})
                ASSERT_TRUE(own.bytes(own.table.matrix(), backend, threads) == expected)
                    << backend << " on " << threads;
        }
        const Model model = model_from_bytes(expected);
        ASSERT_TRUE(predict(model, sparse.matrix) == predict(model, own.table.matrix()));
        ASSERT_TRUE(explain(model, sparse.matrix) == explain(model, own.table.matrix()));
    }
}

TEST(Identity, HoldsOverRepeatedRunsWithSampling) {
    const Table table = make_table(50000, 12, 2, 1, 0.1);
    const auto bytes = [&](const std::string &backend, int threads) {
        return bytes_of(train(table, {{"backend", backend},
                                      {"threads", std::to_string(threads)},
                                      {"rounds", "5"},
                                      {"subsample", "0.6"},
                                      {"colsample_bynode", "0.6"}}));
    };
    const std::string expected = bytes("reference", 1);
    for (const std::string &backend : usable_backends(GB_JOB_TRAIN))
        for (int run = 0; run < 10 && backend != "reference"; run++)
            EXPECT_TRUE(bytes(backend, run % 3 == 2 ? 7 : run % 3 + 1) == expected) << backend;
}

TEST(Sparse, EntriesOutOfOrderOrRangeAreRefused) {
    const Table table = make_table(5, 4, 0, 1);
    for (const int32_t index : {-1, 1, 4}) {
        Sparse sparse(table);
        sparse.indices[index < 0 ? sparse.row_starts[2] : sparse.row_starts[3] - 1] = index;
        EXPECT_THAT(failure_of([&] { make_dataset(table, {}, nullptr, &sparse.matrix); }),
                    testing::HasSubstr("row 3 (counting from 1) of the sparse matrix"));
    }
}

TEST(Sparse, AMillionColumnsCostOnlyTheirEntries) {
    Table table{20000, 1000000}; // Its values would take 160 GB.
    std::vector<int64_t> row_starts = {0};
    std::vector<int32_t> indices;
    for (int32_t row = 0; row < table.rows; row++) {
        if (row % 3 == 0) indices.push_back(5);
        indices.push_back(10 + 49 * row);
        row_starts.push_back(static_cast<int64_t>(indices.size()));
        table.labels.push_back(row % 3 == 0);
    }
    table.values.assign(indices.size(), 1);
    gb_matrix matrix = table.matrix();
    matrix.row_starts = row_starts.data();
    matrix.indices = indices.data();
    const Settings settings = {{"rounds", "3"}, {"eta", "1"}, {"backend", "omp"}};
    const std::vector<double> chances =
        predict(train(make_dataset(table, settings, nullptr, &matrix), settings), matrix);
    EXPECT_THAT(chances, testing::Pointwise(testing::DoubleNear(0.05), table.labels));
}

} // namespace
