// Each metric against its definition, worked out here from the model's predictions.
#include "examples.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

namespace {

using namespace support;
using Numbers = std::vector<double>;

struct Scored {
    Examples examples;
    Model model;
    Numbers predictions;
    int64_t outputs;

    explicit Scored(const std::string &objective, const Settings &settings = {})
        : examples(examples_for(objective, 400, 2)),
          model(fit(examples_for(objective, 300, 1),
                    Settings{{"objective", objective}, {"rounds", "4"}, {"max_depth", "3"}} +
                        settings)),
          predictions(predict(model, examples.matrix())), outputs(forest_of(model).outputs) {
        examples.weigh();
    }

    double mean(const std::function<double(int64_t)> &of_row) const {
        double total = 0, weight = 0;
        for (int64_t row = 0; row < examples.rows; row++) {
            total += examples.weight(row) * of_row(row);
            weight += examples.weight(row);
        }
        return total / weight;
    }

    // Of a function of a prediction and its label.
    double mean_of(const std::function<double(double, double)> &loss) const {
        return mean([&](int64_t row) { return loss(predictions[row], examples.labels[row]); });
    }

    void expect(const std::string &metric, double value, const Settings &settings = {}) const {
        const auto found = evaluate(model, examples, Settings{{"eval_metric", metric}} + settings);
        EXPECT_NEAR(found.at(metric), value, 1e-10) << metric;
    }
};

TEST(Metrics, OfRegression) {
    const Scored own("reg:gamma");
    const double squared = own.mean_of([](double p, double y) { return (p - y) * (p - y); });
    own.expect("mse", squared);
    own.expect("rmse", std::sqrt(squared));
    own.expect("rmsle", std::sqrt(own.mean_of([](double p, double y) {
                   return std::pow(std::log1p(p) - std::log1p(y), 2);
               })));
    own.expect("mae", own.mean_of([](double p, double y) { return std::fabs(p - y); }));
    own.expect("mape", own.mean_of([](double p, double y) { return std::fabs(p / y - 1); }));
    own.expect("mphe", own.mean_of([](double p, double y) { return 2 * std::hypot(2, p - y) - 4; }),
               {{"huber_slope", "2"}});
    own.expect("poisson-nloglik", own.mean_of([](double p, double y) {
        return -std::log(std::pow(p, y) * std::exp(-p) / std::tgamma(y + 1));
    }));
    own.expect("gamma-nloglik",
               own.mean_of([](double p, double y) { return -std::log(std::exp(-y / p) / p); }));
    own.expect("gamma-deviance",
               own.mean_of([](double p, double y) { return 2 * (std::log(p / y) + y / p - 1); }));
    own.expect("tweedie-nloglik@1.2", own.mean_of([](double p, double y) {
        return y * std::pow(p, -0.2) / 0.2 + std::pow(p, 0.8) / 0.8;
    }));
}

TEST(Metrics, OfQuantilesAndExpectilesUseTheModelsLevels) {
    const Numbers levels = {0.48, 0.5, 0.9};
    for (const std::string kind : {"quantile", "expectile"}) {
        const Scored own("reg:" + kind + "error",
                         {{kind + "_alpha", "0.48 0.5 0.9"}, {"eta", "1"}});
        own.expect(kind, own.mean([&](int64_t row) {
            double total = 0;
            for (int k = 0; k < 3; k++) {
                const double miss = own.examples.labels[row] - own.predictions[3 * row + k];
                total += (miss > 0 ? levels[k] : 1 - levels[k]) *
                         std::pow(std::fabs(miss), kind == "quantile" ? 1 : 2);
            }
            return total / 3;
        }));
    }
}

TEST(Metrics, OfQuantilesThatTheModelDoesNotSort) {
    Scored own("reg:quantileerror", {{"quantile_alpha", "0.48 0.5"}, {"eta", "1"}});
    gb_model_info info = *gb_model_describe(own.model.get());
    gb_forest forest = *info.forest;
    forest.link = GB_LINK_IDENTITY;
    info.forest = &forest;
    own.model = model_from_info(info);
    const Numbers margins = predict(own.model, own.examples.matrix());
    ASSERT_NE(margins, own.predictions);
    own.expect("quantile", own.mean([&](int64_t row) {
        const double low = own.examples.labels[row] - margins[2 * row];
        const double high = own.examples.labels[row] - margins[2 * row + 1];
        return (std::max(0.48 * low, -0.52 * low) + std::fabs(high) / 2) / 2;
    }));
}

// The chance that a row of the class outranks one that is not, among the rows that `counts`.
double area(
    const Scored &own, int64_t output, const std::function<bool(double)> &is_hit,
    const std::function<bool(int64_t)> &counts = [](int64_t) { return true; }) {
    const Examples &rows = own.examples;
    double won = 0, all = 0;
    for (int64_t a = 0; a < rows.rows; a++)
        for (int64_t b = 0; b < rows.rows; b++) {
            if (!counts(a) || !counts(b) || !is_hit(rows.labels[a]) || is_hit(rows.labels[b]))
                continue;
            const double lead = own.predictions[a * own.outputs + output] -
                                own.predictions[b * own.outputs + output];
            won += rows.weight(a) * rows.weight(b) * (lead > 0 ? 1 : lead == 0 ? 0.5 : 0);
            all += rows.weight(a) * rows.weight(b);
        }
    return won / all;
}

// Integrates precision in small steps along the straight lines between thresholds.
double precision_area(const Scored &own) {
    std::map<double, std::pair<double, double>, std::greater<>> steps;
    for (int64_t row = 0; row < own.examples.rows; row++) {
        steps[own.predictions[row]].first += own.examples.weight(row) * own.examples.labels[row];
        steps[own.predictions[row]].second += own.examples.weight(row);
    }
    const int parts = 20000;
    double hits = 0, seen = 0, total = 0;
    for (const auto &[score, step] : steps) {
        for (int part = 0; part < parts && step.first > 0; part++) {
            const double along = (part + 0.5) / parts;
            total +=
                step.first / parts * (hits + along * step.first) / (seen + along * step.second);
        }
        hits += step.first;
        seen += step.second;
    }
    return total / hits;
}

TEST(Metrics, OfTwoClasses) {
    const Scored own("binary:logistic");
    own.expect("logloss",
               own.mean_of([](double p, double y) { return -std::log(y == 1 ? p : 1 - p); }));
    own.expect("error", own.mean_of([](double p, double y) { return (p > 0.5) != (y == 1); }));
    own.expect("error@0.35",
               own.mean_of([](double p, double y) { return (p > 0.35) != (y == 1); }));
    own.expect("auc", area(own, 0, [](double label) { return label == 1; }));
    own.expect("aucpr", precision_area(own));

    const Scored raw("binary:logitraw");
    EXPECT_EQ(evaluate(raw.model, raw.examples), evaluate(own.model, own.examples));
    Examples one_class = own.examples;
    std::fill(one_class.labels.begin(), one_class.labels.end(), 1);
    EXPECT_TRUE(std::isnan(evaluate(own.model, one_class, {{"metric", "auc"}}).at("auc")));
}

TEST(Metrics, OfManyClasses) {
    const Scored own("multi:softprob");
    const auto label = [&](int64_t row) { return static_cast<int64_t>(own.examples.labels[row]); };
    own.expect("mlogloss", own.mean([&](int64_t row) {
        return -std::log(own.predictions[row * own.outputs + label(row)]);
    }));
    own.expect("merror", own.mean([&](int64_t row) {
        const double *const chances = &own.predictions[row * own.outputs];
        return std::max_element(chances, chances + own.outputs) - chances != label(row);
    }));
    Numbers areas;
    for (int output = 0; output < own.outputs; output++)
        areas.push_back(area(own, output, [&](double found) { return found == output; }));
    own.expect("auc", own.mean([&](int64_t row) { return areas[label(row)]; }));
}

TEST(Metrics, OfSurvival) {
    const Scored cox("survival:cox");
    const Numbers &times = cox.examples.labels;
    const double loss = cox.mean([&](int64_t row) {
        double risk = 0;
        for (int64_t other = 0; other < cox.examples.rows; other++)
            if (std::fabs(times[other]) >= times[row])
                risk += cox.examples.weight(other) * cox.predictions[other];
        return times[row] > 0 && risk > 0 ? -std::log(cox.predictions[row] / risk) : 0;
    });
    cox.expect("cox-nloglik", loss / cox.mean([&](int64_t row) { return times[row] > 0; }));

    const Scored aft("survival:aft", {{"aft_loss_distribution", "logistic"}});
    const Numbers &lower = aft.examples.labels, &upper = aft.examples.upper_bounds;
    aft.expect("aft-nloglik", aft.mean([&](int64_t row) {
        const double median = aft.predictions[row];
        if (lower[row] == upper[row]) return -std::log(median / std::pow(median + lower[row], 2));
        return -std::log(median / (median + lower[row]) - median / (median + upper[row]));
    }));
    aft.expect("interval-regression-accuracy", aft.mean([&](int64_t row) {
        return aft.predictions[row] >= lower[row] && aft.predictions[row] <= upper[row];
    }));
}

// Over the groups, of a function of their labels in the order of the predictions.
double group_mean(const Scored &own, const std::function<double(const Numbers &)> &quality) {
    std::map<int64_t, std::vector<int64_t>> groups;
    for (int64_t row = 0; row < own.examples.rows; row++)
        groups[own.examples.groups[row]].push_back(row);
    double total = 0, weight = 0;
    for (auto &[number, rows] : groups) {
        std::stable_sort(rows.begin(), rows.end(), [&](int64_t a, int64_t b) {
            return own.predictions[a] > own.predictions[b];
        });
        Numbers ranked;
        for (const int64_t row : rows)
            ranked.push_back(own.examples.labels[row]);
        total += own.examples.weight(rows[0]) * quality(ranked);
        weight += own.examples.weight(rows[0]);
    }
    return total / weight;
}

double ndcg(const Numbers &ranked, size_t top, bool exponential, double if_none) {
    Numbers ideal = ranked;
    std::sort(ideal.rbegin(), ideal.rend());
    double found = 0, best = 0;
    for (size_t i = 0; i < std::min(top, ranked.size()); i++) {
        found += (exponential ? std::exp2(ranked[i]) - 1 : ranked[i]) / std::log2(i + 2);
        best += (exponential ? std::exp2(ideal[i]) - 1 : ideal[i]) / std::log2(i + 2);
    }
    return best > 0 ? found / best : if_none;
}

double relevant(const Numbers &ranked, size_t top) {
    return static_cast<double>(std::count_if(&ranked[0], &ranked[0] + std::min(top, ranked.size()),
                                             [](double label) { return label > 0; }));
}

double average_precision(const Numbers &ranked, size_t top) {
    double total = 0;
    for (size_t i = 0; i < std::min(top, ranked.size()); i++)
        total += ranked[i] > 0 ? relevant(ranked, i + 1) / static_cast<double>(i + 1) : 0;
    const double most = std::min(relevant(ranked, ranked.size()), static_cast<double>(top));
    return most > 0 ? total / most : 1;
}

TEST(Metrics, OfRanking) {
    Scored own("rank:ndcg");
    for (int64_t row = 0; row < own.examples.rows; row++)
        if (own.examples.groups[row] == 3 || row % 2) own.examples.labels[row] = 0;
    own.expect("ndcg", group_mean(own, [](const Numbers &r) { return ndcg(r, 999, true, 1); }));
    own.expect("ndcg@5-", group_mean(own, [](const Numbers &r) { return ndcg(r, 5, true, 0); }));
    own.expect("ndcg@40", group_mean(own, [](const Numbers &r) { return ndcg(r, 40, false, 1); }),
               {{"ndcg_exp_gain", "false"}});
    own.expect("map", group_mean(own, [](const Numbers &r) { return average_precision(r, 999); }));
    own.expect("map@4", group_mean(own, [](const Numbers &r) { return average_precision(r, 4); }));
    own.expect("pre@3", group_mean(own, [](const Numbers &r) { return relevant(r, 3) / 3; }));

    std::map<int64_t, double> weights;
    for (int64_t row = 0; row < own.examples.rows; row++)
        weights[own.examples.groups[row]] = own.examples.weight(row);
    double total = 0, weight = 0;
    for (const std::pair<const int64_t, double> &group : weights) {
        const double found = area(
            own, 0, [](double label) { return label > 0; },
            [&](int64_t row) { return own.examples.groups[row] == group.first; });
        total += std::isnan(found) ? 0 : group.second * found;
        weight += std::isnan(found) ? 0 : group.second;
    }
    own.expect("auc", total / weight);
}

TEST(Metrics, AreListedInAnyUsualWayAndUnderAliases) {
    const Scored own("reg:squarederror");
    using testing::Key;
    for (const char *list : {"['l1', \"rmse\"]", "mae,rmse", "rmse mae l2_root"})
        EXPECT_THAT(evaluate(own.model, own.examples, {{"eval_metric", list}}),
                    testing::ElementsAre(Key("mae"), Key("rmse")));
    for (const char *wrong : {"rmes", "rmse@3", "ndcg@0", "ndcg@1.5", "auc-", "tweedie-nloglik@2"})
        EXPECT_THAT(failure_of([&] {
                        make_params({{"eval_metric", wrong}});
                    }),
                    testing::HasSubstr("eval_metric must be"));
}

TEST(Importances, AreTotalsOverTheSplitsOfEachFeature) {
    const Table table = {8,
                         3,
                         {0, 7, 0, 0, 7, 0, 0, 7, 1, 0, 7, 1, 1, 7, 0, 1, 7, 0, 1, 7, 1, 1, 7, 1},
                         {0, 0, 2, 2, 10, 10, 12, 12}};
    const Model model = train(table, {{"rounds", "1"}, {"eta", "1"}, {"lambda", "0"}});
    gb_importance found[3];
    gb_error error;
    require(gb_importances(model.get(), nullptr, found, &error), error);
    using testing::DoubleNear;
    EXPECT_THAT(found, testing::ElementsAre(testing::FieldsAre(DoubleNear(200, 1e-3), 8, 1),
                                            testing::FieldsAre(0, 0, 0),
                                            testing::FieldsAre(DoubleNear(8, 1e-3), 8, 2)));
}

} // namespace
