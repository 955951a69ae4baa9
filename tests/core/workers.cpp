// Threads that are joined by gb_workers give the bytes that one of them gives on all the rows.
#include "meeting.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <mutex>
#include <random>
#include <thread>

namespace {

using namespace support;
using testing::Each;
using testing::HasSubstr;

// The same, where the job must succeed: the bytes are too many to print.
void expect_each(const Results &results, const std::string &expected) {
    ASSERT_NE(expected.rfind("failed", 0), 0U) << expected;
    for (const std::string &result : results)
        EXPECT_TRUE(result == expected)
            << (result.rfind("failed", 0) == 0 ? result : "other bytes");
}

constexpr int64_t GROUP_ROWS = 10, COLUMNS = 6, CATEGORICAL = 4, LEVELS = 12;

// A table with all that a source can hold. Any of the vectors may be empty.
struct Rows {
    Table table;
    uint32_t targets = 1, offset_columns = 1;
    std::vector<double> offsets = {}, upper_bounds = {};
    std::vector<int64_t> groups = {};
    bool sparse = false, categorical = false;
};

// Where each worker's rows begin, and then their count.
using Shards = std::vector<int64_t>;

template <typename Item> const Item *from(const std::vector<Item> &items, int64_t first) {
    return items.empty() ? nullptr : items.data() + first;
}

Dataset dataset_of(const Rows &rows, const Shards &shards, const gb_workers &workers,
                   const Params &params, const gb_dataset *reference = nullptr,
                   const gb_model *earlier = nullptr) {
    const int64_t first = workers.count == 1 ? 0 : shards[workers.rank];
    const int64_t count = workers.count == 1 ? rows.table.rows : shards[workers.rank + 1] - first;
    const double *const dense = from(rows.table.values, first * COLUMNS);
    gb_matrix matrix = gb_matrix_dense(dense, GB_FLOAT64, count, COLUMNS);
    std::vector<int64_t> starts = {0};
    std::vector<int32_t> indices;
    std::vector<double> entries;
    for (int64_t cell = 0; rows.sparse && cell < count * COLUMNS; cell++) {
        if (dense[cell] != 0)
            indices.push_back(static_cast<int32_t>(cell % COLUMNS)), entries.push_back(dense[cell]);
        if (cell % COLUMNS == COLUMNS - 1) starts.push_back(static_cast<int64_t>(entries.size()));
    }
    if (rows.sparse)
        matrix.values = entries.data(), matrix.indices = indices.data(),
        matrix.row_starts = starts.data();

    gb_levels levels[COLUMNS] = {};
    levels[CATEGORICAL].count = LEVELS;
    gb_names names = {sizeof names};
    names.levels = levels;
    const gb_dataset_source source = {sizeof source,
                                      &matrix,
                                      from(rows.table.labels, first * rows.targets),
                                      from(rows.table.weights, first),
                                      rows.categorical ? &names : nullptr,
                                      rows.targets,
                                      rows.offset_columns,
                                      from(rows.offsets, first * rows.offset_columns),
                                      from(rows.upper_bounds, first),
                                      from(rows.groups, first),
                                      reference,
                                      earlier,
                                      &workers};
    gb_dataset *dataset = nullptr;
    gb_error error;
    require(gb_dataset_create(&source, params.get(), &dataset, &error), error);
    return {dataset, gb_dataset_destroy};
}

// Unlike make_params, it leaves the rounds to be chosen unless they are given.
Params params_of(const Settings &settings) {
    gb_params *params = nullptr;
    gb_error error;
    require(gb_params_create(&params, &error), error);
    Params owner(params, gb_params_destroy);
    for (const auto &[name, value] : settings)
        require(gb_params_set(params, name.c_str(), value.c_str(), &error), error);
    return owner;
}

std::string trained(const Dataset &dataset, const Params &params,
                    const gb_train_options *options = nullptr) {
    gb_model *model = nullptr;
    gb_error error;
    require(gb_train(dataset.get(), params.get(), options, &model, &error), error);
    return bytes_of(Model(model, gb_model_destroy));
}

// ---- Drawn cases
// ---------------------------------------------------------------------------------

enum class Labels {
    NUMBERS,
    POSITIVE,
    TWO_TARGETS,
    OUTLIER,
    TWO_CLASSES,
    CLASSES,
    GRADES,
    TIMES,
    INTERVALS
};

struct Task {
    Labels labels;
    uint32_t outputs;
    Settings settings;
};

const std::vector<Task> &tasks() {
    static const std::vector<Task> all = {
        {Labels::NUMBERS, 1, {{"eval_metric", "mae,rmse"}}},
        {Labels::OUTLIER, 1, {}},
        {Labels::TWO_TARGETS, 2, {}},
        {Labels::NUMBERS, 1, {{"objective", "reg:absoluteerror"}}},
        {Labels::NUMBERS, 1, {{"objective", "reg:pseudohubererror"}}},
        {Labels::NUMBERS, 2, {{"objective", "reg:quantileerror"}, {"quantile_alpha", "0.2,0.9"}}},
        {Labels::NUMBERS, 2, {{"objective", "reg:expectileerror"}, {"expectile_alpha", "0.3,0.6"}}},
        {Labels::POSITIVE, 1, {{"objective", "reg:tweedie"}}},
        {Labels::TWO_CLASSES, 1, {{"eval_metric", "error,logloss"}}},
        {Labels::TWO_CLASSES, 1, {{"eval_metric", "aucpr,logloss,auc"}}},
        {Labels::CLASSES, 3, {{"objective", "multi:softprob"}, {"eval_metric", "auc,mlogloss"}}},
        {Labels::GRADES, 1, {{"objective", "rank:ndcg"}, {"eval_metric", "map,ndcg@3"}}},
        {Labels::GRADES,
         1,
         {{"objective", "rank:pairwise"},
          {"lambdarank_pair_method", "mean"},
          {"eval_metric", "auc"}}},
        {Labels::TIMES, 1, {{"objective", "survival:cox"}}},
        {Labels::INTERVALS, 1, {{"objective", "survival:aft"}}},
    };
    return all;
}

class Draw {
public:
    explicit Draw(uint64_t seed) : engine(seed) {}
    int64_t below(int64_t count) {
        return static_cast<int64_t>(engine() % static_cast<uint64_t>(count));
    }
    bool one_in(int64_t count) {
        return below(count) == 0;
    }
    double unit() {
        return static_cast<double>(below(1000)) / 1000;
    }

