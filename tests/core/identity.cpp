// One model file, whatever computes it and however the table is laid out, over random combinations
// of everything that training offers.
#include "gb_random.h"
#include "mapping.h"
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

// ---- More cells than 32 bits can count ----------------------------------------------------------

const Settings FEW_ROUNDS = {{"rounds", "2"}, {"max_depth", "3"}};

// `matrix` holds the table's features.
void expect_same_results(const Table &table, const gb_matrix &matrix) {
    const Model model = train(table, FEW_ROUNDS);
    for (const std::string &backend : training_backends()) {
        SCOPED_TRACE(backend);
        Settings own = FEW_ROUNDS;
        own.emplace_back("backend", backend);
        const gb_run_options options = on(backend.c_str());
        EXPECT_TRUE(bytes_of(train(make_dataset(table, own, nullptr, &matrix), own)) ==
                    bytes_of(model));
        EXPECT_EQ(predict(model, matrix, options), predict(model, table.matrix()));
        if (backend == "reference") continue;
        EXPECT_EQ(explain(model, matrix, options), explain(model, table.matrix(), options));
        if (backend[0] != '/') continue;
        gb_matrix resident = matrix;
        resident.space = EMULATED_SPACE;
        EXPECT_TRUE(bytes_of(train(make_dataset(table, own, nullptr, &resident), own)) ==
                    bytes_of(model));
        EXPECT_EQ(predict(model, resident, options), predict(model, table.matrix()));
        EXPECT_EQ(explain(model, resident, options), explain(model, table.matrix(), options));
    }
}

TEST(ManyCells, MayLieBetweenRowsOrColumns) {
    Table table = make_table(40, 5, 0, 1);
    for (const auto &[down, across] : {std::pair<int64_t, int64_t>{1 << 27, 1}, {1, 1 << 30}}) {
        const Mapping<double> values(table.rows * down + table.columns * across);
        for (int64_t row = 0; row < table.rows; row++)
            for (int64_t column = 0; column < table.columns; column++)
                values[row * down + column * across] = table.at(row, column);
        gb_matrix matrix = gb_matrix_dense(values.data(), GB_FLOAT64, table.rows, table.columns);
        matrix.row_stride = down;
        matrix.column_stride = across;
        expect_same_results(table, matrix);
    }
}

TEST(ManyCells, MayComeBeforeTheFirstSparseRow) {
    const Table table = make_table(40, 5, 0, 1);
    Sparse sparse(table);
    const int64_t skipped = (int64_t{1} << 32) - 100;
    const Mapping<double> values(skipped + table.rows * table.columns);
    const Mapping<int32_t> indices(skipped + table.rows * table.columns);
    std::copy(sparse.values.begin(), sparse.values.end(), &values[skipped]);
    std::copy(sparse.indices.begin(), sparse.indices.end(), &indices[skipped]);
    for (int64_t &start : sparse.row_starts)
        start += skipped;
    sparse.matrix.values = values.data();
    sparse.matrix.indices = indices.data();
    expect_same_results(table, sparse.matrix);
}

// The tests below are of any size.
int64_t wanted_cells() {
    const char *const text = getenv("GB_TEST_CELLS");
    return text ? std::stoll(text) : 2000000;
}

float random_value(int64_t index) {
    return static_cast<float>(gb_random(1, index) % 200 + 1);
}

// A tree fits this exactly, unless some row was binned or routed as another.
double label_of(float first, float last) {
    return (first > 100) + 2 * (last > 100);
}

gb_matrix last_rows(gb_matrix matrix, int64_t count) {
    const int64_t first = matrix.rows - count;
    matrix.rows = count;
    if (matrix.row_starts)
        matrix.row_starts += first;
    else
        matrix.values = static_cast<const float *>(matrix.values) + first * matrix.row_stride;
    return matrix;
}

// Only the last rows' values are kept. The others overwrite each other.
void expect_last_rows_explained(const Model &model, const gb_matrix &matrix,
                                const gb_run_options &options) {
    const std::vector<float> expected = explain(model, last_rows(matrix, 100), options);
    const int64_t cells = matrix.rows * matrix.columns, period = 1 << 20;
    const int64_t first = cells - static_cast<int64_t>(expected.size());
    Mapping<float> values(cells);
    values.repeat(period, first / period);
    gb_error error;
    require(gb_explain(model.get(), &matrix, &options, values.data(), &error), error);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), &values[first]));
}

void expect_exact_fit(const Table &table, const gb_matrix &matrix) {
    for (const std::string &backend : usable_backends(GB_JOB_TRAIN)) {
        if (backend == "reference") continue;
        SCOPED_TRACE(backend);
        const Settings settings = {{"backend", backend}, {"objective", "reg:squarederror"},
                                   {"rounds", "2"},      {"max_depth", "2"},
                                   {"eta", "0.5"},       {"lambda", "0"},
                                   {"base_score", "0"}};
        const Model model = train(make_dataset(table, settings, nullptr, &matrix), settings);
        const std::vector<double> fitted = predict(model, matrix, on(backend.c_str()));
        int64_t misfits = 0;
        for (int64_t row = 0; row < table.rows; row++)
            misfits += fitted[row] != 0.75 * table.labels[row];
        EXPECT_EQ(misfits, 0);
        const int64_t explained = wanted_cells() / matrix.columns;
        expect_last_rows_explained(model, last_rows(matrix, explained), on(backend.c_str()));
    }
}

// Each row overlaps the one before.
TEST(ManyCells, AreFittedAndExplainedWhenDense) {
    const int64_t columns = 500;
    Table table{wanted_cells() / columns, columns};
    std::vector<float> values;
    for (int64_t index = 0; index < table.rows + columns; index++)
        values.push_back(random_value(index));
    for (int64_t row = 0; row < table.rows; row++)
        table.labels.push_back(label_of(values[row], values[row + columns - 1]));
    gb_matrix matrix = gb_matrix_dense(values.data(), GB_FLOAT32, table.rows, columns);
    matrix.row_stride = 1;
    expect_exact_fit(table, matrix);
}

// Here the cells are the entries. Rows repeat, at a period that does not divide 2^31.
TEST(ManyCells, AreFittedAndExplainedWhenSparse) {
    const int64_t entries = 128, spread = 64, cycle = int64_t{63} * 128, period = cycle * entries;
    const int64_t cycles = wanted_cells() / period + 1;
    Mapping<float> values(cycles * period);
    Mapping<int32_t> indices(cycles * period);
    values.repeat(period, cycles);
    indices.repeat(period, cycles);
    for (int64_t at = 0; at < period; at++) {
        values[at] = random_value(at) > 100 ? 200 : 1; // Rare features have few bins.
        indices[at] = static_cast<int32_t>(at % entries * spread + gb_random(2, at) % spread);
    }
    Table table{cycles * cycle, entries * spread};
    const auto value = [&](int64_t at, int64_t column) {
        return indices[at % period] == column ? values[at % period] : 0;
    };
    std::vector<int64_t> row_starts = {0};
    for (int64_t at = 0; at < cycles * period; at += entries) {
        row_starts.push_back(at + entries);
        table.labels.push_back(label_of(value(at, 0), value(at + entries - 1, table.columns - 1)));
    }
    gb_matrix matrix = gb_matrix_dense(values.data(), GB_FLOAT32, table.rows, table.columns);
    matrix.row_starts = row_starts.data();
    matrix.indices = indices.data();
    expect_exact_fit(table, matrix);
}

} // namespace
