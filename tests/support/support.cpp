#include "support.h"

#include "gb_random.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace support {

void require(gb_status status, const gb_error &error) {
    if (status != GB_OK) throw Failure(status, error);
}

std::string failure_of(const std::function<void()> &call) {
    try {
        call();
    } catch (const Failure &failure) {
        return failure.what();
    }
    return "no failure";
}

gb_matrix Table::matrix() const {
    return gb_matrix_dense(values.data(), GB_FLOAT64, rows, columns);
}

double &Table::at(int64_t row, int64_t column) {
    return values[row * columns + column];
}

Table make_table(int64_t rows, int64_t columns, int classes, uint64_t seed, double missing) {
    uint64_t drawn = 0;
    const auto unit = [&] { return gb_random_unit(gb_random(seed, 0), drawn++); };
    Table table{rows, columns, std::vector<double>(rows * columns)};
    for (int64_t row = 0; row < rows; row++) {
        double score = unit() - 0.5;
        for (int64_t column = 0; column < columns; column++) {
            const double value = 4 * unit() - 2;
            score += (column % 2 ? std::sin(2 * value) : value) / static_cast<double>(1 + column);
            table.at(row, column) = column % 3 == 2 ? std::round(value) : value;
            if (unit() < missing) table.at(row, column) = NAN;
        }
        const double place = std::floor(classes / (1 + std::exp(-2 * score)));
        table.labels.push_back(classes ? place : score);
    }
    return table;
}

// Under any of its spellings.
static bool is_set(const Settings &settings, const std::string &name) {
    size_t index = 0;
    while (gb_param_describe(index)->name != name)
        index++;
    const std::string spellings = " " + name + " " + gb_param_describe(index)->aliases + " ";
    return std::any_of(settings.begin(), settings.end(), [&](const auto &setting) {
        return spellings.find(" " + setting.first + " ") != std::string::npos;
    });
}

Params make_params(const Settings &settings) {
    gb_params *made = nullptr;
    gb_error error;
    require(gb_params_create(&made, &error), error);
    Params params(made, gb_params_destroy);
    for (const auto &[name, value] : settings)
        require(gb_params_set(made, name.c_str(), value.c_str(), &error), error);
    for (const auto &[name, value] : {std::pair{"rounds", "100"}, {"learning_rate", "0.1"}})
        if (!is_set(settings, name)) require(gb_params_set(made, name, value, &error), error);
    return params;
}

Dataset make_dataset(const Table &table, const Settings &settings, const gb_names *names,
                     const gb_matrix *features) {
    const gb_matrix matrix = features ? *features : table.matrix();
    gb_dataset_source source = {};
    source.size = sizeof source;
    source.matrix = &matrix;
    source.labels = table.labels.data();
    source.weights = table.weights.empty() ? nullptr : table.weights.data();
    source.names = names;
    gb_dataset *made = nullptr;
    gb_error error;
    require(gb_dataset_create(&source, make_params(settings).get(), &made, &error), error);
    return {made, gb_dataset_destroy};
}

Model train(const Dataset &dataset, const Settings &settings, const gb_train_options *options) {
    gb_model *made = nullptr;
    gb_error error;
    require(gb_train(dataset.get(), make_params(settings).get(), options, &made, &error), error);
    return {made, gb_model_destroy};
}

Model train(const Table &table, const Settings &settings) {
    return train(make_dataset(table, settings), settings);
}

Model model_from_info(const gb_model_info &info) {
    gb_model *made = nullptr;
    gb_error error;
    require(gb_model_create(&info, &made, &error), error);
    return {made, gb_model_destroy};
}

Model model_from_bytes(const std::string &bytes) {
    gb_model *made = nullptr;
    gb_error error;
    require(gb_model_from_bytes(bytes.data(), bytes.size(), &made, &error), error);
    return {made, gb_model_destroy};
}

std::string bytes_of(const Model &model) {
    size_t count = 0;
    const void *const bytes = gb_model_bytes(model.get(), &count);
    return {static_cast<const char *>(bytes), count};
}

const gb_forest &forest_of(const Model &model) {
    return *gb_model_describe(model.get())->forest;
}

gb_run_options on(const char *backend, int32_t threads) {
    gb_run_options options = {};
    options.size = sizeof options;
    options.backend = backend;
    options.threads = threads;
    return options;
}

gb_run_options margins_on(const char *backend) {
    gb_run_options options = on(backend);
    options.margin = true;
    return options;
}

std::vector<double> predict(const Model &model, const gb_matrix &matrix,
                            const gb_run_options &options) {
    std::vector<double> predictions(matrix.rows * forest_of(model).outputs, NAN);
    gb_error error;
    require(gb_predict(model.get(), &matrix, &options, predictions.data(), &error), error);
    return predictions;
}

std::vector<float> explain(const Model &model, const gb_matrix &matrix,
                           const gb_run_options &options) {
    std::vector<float> values(matrix.rows * matrix.columns * forest_of(model).outputs, NAN);
    gb_error error;
    require(gb_explain(model.get(), &matrix, &options, values.data(), &error), error);
    return values;
}

std::vector<double> base_values(const Model &model, const gb_run_options &options) {
    std::vector<double> values(forest_of(model).outputs, NAN);
    gb_error error;
    require(gb_base_values(model.get(), &options, values.data(), &error), error);
    return values;
}

std::vector<std::string> usable_backends(gb_job job) {
    gb_backend_report *reports = nullptr;
    gb_error error;
    require(gb_backends_list(&reports, &error), error);
    std::vector<std::string> names;
    for (const gb_backend_report *report = reports; report; report = report->next)
        if (!report->problem && report->offers & 1U << job) names.emplace_back(report->name);
    gb_backends_destroy(reports);
    return names;
}

std::vector<std::string> training_backends() {
    std::vector<std::string> backends = usable_backends(GB_JOB_TRAIN);
#ifndef SANITIZED
    namespace fs = std::filesystem;
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path() / "plugins";
    for (const char *name : {"libgb_wave32.so", "libgb_wave64.so"})
        if (fs::exists(folder / name)) backends.push_back(folder / name);
#endif
    return backends;
}

} // namespace support
