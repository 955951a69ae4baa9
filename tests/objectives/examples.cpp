#include "examples.h"

#include "gb_random.h"

#include <algorithm>
#include <cmath>

namespace support {

double Examples::weight(int64_t row) const {
    return weights.empty() ? 1 : weights[row];
}

template <class T> static const T *data_or_null(const std::vector<T> &values) {
    return values.empty() ? nullptr : values.data();
}

gb_dataset_source Examples::source(const gb_matrix *features) const {
    return {sizeof(gb_dataset_source),
            features,
            labels.data(),
            data_or_null(weights),
            nullptr,
            targets,
            offset_columns,
            data_or_null(offsets),
            data_or_null(upper_bounds),
            data_or_null(groups)};
}

Dataset Examples::dataset(const Settings &settings, const Dataset &reference,
                          const Model &earlier) const {
    const gb_matrix features = matrix();
    gb_dataset_source parts = source(&features);
    parts.reference = reference.get();
    parts.earlier = earlier.get();
    gb_dataset *made;
    gb_error error;
    require(gb_dataset_create(&parts, make_params(settings).get(), &made, &error), error);
    return {made, gb_dataset_destroy};
}

void Examples::weigh() {
    for (int64_t row = 0; row < rows; row++) {
        const double unit = gb_random_unit(11, groups.empty() ? row : groups[row]);
        weights.push_back(unit < 0.1 ? 0 : 3 * unit);
    }
}

void Examples::offset(uint32_t outputs) {
    offset_columns = outputs;
    for (int64_t cell = 0; cell < rows * outputs; cell++)
        offsets.push_back(gb_random_unit(12, cell) - 0.3);
}

static double label_for(const std::string &objective, double signal, double luck) {
    const auto has = [&](const char *part) { return objective.find(part) != std::string::npos; };
    if (has("binary") || has("logistic") || has("map")) return signal > 0.3;
    if (has("multi") || has("rank")) return std::clamp(std::floor(signal + 1.5), 0.0, 3.0);
    if (has("poisson") || has("tweedie")) return std::floor(2 * luck * std::exp(signal / 2));
    if (has("cox")) return std::ceil(9 * std::exp(signal / 2)) * (luck < 0.3 ? -1 : 1);
    return has("gamma") || has("log") || has("aft") ? std::exp(signal / 2) : signal;
}

Examples examples_for(const std::string &objective, int64_t rows, uint64_t seed) {
    Examples made;
    static_cast<Table &>(made) = make_table(rows, 5, 0, seed, 0.03);
    for (int64_t row = 0; row < rows; row++) {
        const double luck = gb_random_unit(seed + 99, row);
        double &label = made.labels[row];
        label = label_for(objective, label + gb_random_unit(seed + 98, row) - 0.5, luck);
        if (objective.rfind("rank", 0) == 0)
            made.groups.push_back(-7 + 5 * int64_t(luck * luck * 12));
        if (objective != "survival:aft") continue;
        made.upper_bounds.push_back(luck < 0.2 ? INFINITY : luck < 0.5 ? 1.5 * label : label);
        if (luck > 0.9) label = 0;
    }
    return made;
}

const std::vector<Settings> &all_objectives() {
    const auto with = [](const char *objective, const Settings &rest = {}) {
        return Settings{{"objective", objective}} + rest;
    };
    static const std::vector<Settings> all = {
        with("reg:squarederror"),
        with("reg:squaredlogerror"),
        with("reg:logistic"),
        with("reg:pseudohubererror", {{"huber_slope", "0.7"}}),
        with("reg:absoluteerror"),
        with("reg:quantileerror", {{"quantile_alpha", "0.8"}}),
        with("reg:quantileerror", {{"quantile_alpha", "[0.4, 0.5, 0.9]"}}),
        with("reg:expectileerror", {{"expectile_alpha", "0.2"}}),
        with("reg:expectileerror", {{"expectile_alpha", "0.1,0.5,0.8"}}),
        with("reg:gamma"),
        with("reg:tweedie", {{"tweedie_variance_power", "1.3"}}),
        with("count:poisson"),
        with("binary:logistic", {{"scale_pos_weight", "1.5"}}),
        with("binary:logitraw"),
        with("binary:hinge"),
        with("multi:softprob"),
        with("survival:cox"),
        with("survival:aft"),
        with("survival:aft", {{"aft_loss_distribution", "logistic"}}),
        with("survival:aft",
             {{"aft_loss_distribution", "extreme"}, {"aft_loss_distribution_scale", "0.6"}}),
        with("rank:pairwise"),
        with("rank:ndcg"),
        with("rank:ndcg", {{"lambdarank_pair_method", "mean"}, {"ndcg_exp_gain", "False"}}),
        with("rank:map", {{"lambdarank_num_pair_per_sample", "20"}}),
    };
    return all;
}

Settings operator+(Settings first, const Settings &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Model fit(const Examples &examples, const Settings &settings, const gb_train_options *options) {
    return train(examples.dataset(settings), settings, options);
}

std::vector<double> predict_with_offsets(const Model &model, const Examples &examples,
                                         bool margin) {
    gb_run_options options = on(nullptr);
    options.margin = margin;
    options.offsets = data_or_null(examples.offsets);
    return predict(model, examples.matrix(), options);
}

std::map<std::string, double> evaluate(const Model &model, const Examples &examples,
                                       const Settings &settings) {
    const gb_matrix features = examples.matrix();
    const gb_dataset_source source = examples.source(&features);
    gb_scores scores;
    gb_error error;
    require(
        gb_evaluate(model.get(), &source, make_params(settings).get(), nullptr, &scores, &error),
        error);
    std::map<std::string, double> values;
    for (uint32_t i = 0; i < scores.count; i++)
        values[scores.metrics[i].name] = scores.metrics[i].value;
    return values;
}

uint32_t rounds_of(const Model &model) {
    return forest_of(model).tree_count / gb_model_describe(model.get())->trees_per_round;
}

std::vector<std::string> series_names(const gb_history &history) {
    return {history.names, history.names + history.series_count};
}

std::vector<double> series(const gb_history &history, const std::string &name) {
    std::vector<double> values;
    for (size_t cell = 0; cell < size_t{history.rounds} * history.series_count; cell++)
        if (history.names[cell % history.series_count] == name)
            values.push_back(history.values[cell]);
    return values;
}

Watching::Watching(const std::vector<Dataset> &datasets)
    : gb_train_options{sizeof(gb_train_options)}, held(datasets) {
    for (const Dataset &dataset : held)
        sets.push_back({nullptr, dataset.get()});
    validation = sets.data();
    validation_count = static_cast<uint32_t>(sets.size());
}

} // namespace support
