// A scene is a small use of the public API. It passes the calls that are to meet a fault to
// `attempt`, and returns everything that they produced.
#ifndef GB_TESTS_SCENES_H
#define GB_TESTS_SCENES_H

#include "meeting.h"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

using namespace support;

// Returns when the call has succeeded, which may take a second try.
void attempt(const std::function<gb_status(gb_error *)> &call);

struct Scene {
    const char *name;
    // Prepares what can be shared, and gives the scene itself.
    std::function<std::function<std::string()>(const char *backend)> prepare;
};

template <typename Item> std::string bytes_in(const Item *items, size_t count) {
    return {reinterpret_cast<const char *>(items), count * sizeof *items};
}

// What a call makes through its last argument but one.
template <typename Object, typename Call>
std::shared_ptr<Object> attempt_to_make(void (*destroy)(Object *), const Call &call) {
    Object *made = nullptr;
    attempt([&](gb_error *error) { return call(&made, error); });
    return {made, destroy};
}

inline std::string scratch_path(const std::string &name) {
    return std::filesystem::temp_directory_path() / name;
}

inline std::string read_file(const std::string &path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

// ---- Tables -------------------------------------------------------------------------------------

constexpr int64_t ROWS = 120, COLUMNS = 5, CATEGORICAL = 3, RARE = 4, LEVELS = 6;

// With a categorical column, one that is listed for being mostly zero, and groups.
struct Sample : Table {
    explicit Sample(int classes, int64_t width = COLUMNS)
        : Table(make_table(ROWS, width, classes, 1, 0.05)), levels(width) {
        static const char *const level_names[LEVELS] = {"a", "b", "c", "d", "e", "f"};
        levels[CATEGORICAL] = {LEVELS, level_names};
        for (int64_t row = 0; row < rows; row++) {
            at(row, CATEGORICAL) = static_cast<double>(row % 3 + (labels[row] > 0 ? 3 : 0));
            at(row, RARE) = row == 7;
            weights.push_back(static_cast<double>(1 + row / 10 % 2));
            groups.push_back(row / 10);
            for (int32_t column = 0; column < width; column++)
                if (at(row, column) != 0)
                    stored.push_back(at(row, column)), indices.push_back(column);
            starts.push_back(static_cast<int64_t>(stored.size()));
        }
    }

    gb_matrix sparse() const {
        gb_matrix made = gb_matrix_dense(stored.data(), GB_FLOAT64, rows, columns);
        made.row_starts = starts.data();
        made.indices = indices.data();
        return made;
    }

    gb_matrix separate() const {
        gb_matrix made = gb_matrix_dense(nullptr, GB_FLOAT64, rows, columns);
        made.context = const_cast<Sample *>(this);
        made.read = [](void *self, int64_t column, int64_t first, int64_t count, void *into) {
            for (int64_t i = 0; i < count; i++)
                static_cast<double *>(into)[i] = static_cast<Sample *>(self)->at(first + i, column);
        };
        return made;
    }

    gb_names names() const {
        static const char *const features[COLUMNS] = {"v", "w", "x", "y", "z"};
        static const gb_attribute attribute = {"key", "value"};
        return {
            sizeof(gb_names), columns == COLUMNS ? features : nullptr, 0, nullptr, 1, &attribute,
            levels.data()};
    }

    std::vector<gb_levels> levels;
    std::vector<int64_t> groups, starts = {0};
    std::vector<double> stored;
    std::vector<int32_t> indices;
};

inline gb_matrix on_device(gb_matrix matrix) {
    matrix.space = EMULATED_SPACE;
    return matrix;
}

// A sample's rows from `first` on. It points into itself.
struct Source : gb_dataset_source {
    Source(const Sample &sample, gb_matrix features, int64_t first = 0)
        : gb_dataset_source{sizeof(gb_dataset_source), &own_matrix, &sample.labels[first],
                            &sample.weights[first], &own_names},
          own_matrix(features), own_names(sample.names()) {
        groups = &sample.groups[first];
    }
    Source(const Source &) = delete;

    gb_matrix own_matrix;
    gb_names own_names;
};

inline Settings small(const char *backend, Settings more = {}) {
    more.insert(more.begin(), {{"backend", backend},
                               {"max_depth", "2"},
                               {"rounds", "1"},
                               {"max_bin", "16"},
                               {"threads", "2"},
                               {"min_child_weight", "0"}});
    return more;
}

inline Dataset dataset_of(const gb_dataset_source &source, const Settings &settings) {
    gb_dataset *made;
    gb_error error;
    require(gb_dataset_create(&source, make_params(settings).get(), &made, &error), error);
    return {made, gb_dataset_destroy};
}

inline Model model_of(const Sample &sample, const Settings &more = {}) {
    const Settings settings = small("omp", more);
    return train(dataset_of(Source(sample, sample.matrix()), settings), settings);
}

// ---- Datasets -----------------------------------------------------------------------------------

// A dataset is judged by the model that it gives, on the CPU if it can move there.
inline std::string try_dataset(
    const gb_dataset_source &source, const char *backend,
    const std::function<void()> &before = [] {}) {
    const Params params = make_params(small(backend));
    const Dataset dataset = attempt_to_make(gb_dataset_destroy, [&](auto made, gb_error *error) {
        before();
        return gb_dataset_create(&source, params.get(), made, error);
    });
    const bool stays = source.matrix && source.matrix->space != GB_SPACE_HOST;
    return bytes_of(train(dataset, small(stays ? backend : "omp")));
}

template <typename Form> auto whole_table(Form form, int64_t width = COLUMNS) {
    return [=](const char *backend) {
        return [=, sample = Sample(2, width)] {
            return try_dataset(Source(sample, form(sample)), backend);
        };
    };
}

// Three batches, whose categories are named and renumbered after the first reading.
struct Batches {
    static gb_status next(void *context, gb_batch *batch, gb_error *) {
        Batches &self = *static_cast<Batches *>(context);
        if (self.first == ROWS) return GB_OK;
        self.matrix = gb_matrix_dense(&self.sample.values[self.first * COLUMNS], GB_FLOAT64,
                                      ROWS / 3, COLUMNS);
        self.matrix.space = self.space;
        batch->matrix = &self.matrix;
        batch->labels = &self.sample.labels[self.first];
        self.first += ROWS / 3;
        return GB_OK;
    }

    static gb_status rewind(void *context, gb_error *) {
        EXPECT_EQ(std::exchange(static_cast<Batches *>(context)->first, 0), ROWS);
        return GB_OK;
    }

    static gb_status name(void *context, gb_late_names *late, gb_error *) {
        static const double reversed[LEVELS] = {5, 4, 3, 2, 1, 0};
        static const gb_renumbering renumberings[COLUMNS] = {{}, {}, {}, {LEVELS, reversed}};
        late->names = &static_cast<Batches *>(context)->names;
        late->categories = renumberings;
        return GB_OK;
    }

    const Sample &sample;
    int32_t space;
    gb_names names = sample.names();
    gb_matrix matrix = {};
    int64_t first = 0;
};

inline auto in_batches(bool rewinds, size_t kept_bytes, int32_t space = GB_SPACE_HOST) {
    return [=](const char *backend) {
        return [=, sample = Sample(2)] {
            Batches state = {sample, space};
            const gb_batches batches = {
                sizeof batches, Batches::next, rewinds ? Batches::rewind : nullptr,
                Batches::name,  &state,        kept_bytes};
            gb_dataset_source source = {sizeof source};
            source.batches = &batches;
            return try_dataset(source, backend, [&] { state.first = 0; });
        };
    };
}

inline auto continuing_with_validation(const char *backend) {
    return [=, sample = Sample(2), earlier = model_of(Sample(2))] {
        const Params params = make_params(small(backend));
        Source source(sample, sample.matrix());
        const auto create = [&](auto made, gb_error *error) {
            return gb_dataset_create(&source, params.get(), made, error);
        };
        source.earlier = earlier.get();
        const Dataset training = attempt_to_make(gb_dataset_destroy, create);
        source.earlier = nullptr;
        source.reference = training.get();
        const Dataset validation = attempt_to_make(gb_dataset_destroy, create);
        const gb_validation set = {nullptr, validation.get()};
        const gb_train_options options = {sizeof options, nullptr, nullptr, 1, 0, &set};
        return bytes_of(train(training, small("omp"), &options));
    };
}

// ---- Training -----------------------------------------------------------------------------------

struct Training {
    int classes;
    Settings settings;
    gb_train_options options = {sizeof options};
    bool validates = false;
    const char *binned_on = nullptr;
};

// Notes each round that it is told of.
inline bool note_round(void *rounds, const gb_progress *progress) {
    if (progress->rounds_done > 0)
        *static_cast<std::string *>(rounds) += std::to_string(progress->rounds_done);
    return true;
}

inline std::string try_training(const Dataset &dataset, const Params &params,
                                gb_train_options options) {
    std::string rounds;
    if (!options.progress) options.progress = note_round;
    options.context = &rounds;
    const Model model = attempt_to_make(gb_model_destroy, [&](auto made, gb_error *error) {
        rounds.clear();
        return gb_train(dataset.get(), params.get(), &options, made, error);
    });
    return bytes_of(model) + rounds;
}

inline auto training(const Training &task) {
    return [=](const char *backend) {
        const Sample sample(task.classes);
        const Settings binning = small(task.binned_on ? task.binned_on : backend);
        Source source(sample, sample.matrix());
        const Dataset dataset = dataset_of(source, binning);
        source.reference = dataset.get();
        return [=, params = make_params(small(backend, task.settings)),
                validation = dataset_of(source, binning)] {
            const gb_validation sets[] = {{nullptr, dataset.get()}, {nullptr, validation.get()}};
            gb_train_options options = task.options;
            options.validation_count = task.validates ? 2 : 0;
            options.validation = sets;
            return try_training(dataset, params, options);
        };
    };
}

inline gb_train_options with_callbacks() {
    static const gb_custom_metric metric = {
        "first", false, [](void *, const gb_scored_rows *rows, double *value, gb_error *) {
            return *value = rows->predictions[0], GB_OK;
        }};
    gb_train_options options = {sizeof options};
    options.metric_count = 1;
    options.metrics = &metric;
    options.objective = [](void *, const gb_scored_rows *rows, double *gradients, double *hessians,
                           gb_error *) {
        for (uint32_t row = 0; row < rows->rows; row++)
            gradients[row] = rows->predictions[row] - rows->labels[row], hessians[row] = 1;
        return GB_OK;
    };
    return options;
}

// The caller stops the first training after a round, and the second goes on from its checkpoint.
inline auto resuming(const char *backend) {
    const Sample sample(2);
    const Settings settings = small(backend, {{"rounds", "2"}});
    return [=, dataset = dataset_of(Source(sample, sample.matrix()), settings)] {
        const std::string path = scratch_path("checkpoint");
        gb_train_options options = {sizeof options, [](void *rounds, const gb_progress *progress) {
                                        return note_round(rounds, progress) &&
                                               progress->rounds_done < 1;
                                    }};
        options.checkpoint = path.c_str();
        options.checkpoint_rounds = 1;
        const std::string first = try_training(dataset, make_params(settings), options);

        const Model checkpoint = model_from_bytes(read_file(path));
        Source source(sample, sample.matrix());
        source.earlier = checkpoint.get();
        options.progress = nullptr;
        options.resume = true;
        const std::string second =
            try_training(dataset_of(source, small("omp")), make_params(settings), options);
        return first + second + read_file(path);
    };
}

// The caller stops it at the first trial round.
inline auto rehearsing(const char *backend) {
    const Sample sample(2);
    return [=, dataset = dataset_of(Source(sample, sample.matrix()), small(backend))] {
        gb_params *made;
        gb_error error;
        require(gb_params_create(&made, &error), error);
        const Params params(made, gb_params_destroy);
        require(gb_params_set(made, "max_depth", "1", &error), error);
        const auto stop = [](void *, const gb_progress *) { return false; };
        return try_training(dataset, params, {sizeof(gb_train_options), stop});
    };
}

inline auto cross_validating(const char *backend) {
    const Sample sample(2);
    const Settings settings = small(backend, {{"max_depth", "1"}});
    return [params = make_params(settings),
            dataset = dataset_of(Source(sample, sample.matrix()), settings)] {
        const auto result = attempt_to_make(gb_cross_validation_destroy, [&](auto made,
                                                                             gb_error *error) {
            return gb_cross_validate(dataset.get(), params.get(), nullptr, 2, nullptr, made, error);
        });
        return bytes_of({result, result->models[1]}) + bytes_in(result->means.values, 1);
    };
}

// The first of two workers has the backend. Both must fail, or neither.
inline auto among_workers(const char *backend) {
    return [=, sample = Sample(2)] {
        const Params params[] = {make_params(small(backend, {{"threads", "1"}})),
                                 make_params(small("cpu", {{"threads", "1"}}))};
        gb_status statuses[2];
        gb_error errors[2];
        const auto work = [&](const gb_workers &team) {
            const int64_t first = team.rank * ROWS / 2;
            const double *const values = &sample.values[first * COLUMNS];
            Source source(sample, gb_matrix_dense(values, GB_FLOAT64, ROWS / 2, COLUMNS), first);
            source.workers = &team;
            gb_dataset *dataset;
            gb_model *model = nullptr;
            gb_status &status = statuses[team.rank];
            status =
                gb_dataset_create(&source, params[team.rank].get(), &dataset, errors + team.rank);
            if (status == GB_OK)
                status =
                    gb_train(dataset, params[team.rank].get(), nullptr, &model, errors + team.rank);
            gb_dataset_destroy(dataset);
            return model ? bytes_of({model, gb_model_destroy}) : "";
        };
        Results models;
        attempt([&](gb_error *error) {
            models = run(2, work);
            EXPECT_EQ(statuses[0], statuses[1]);
            *error = errors[1];
            return statuses[1];
        });
        return models[0] + models[1];
    };
}

// ---- Predicting and explaining ------------------------------------------------------------------

constexpr int64_t SCORED_ROWS = 3;

// Each time on a fresh model, which no backend has prepared yet.
template <typename Use> auto scoring(Use use) {
    return [=](const char *backend) {
        const Sample sample(3);
        const Settings settings = {{"objective", "multi:softprob"}, {"max_depth", "3"}};
        return [=, bytes = bytes_of(model_of(sample, settings))] {
            return use(model_from_bytes(bytes).get(), sample, on(backend, 2));
        };
    };
}

template <typename Value>
using Method = gb_status (*)(const gb_model *, const gb_matrix *, const gb_run_options *, Value *,
                             gb_error *);

template <typename Value>
std::string try_method(Method<Value> method, const gb_model *model, gb_matrix matrix,
                       const gb_run_options &options) {
    matrix.rows = SCORED_ROWS;
    std::vector<Value> values(SCORED_ROWS * COLUMNS * COLUMNS * 3);
    attempt(
        [&](gb_error *error) { return method(model, &matrix, &options, values.data(), error); });
    return bytes_in(values.data(), values.size());
}

template <typename Value, typename Form>
auto running(Method<Value> method, Form form, bool approximate = false) {
    return scoring([=](const gb_model *model, const Sample &sample, gb_run_options options) {
        options.approximate = approximate;
        return try_method(method, model, form(sample), options);
    });
}

inline auto against_background(gb_quantity quantity) {
    return scoring([=](const gb_model *model, const Sample &sample, gb_run_options options) {
        gb_matrix rows = sample.sparse();
        rows.rows = 4;
        const auto background = attempt_to_make(gb_background_destroy, [&](auto made, auto error) {
            return gb_background_create(model, &rows, quantity, &options, made, error);
        });
        options.background = background.get();
        options.labels = sample.labels.data();
        return try_method(gb_explain, model, sample.matrix(), options);
    });
}

inline std::string give_reasons(const gb_model *model, const Sample &sample,
                                const gb_run_options &options) {
    gb_matrix matrix = sample.matrix();
    matrix.rows = 1;
    const gb_reason_options choice = {sizeof choice, 2};
    gb_reason reasons[3 * 2];
    double bases[3];
    attempt([&](gb_error *error) {
        return gb_explain_reasons(model, &matrix, &options, &choice, reasons, error);
    });
    attempt([&](gb_error *error) { return gb_base_values(model, &options, bases, error); });
    return bytes_in(reasons, std::size(reasons)) + bytes_in(bases, std::size(bases));
}

template <typename Form> auto evaluating(Form form) {
    return scoring([=](const gb_model *model, const Sample &sample, gb_run_options options) {
        const Source source(sample, form(sample));
        const Params params = make_params({{"eval_metric", "auc,mlogloss"}});
        gb_scores scores;
        attempt([&](gb_error *error) {
            return gb_evaluate(model, &source, params.get(), &options, &scores, error);
        });
        return bytes_in(&scores.metrics[0].value, 1) + bytes_in(&scores.metrics[1].value, 1);
    });
}

// ---- Models and parameters ----------------------------------------------------------------------

inline std::string try_loading(const std::string &path) {
    return bytes_of(attempt_to_make(gb_model_destroy, [&](auto made, gb_error *error) {
        return gb_model_load(path.c_str(), made, error);
    }));
}

// A failure must leave the old file as it was.
inline auto through_file(const char *format) {
    return [=](const char *) {
        return [=, model = model_of(Sample(2))] {
            const std::string path = scratch_path("model");
            std::ofstream(path) << "old";
            attempt([&](gb_error *error) {
                EXPECT_EQ(read_file(path), "old");
                return gb_model_export(model.get(), format, path.c_str(), error);
            });
            return read_file(path) + try_loading(path);
        };
    };
}

inline auto importing(const char *name) {
    return [=](const char *) { return [=] { return try_loading(MODELS + std::string(name)); }; };
}

inline auto through_memory(const char *) {
    return [model = model_of(Sample(2))] {
        const std::string bytes =
            bytes_of(attempt_to_make(gb_model_destroy, [&](auto made, gb_error *error) {
                return gb_model_create(gb_model_describe(model.get()), made, error);
            }));
        return bytes_of(attempt_to_make(gb_model_destroy, [&](auto made, gb_error *error) {
            return gb_model_from_bytes(bytes.data(), bytes.size(), made, error);
        }));
    };
}

inline auto setting_parameters(const char *) {
    const Sample sample(2);
    return [dataset = dataset_of(Source(sample, sample.matrix()), small("omp"))] {
        const Params params = attempt_to_make(gb_params_destroy, gb_params_create);
        for (const auto &setting : small("omp", {{"monotone_constraints", "w:1"},
                                                 {"monotone_constraints", "v:-1"},
                                                 {"interaction_constraints", "[[0, 1], [3]]"},
                                                 {"eval_metric", "auc"}}))
            attempt([&](gb_error *error) {
                return gb_params_set(params.get(), setting.first.c_str(), setting.second.c_str(),
                                     error);
            });
        gb_model *model;
        gb_error error;
        require(gb_train(dataset.get(), params.get(), nullptr, &model, &error), error);
        return bytes_of({model, gb_model_destroy});
    };
}

inline auto listing_backends(const char *) {
    return [] {
        const auto reports = attempt_to_make(gb_backends_destroy, [&](auto made, gb_error *error) {
            return gb_backends_list(made, error);
        });
        std::string text;
        for (const gb_backend_report *own = reports.get(); own; own = own->next)
            text += own->name + std::to_string(own->chosen) + (own->problem ? "!" : "");
        return text;
    };
}

// ---- The lists ----------------------------------------------------------------------------------

inline const auto dense = std::mem_fn(&Sample::matrix);
inline const auto sparse = std::mem_fn(&Sample::sparse);
inline const auto separate = std::mem_fn(&Sample::separate);

inline std::vector<Scene> scenes_on_any_backend() {
    const gb_train_options plain = {sizeof plain};
    return {
        {"dense", whole_table(dense)},
        {"wide", whole_table(dense, 128)},
        {"sparse", whole_table(sparse)},
        {"separate columns", whole_table(separate)},
        {"batches read twice", in_batches(true, 0)},
        {"batches kept in memory", in_batches(true, 1 << 20)},
        {"batches kept in a file", in_batches(false, 0)},
        {"continuing", continuing_with_validation},

        {"validation",
         training(
             {2, {{"eval_metric", "auc,logloss"}, {"early_stopping_rounds", "1"}}, plain, true})},
        {"constraints", training({0,
                                  {{"monotone_constraints", "v:1"},
                                   {"interaction_constraints", "[[0, 3], [1, 2, 4]]"},
                                   {"subsample", "0.8"},
                                   {"num_parallel_tree", "2"},
                                   {"max_depth", "1"}}})},
        {"classes", training({3, {{"objective", "multi:softprob"}, {"max_depth", "1"}}})},
        {"ranking", training({3, {{"objective", "rank:ndcg"}, {"max_depth", "1"}}})},
        {"survival", training({0, {{"objective", "survival:cox"}, {"max_depth", "1"}}})},
        {"quantiles", training({0,
                                {{"objective", "reg:quantileerror"},
                                 {"quantile_alpha", "0.3"},
                                 {"max_depth", "1"}}})},
        {"leaf-wise", training({2, {{"num_leaves", "3"}}})},
        {"callbacks", training({2, {{"rounds", "2"}, {"max_depth", "1"}}, with_callbacks(), true})},
        {"moved bins", training({2, {{"max_depth", "1"}}, plain, true, "reference"})},
        {"checkpoints", resuming},
        {"rehearsal", rehearsing},
        {"cross-validation", cross_validating},
        {"workers", among_workers},

        {"predict", running(gb_predict, dense)},
        {"predict sparse", running(gb_predict, sparse)},
        {"leaves", running(gb_predict_leaves, separate)},
        {"shap", running(gb_explain, dense)},
        {"approximate", running(gb_explain, dense, true)},
        {"interactions", running(gb_explain_interactions, dense)},
        {"background", against_background(GB_QUANTITY_MARGIN)},
        {"loss", against_background(GB_QUANTITY_LOG_LOSS)},
        {"reasons", scoring(give_reasons)},
        {"evaluate", evaluating(dense)},
    };
}

inline std::vector<Scene> scenes_in_device_memory() {
    const auto dense_there = [](const Sample &sample) { return on_device(sample.matrix()); };
    const auto sparse_there = [](const Sample &sample) { return on_device(sample.sparse()); };
    return {
        {"resident", whole_table(dense_there)},
        {"resident sparse", whole_table(sparse_there)},
        {"resident batches", in_batches(false, 1 << 20, EMULATED_SPACE)},
        {"explain resident sparse", running(gb_explain, sparse_there)},
        {"evaluate resident", evaluating(dense_there)},
    };
}

inline std::vector<Scene> scenes_without_a_backend() {
    return {
        {"own file", through_file("gb")},         {"lightgbm", through_file("lightgbm")},
        {"xgboost", through_file("xgboost")},     {"ubjson", importing("xgboost.ubj")},
        {"catboost", importing("catboost.json")}, {"memory", through_memory},
        {"parameters", setting_parameters},
    };
}

#endif