    // Uneven, often with an empty one, and between groups.
    Shards shards(uint32_t workers, int64_t rows) {
        Shards starts = {0, rows};
        while (starts.size() <= workers)
            starts.push_back(one_in(4) ? starts[below(2)] : below(rows / GROUP_ROWS) * GROUP_ROWS);
        std::sort(starts.begin(), starts.end());
        return starts;
    }

private:
    std::mt19937_64 engine;
};

// The last of three classes occurs only late, so that some workers never see it.
double label_of(Labels kind, double score, int64_t row, int64_t rows) {
    switch (kind) {
    case Labels::POSITIVE:
    case Labels::INTERVALS: return std::abs(score) + 0.1;
    case Labels::OUTLIER: return row == rows / 3 ? 1e12 : score;
    case Labels::TWO_CLASSES: return score > 0 ? 7 : 3;
    case Labels::CLASSES: return row > rows / 2 && row % 3 == 0 ? 9 : score > 0;
    case Labels::GRADES: return std::min(std::floor(std::abs(score) * 2), 4.0);
    case Labels::TIMES: return std::ceil(std::abs(score) * 20 + 1) * (row % 4 == 0 ? -1 : 1);
    default: return score;
    }
}

// `shape` decides what the table has, and `seed` its values.
Rows rows_of(const Task &task, int64_t count, uint64_t shape, uint64_t seed) {
    Draw has(shape), value(seed);
    Rows rows = {make_table(count, COLUMNS, 0, seed, 0.05),
                 task.labels == Labels::TWO_TARGETS ? 2U : 1U, task.outputs};
    rows.sparse = has.one_in(3);
    rows.categorical = has.one_in(2);
    const bool weighs = has.one_in(2), offsets = has.one_in(4),
               groups = task.labels == Labels::GRADES || has.one_in(5);
    const std::vector<double> scores = std::move(rows.table.labels);
    rows.table.labels.clear();
    for (int64_t row = 0; row < count; row++) {
        const int64_t level = value.below(LEVELS), group = row / GROUP_ROWS;
        rows.table.at(row, CATEGORICAL) = static_cast<double>(level);
        if (row > count / 4 && !value.one_in(30))
            rows.table.at(row, 0) = 0; // Listed on some workers.
        const double label =
            label_of(task.labels, scores[row] + static_cast<double>(level % 3 - 1), row, count);
        rows.table.labels.push_back(label);
        if (rows.targets == 2) rows.table.labels.push_back(value.unit() - label);
        if (weighs)
            rows.table.weights.push_back(row < count / 4 ? 1
                                                         : static_cast<double>(group % 5) * 0.3);
        if (weighs && row % GROUP_ROWS > 0) rows.table.weights[row] = rows.table.weights[row - 1];
        if (groups) rows.groups.push_back(group * 7919 % 100003);
        if (task.labels == Labels::INTERVALS)
            rows.upper_bounds.push_back(row % 5 == 0 ? INFINITY : label + value.unit());
        for (uint32_t output = 0; offsets && output < task.outputs; output++)
            rows.offsets.push_back(value.unit() / 4);
    }
    return rows;
}

Settings settings_of(const Task &task, Draw &draw) {
    static const std::vector<Settings> options = {
        {{"subsample", "0.6"}},
        {{"subsample", "0.4"}, {"sampling_method", "gradient_based"}},
        {{"colsample_bytree", "0.8"}, {"colsample_bynode", "0.6"}},
        {{"max_leaves", "9"}, {"grow_policy", "lossguide"}, {"max_depth", "0"}},
        {{"min_data_in_leaf", "12"}},
        {{"monotone_constraints", "0,1,-1,0,0,0"}},
        {{"num_parallel_tree", "2"}},
        {{"max_bin", "600"}},
        {{"early_stopping_rounds", "1"}, {"learning_rate", "0.9"}},
    };
    Settings settings = {{"rounds", "3"},
                         {"max_depth", "4"},
                         {"max_bin", "40"},
                         {"seed", std::to_string(draw.below(99))}};
    settings.insert(settings.end(), task.settings.begin(), task.settings.end());
    for (const Settings &option : options)
        if (draw.one_in(3)) settings.insert(settings.end(), option.begin(), option.end());
    return settings;
}

Settings with(Settings settings, const Settings &more) {
    settings.insert(settings.end(), more.begin(), more.end());
    return settings;
}

TEST(Workers, AnyShardsOnAnyBackendsGiveTheBytesOfOneProcess) {
    const std::vector<std::string> backends = training_backends();
    size_t turn = 0;
    for (uint64_t seed = 0; seed < 3 * tasks().size(); seed++) {
        Draw draw(seed);
        const Task &task = tasks()[seed % tasks().size()];
        const Rows rows = rows_of(task, GROUP_ROWS * (20 + draw.below(130)), seed + 1000, seed);
        const Rows held = rows_of(task, GROUP_ROWS * 20, seed + 1000, seed + 500);
        const Settings settings = settings_of(task, draw);
        const auto count = static_cast<uint32_t>(2 + draw.below(3));
        const Shards shards = draw.shards(count, rows.table.rows),
                     held_shards = draw.shards(count, held.table.rows);
        std::vector<std::string> chosen;
        while (chosen.size() < count)
            chosen.push_back(chosen.size() == seed % count || count == 2
                                 ? backends[turn++ % backends.size()]
                                 : "cpu");
        SCOPED_TRACE(testing::PrintToString(std::tuple(seed, settings, shards, chosen)));

        const Job job = [&](const gb_workers &workers) {
            const Params params = params_of(
                with(settings, {{"backend", workers.count == 1 ? "cpu" : chosen[workers.rank]},
                                {"threads", workers.rank == 1 ? "2" : "1"}}));
            const Dataset training = dataset_of(rows, shards, workers, params);
            const Dataset validation =
                dataset_of(held, held_shards, workers, params, training.get());
            const gb_validation sets[] = {{nullptr, training.get()}, {nullptr, validation.get()}};
            gb_train_options options = {sizeof options};
            options.validation_count = 2;
            options.validation = sets;
            return trained(training, params, &options);
        };
        expect_each(run(count, job, seed % 2 == 1), run(1, job)[0]);
    }
}

// ---- One thing at a time
// -------------------------------------------------------------------------

const Task &plain_task() {
    return tasks()[0];
}

const Settings brief = {{"rounds", "6"},
                        {"max_depth", "3"},
                        {"subsample", "0.7"},
                        {"backend", "cpu"},
                        {"threads", "1"}};
const Shards uneven = {0, 0, 130, 600};
constexpr uint32_t THREE = 3;

Rows plain_rows() {
    return {make_table(uneven.back(), COLUMNS, 0, 1)};
}

// Past 2^16 rows the upper nodes outgrow packed cells, so a tree has both forms.
TEST(Workers, LargeNodesTravelWholeAndSmallOnesPackedOneSumAStep) {
    const Rows rows = {make_table(300000, COLUMNS, 2, 3)};
    const Shards shards = {0, 220000, 300000};
    const std::vector<std::string> usable = usable_backends(GB_JOB_TRAIN);
    const char *const second = std::count(usable.begin(), usable.end(), "cuda") ? "cuda" : "cpu";
    const auto job_of = [&](const char *rounds) -> Job {
        return [&, rounds](const gb_workers &workers) {
            const Params params = params_of({{"rounds", rounds},
                                             {"learning_rate", "0.3"},
                                             {"max_depth", "7"},
                                             {"max_bin", "64"},
                                             {"backend", workers.rank == 1 ? second : "cpu"},
                                             {"threads", "2"}});
            return trained(dataset_of(rows, shards, workers, params), params);
        };
    };
    Meeting one(2), two(2);
    run(one, 2, job_of("1"), true);
    expect_each(run(two, 2, job_of("2"), true), run(1, job_of("2"))[0]);
    EXPECT_EQ(two.sums - one.sums, 1U + 7);
    const size_t whole_siblings = size_t{64} * COLUMNS * 64 * 2;
    EXPECT_LT(two.summed_values - one.summed_values, whole_siblings * 3 / 4);
}

TEST(Workers, TheRoundsAreChosenAlike) {
    for (const size_t task : {8, 11}) {
        const Rows rows = rows_of(tasks()[task], uneven.back(), 2, 5);
        const Job job = [&](const gb_workers &workers) {
            const Params params = params_of(with(tasks()[task].settings, {{"learning_rate", "0.5"},
                                                                          {"max_bin", "16"},
                                                                          {"backend", "cpu"},
                                                                          {"threads", "1"}}));
            return trained(dataset_of(rows, uneven, workers, params), params);
        };
        expect_each(run(THREE, job, true), run(1, job)[0]);
    }
}

TEST(Workers, CrossValidationDealsTheSameFolds) {
    const Rows rows = rows_of(tasks()[10], uneven.back(), 3, 5);
    const Job job = [&](const gb_workers &workers) {
        const Params params = params_of(with(brief, tasks()[10].settings));
        const Dataset dataset = dataset_of(rows, uneven, workers, params);
        gb_cross_validation *result = nullptr;
        gb_error error;
        require(
            gb_cross_validate(dataset.get(), params.get(), nullptr, 3, nullptr, &result, &error),
            error);
        std::string bytes;
        for (uint32_t fold = 0; fold < result->fold_count; fold++)
            bytes += bytes_of(Model(result->models[fold], [](gb_model *) {}));
        gb_cross_validation_destroy(result);
        return bytes;
    };
    expect_each(run(THREE, job), run(1, job)[0]);
}

gb_status pull_to_labels(void *, const gb_scored_rows *rows, double *gradients, double *hessians,
                         gb_error *) {
    for (uint32_t row = 0; row < rows->rows; row++)
        gradients[row] = std::tanh(rows->margins[row] - rows->labels[row]), hessians[row] = 1;
    return GB_OK;
}

gb_status error_of_middle_row(void *, const gb_scored_rows *rows, double *value, gb_error *) {
    *value = std::abs(rows->margins[rows->rows / 2] - rows->labels[rows->rows / 2]);
    return GB_OK;
}

TEST(Workers, ACustomObjectiveSeesItsOwnRowsAndACustomMetricAll) {
    const Rows rows = plain_rows();
    const Job job = [&](const gb_workers &workers) {
        const Params params = params_of(brief);
        const Dataset dataset = dataset_of(rows, uneven, workers, params);
        const gb_validation set = {nullptr, dataset.get()};
        const gb_custom_metric metric = {"middle", false, error_of_middle_row};
        const gb_train_options options = {sizeof options, nullptr, nullptr,       1, 1,
                                          &set,           &metric, pull_to_labels};
        return trained(dataset, params, &options);
    };
    expect_each(run(THREE, job), run(1, job)[0]);
}

TEST(Workers, OneStopsAllAndAnotherNumberResumes) {
    const Rows rows = rows_of(plain_task(), uneven.back(), 4, 4);
    const std::string path = testing::TempDir() + "workers-" + std::to_string(getpid()) + ".gb";
    Model checkpoint;
    const auto job_of = [&](const Shards &shards, uint32_t stopper) -> Job {
        return [&, shards, stopper](const gb_workers &workers) {
            const Params params = params_of(brief);
            gb_train_options options = {sizeof options};
            if (workers.rank == stopper)
                options.progress = [](void *, const gb_progress *progress) {
                    return progress->rounds_done < 2;
                };
            options.checkpoint = stopper < workers.count ? path.c_str() : nullptr;
            options.resume = checkpoint != nullptr;
            return trained(dataset_of(rows, shards, workers, params, nullptr, checkpoint.get()),
                           params, &options);
        };
    };
    const std::string unbroken = run(1, job_of({}, THREE))[0];
    for (const std::string &stopped : run(THREE, job_of(uneven, 2)))
        EXPECT_EQ(forest_of(model_from_bytes(stopped)).tree_count, 2U);

    gb_model *loaded = nullptr;
    gb_error error;
    require(gb_model_load(path.c_str(), &loaded, &error), error);
    checkpoint = {loaded, gb_model_destroy};
    std::filesystem::remove(path);
    expect_each(run(2, job_of({0, 410, 600}, THREE)), unbroken);
    expect_each(run(1, job_of({}, THREE)), unbroken);
}

// What three workers say when the last of them adds `odd` to its settings.
Results outcome(const Rows &rows, const Settings &all, const Settings &odd, bool abandons,
                gb_objective_function *objective = nullptr) {
    const Job job = [&](const gb_workers &workers) {
        const Params params =
            params_of(with(with(brief, all), workers.rank == 2 ? odd : Settings()));
        gb_train_options options = {sizeof options};
        options.objective = objective;
        trained(dataset_of(rows, uneven, workers, params), params, &options);
        return "trained";
    };
    return run(THREE, job, abandons);
}

gb_status fail_on_many_rows(void *, const gb_scored_rows *rows, double *gradients, double *hessians,
                            gb_error *error) {
    if (rows->rows < 200 || rows->margins[0] == 0)
        return pull_to_labels(nullptr, rows, gradients, hessians, error);
    *error = {"the fan fell off"};
    return GB_ERROR_IO;
}

TEST(Workers, OneFailureEndsAllWithItsCause) {
    Rows rows = plain_rows();
    EXPECT_THAT(outcome(rows, {}, {}, false, fail_on_many_rows),
                Each("failed: worker 2: the fan fell off"));
    EXPECT_THAT(outcome(rows, {}, {}, true, fail_on_many_rows),
                Each(HasSubstr("the fan fell off")));
    EXPECT_THAT(outcome(rows, {}, {{"backend", "abacus"}}, false),
                Each(HasSubstr("worker 2: unknown backend 'abacus'")));
    rows.table.labels[135] = NAN;
    for (const bool abandons : {false, true})
        EXPECT_THAT(outcome(rows, {}, {}, abandons),
                    Each(HasSubstr("the label of row 6 (counting from 1) is nan")));
}

TEST(Workers, ThoseThatDifferAreRefused) {
    Rows rows = plain_rows();
    EXPECT_THAT(outcome(rows, {}, {{"threads", "2"}, {"backend", "reference"}}, false),
                Each("trained"));
    EXPECT_THAT(
        outcome(rows, {}, {{"gamma", "1"}}, false),
        Each("failed: workers 0 and 2 differ in gamma; only backend and threads may differ"));
    for (int64_t row = 0; row < rows.table.rows; row++)
        rows.groups.push_back(40 + row / 20);
    EXPECT_THAT(
        outcome(rows, {}, {}, false),
        Each(HasSubstr(
            "worker 2: group 46, which row 1 (counting from 1) is in, also has rows on worker 1")));
}

} // namespace
