// Every objective through the public API.
#include "examples.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace {

using namespace support;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using Numbers = std::vector<double>;

Numbers intercepts_of(const Model &model) {
    const gb_forest &forest = forest_of(model);
    return {forest.intercepts, forest.intercepts + forest.outputs};
}

uint32_t outputs_for(const Examples &examples, const Settings &settings) {
    return forest_of(fit(examples, settings + Settings{{"rounds", "0"}})).outputs;
}

TEST(Objectives, EachImprovesItsOwnMetricOnUnseenRows) {
    for (const Settings &settings : all_objectives()) {
        SCOPED_TRACE(testing::PrintToString(settings));
        const Examples seen = examples_for(settings[0].second, 1500, 1);
        const Examples unseen = examples_for(settings[0].second, 1000, 2);
        const auto score = [&](const char *rounds) {
            const Settings own = {
                {"rounds", rounds}, {"max_depth", "3"}, {"min_child_weight", "0.01"}};
            return evaluate(fit(seen, settings + own), unseen).begin()->second;
        };
        const double sign = unseen.groups.empty() ? 1 : -1;
        EXPECT_LT(sign * score("40"), sign * score("0") - 0.03);
    }
}

// The history is in the file, so this covers each metric too.
TEST(Objectives, GiveOneFileOnEveryBackendAndTheBitsOfEvaluation) {
    for (const Settings &objective : all_objectives()) {
        SCOPED_TRACE(testing::PrintToString(objective));
        Examples rows = examples_for(objective[0].second, 2300, 3);
        rows.offset(outputs_for(rows, objective));
        rows.weigh();
        const auto fitted = [&](const std::string &backend, const char *threads) {
            const Settings settings = objective + Settings{{"rounds", "2"},
                                                           {"max_depth", "2"},
                                                           {"backend", backend},
                                                           {"threads", threads}};
            const Dataset dataset = rows.dataset(settings);
            const Watching options({dataset});
            return train(dataset, settings, &options);
        };
        const Model expected = fitted("reference", "1");
        for (const std::string &backend : training_backends())
            EXPECT_TRUE(bytes_of(fitted(backend, "3")) == bytes_of(expected)) << backend;

        const auto [name, value] = *evaluate(expected, rows, objective).begin();
        EXPECT_EQ(series(gb_model_describe(expected.get())->history, "train-" + name).at(1), value);
    }
}

TEST(Objectives, RowsOfWeightZeroHaveNoSay) {
    for (const Settings &objective : all_objectives()) {
        Examples rows = examples_for(objective[0].second, 400, 5);
        rows.weigh();
        Examples other = rows;
        for (int64_t row = 0; row < rows.rows; row++) {
            if (rows.weights[row] > 0) continue;
            other.labels[row] = rows.labels[0];
            if (!rows.upper_bounds.empty()) other.upper_bounds[row] = rows.upper_bounds[0];
        }
        const Settings settings = objective + Settings{{"rounds", "3"}};
        EXPECT_THAT(predict(fit(other, settings), rows.matrix()),
                    Pointwise(DoubleNear(1e-6), predict(fit(rows, settings), rows.matrix())))
            << objective[0].second;
    }
}

TEST(Objectives, LightGbmsSpellingsAreTheSameObjectives) {
    const Examples rows = examples_for("rank:map", 50, 1);
    for (const auto &[alias, name] : Settings{{"regression_l1", "reg:absoluteerror"},
                                              {"huber", "reg:pseudohubererror"},
                                              {"poisson", "count:poisson"},
                                              {"tweedie", "reg:tweedie"},
                                              {"lambdarank", "rank:ndcg"}})
        EXPECT_EQ(gb_model_describe(fit(rows, {{"objective", alias}}).get())->objective, name);
}

TEST(Intercepts, MinimiseTheLossGivenTheOffsets) {
    for (const Settings &objective : all_objectives()) {
        const std::string &name = objective[0].second;
        const auto has = [&](const char *part) { return name.find(part) != std::string::npos; };
        if (has("rank") || has("cox") || has("hinge") || has("logistic")) continue;
        Examples rows = examples_for(name, 500, 6);
        rows.weigh();
        const uint32_t outputs = outputs_for(rows, objective);
        if (outputs > 1 && !has("multi")) continue; // Several levels are not fitted to that end.
        const bool exact = !has("gamma") && !has("tweedie") && !has("squaredlog");
        if (exact) rows.offset(outputs);
        rows.offsets.resize(rows.rows * (rows.offset_columns = outputs));

        const Model model = fit(rows, objective + Settings{{"rounds", "0"}});
        const double best = evaluate(model, rows).begin()->second;
        for (const double move : {-0.02, 0.02}) {
            Examples moved = rows;
            for (int64_t row = 0; row < rows.rows; row++)
                moved.offsets[row * outputs + outputs - 1] += move;
            EXPECT_GT(evaluate(model, moved).begin()->second, best) << name;
        }
    }
}

TEST(Intercepts, AreWeightedQuantilesOrTheBaseScore) {
    Examples rows;
    static_cast<Table &>(rows) = {5, 1, {0, 0, 0, 0, 0}, {50, 10, 40, 20, 30}, {1, 1, 0, 1, 7}};
    const auto found = [&](const Settings &settings) { return intercepts_of(fit(rows, settings)); };
    EXPECT_THAT(found({{"objective", "quantile"}, {"quantile_alpha", "0.05,0.15,0.85,0.95"}}),
                ElementsAre(10, 20, 30, 50));
    EXPECT_THAT(found({{"objective", "mae"}}), ElementsAre(30));
    EXPECT_THAT(found({{"objective", "gamma"}, {"base_score", "8"}}),
                ElementsAre(DoubleNear(std::log(8), 1e-12)));
}

TEST(Intercepts, AreNotDraggedOutOfReachByAFewHugeLabels) {
    Examples rows = examples_for("reg:squarederror", 2000, 1);
    const auto intercept = [&](double outlier) {
        rows.labels[7] = outlier;
        return intercepts_of(fit(rows, {{"rounds", "0"}})).at(0);
    };
    EXPECT_NEAR(intercept(2e5), 100, 1);
    EXPECT_NEAR(intercept(1e9), 0, 1);
}

TEST(Intercepts, OfHingeAreTheMeanSign) {
    Examples rows;
    static_cast<Table &>(rows) = {3, 1, {0, 0, 0}, {0, 1, 0}};
    const Settings hinge = {{"objective", "binary:hinge"}};
    EXPECT_THAT(intercepts_of(fit(rows, hinge)), ElementsAre(testing::DoubleNear(-1.0 / 3, 1e-12)));
    EXPECT_THAT(intercepts_of(fit(rows, hinge + Settings{{"scale_pos_weight", "3"}})),
                ElementsAre(testing::DoubleNear(0.2, 1e-12)));
}

TEST(Offsets, AreAddedBeforeTheLink) {
    Examples rows = examples_for("count:poisson", 300, 7);
    rows.offset(1);
    const Model model = fit(rows, {{"objective", "count:poisson"}, {"rounds", "3"}});
    Numbers expected = predict(model, rows.matrix());
    for (int64_t row = 0; row < rows.rows; row++)
        expected[row] *= std::exp(rows.offsets[row]);
    EXPECT_THAT(predict_with_offsets(model, rows), Pointwise(DoubleNear(1e-12), expected));
    rows.offsets[4] = NAN;
    EXPECT_THAT(failure_of([&] { predict_with_offsets(model, rows); }),
                HasSubstr("offset of row 5"));
}

TEST(Targets, SeveralAreEachLearnedAsIfAlone) {
    for (const char *objective : {"reg:squarederror", "reg:absoluteerror", "binary:logistic"}) {
        Examples both = examples_for(objective, 300, 8), second = both;
        const Examples first = both;
        std::rotate(second.labels.begin(), second.labels.begin() + 1, second.labels.end());
        both.targets = 2;
        both.labels.clear();
        const Settings settings = {{"objective", objective}, {"rounds", "4"}};
        const Numbers alone[] = {predict(fit(first, settings), both.matrix()),
                                 predict(fit(second, settings), both.matrix())};
        Numbers expected;
        for (int64_t row = 0; row < both.rows; row++) {
            both.labels.insert(both.labels.end(), {first.labels[row], second.labels[row]});
            expected.insert(expected.end(), {alone[0][row], alone[1][row]});
        }
        EXPECT_EQ(predict(fit(both, settings), both.matrix()), expected) << objective;
    }
}

TEST(Parameters, ScalePosWeightWeighsTheSecondClass) {
    const Examples rows = examples_for("binary:logistic", 200, 9);
    Examples weighted = rows;
    for (const double label : rows.labels)
        weighted.weights.push_back(label == 1 ? 4 : 1);
    EXPECT_EQ(bytes_of(fit(rows, {{"scale_pos_weight", "4"}, {"rounds", "5"}})),
              bytes_of(fit(weighted, {{"rounds", "5"}})));
}

TEST(Parameters, PoissonLimitsItsStepUnlessToldOtherwise) {
    const Examples rows = examples_for("count:poisson", 200, 10);
    const Settings settings = {{"objective", "count:poisson"}, {"rounds", "3"}};
    const std::string usual = bytes_of(fit(rows, settings));
    EXPECT_EQ(usual, bytes_of(fit(rows, settings + Settings{{"max_delta_step", "0.7"}})));
    EXPECT_NE(usual, bytes_of(fit(rows, settings + Settings{{"max_delta_step", "0"}})));
}

TEST(Ranking, OneHugeGroupAndManyTimesAreNotQuadratic) {
    for (const char *objective : {"rank:ndcg", "survival:cox"}) {
        Examples rows = examples_for(objective, 300000, 11);
        std::fill(rows.groups.begin(), rows.groups.end(), 1);
        const Model model =
            fit(rows, {{"objective", objective}, {"rounds", "1"}, {"min_child_weight", "0"}});
        EXPECT_GT(forest_of(model).node_count, 1);
    }
}

gb_status squared_error(void *, const gb_scored_rows *rows, double *gradients, double *hessians,
                        gb_error *) {
    for (size_t cell = 0; cell < size_t{rows->rows} * rows->outputs; cell++) {
        gradients[cell] = rows->predictions[cell] - rows->labels[cell];
        hessians[cell] = 1;
    }
    return GB_OK;
}

TEST(CustomObjective, GrowsTheTreesOfTheBuiltInOneOnEveryBackend) {
    Examples rows = examples_for("reg:squarederror", 300, 12);
    rows.targets = 2;
    rows.labels.resize(600, 0.25);
    rows.weigh();
    rows.offset(2);
    Watching options;
    options.objective = squared_error;
    const Numbers expected =
        predict(fit(rows, {{"rounds", "2"}, {"base_score", "0"}}), rows.matrix());
    for (const std::string &backend : training_backends()) {
        const Model model = fit(rows, {{"rounds", "2"}, {"backend", backend}}, &options);
        EXPECT_STREQ(gb_model_describe(model.get())->objective, "custom");
        EXPECT_EQ(predict(model, rows.matrix()), expected) << backend;
    }
}

TEST(CustomObjective, ItsFailuresAndBadDerivativesAreReported) {
    const Examples rows = examples_for("reg:squarederror", 30, 13);
    Watching options;
    options.objective = [](void *, const gb_scored_rows *, double *, double *, gb_error *error) {
        snprintf(error->message, sizeof error->message, "no luck");
        return GB_ERROR_IO;
    };
    EXPECT_EQ(failure_of([&] { fit(rows, {}, &options); }), "no luck");
    options.objective = [](void *, const gb_scored_rows *, double *, double *hessians, gb_error *) {
        hessians[6] = -1;
        return GB_OK;
    };
    EXPECT_THAT(failure_of([&] { fit(rows, {}, &options); }), HasSubstr("gave row 7"));
}

TEST(Refusals, NameTheRowAndTheObjective) {
    const std::vector<std::pair<std::string, double>> labels = {{"reg:squaredlogerror", -1},
                                                                {"reg:logistic", 1.5},
                                                                {"reg:gamma", 0},
                                                                {"reg:tweedie", -0.1},
                                                                {"count:poisson", -1},
                                                                {"binary:hinge", 0.5},
                                                                {"survival:aft", -2},
                                                                {"rank:ndcg", 32},
                                                                {"rank:ndcg", 0.5},
                                                                {"rank:map", 2}};
    for (const std::pair<std::string, double> &wrong : labels) {
        Examples rows = examples_for(wrong.first, 40, 14);
        rows.labels[11] = wrong.second;
        EXPECT_THAT(failure_of([&] {
                        fit(rows, {{"objective", wrong.first}});
                    }),
                    testing::AllOf(HasSubstr("row 12"), HasSubstr(wrong.first)));
    }
}

TEST(Refusals, NameTheParametersThatContradictEachOther) {
    const Examples rows = examples_for("reg:gamma", 40, 15);
    const std::vector<std::pair<Settings, std::string>> cases = {
        {{{"objective", "quantile"}, {"alpha", "0.9"}}, "needs quantile_alpha"},
        {{{"quantile_alpha", "0.9"}}, "quantile_alpha is set, but means nothing"},
        {{{"quantile_alpha", "0.9,0.1"}}, "rising numbers"},
        {{{"quantile_alpha", "0.9"}, {"expectile_alpha", "0.9"}}, "not both"},
        {{{"scale_pos_weight", "3"}}, "scale_pos_weight is set, but means nothing"},
        {{{"objective", "gamma"}, {"tweedie_variance_power", "1.2"}}, "means nothing to reg:gamma"},
        {{{"objective", "gamma"}, {"base_score", "0"}}, "needs it above 0"},
        {{{"objective", "rank:pairwise"}}, "each row's group"},
        {{{"eval_metric", "mlogloss"}}, "mlogloss cannot measure a model of reg:squarederror"},
        {{{"eval_metric", "quantile"}}, "needs quantile_alpha"},
        {{{"early_stopping_rounds", "5"}}, "needs a validation set"},
    };
    for (const std::pair<Settings, std::string> &wrong : cases)
        EXPECT_THAT(failure_of([&] { fit(rows, wrong.first); }), HasSubstr(wrong.second));
    EXPECT_EQ(failure_of([&] { fit(rows, {{"scale_pos_weight", "1.0"}}); }), "no failure");
}

TEST(Refusals, CoverWhatElseARowMayHave) {
    const auto refusal = [](const char *objective, const std::function<void(Examples &)> &spoil) {
        Examples rows = examples_for(objective, 40, 16);
        spoil(rows);
        return failure_of([&] { fit(rows, {{"objective", objective}}); });
    };
    EXPECT_THAT(refusal("multi:softprob", [](Examples &rows) { rows.offset(1); }),
                HasSubstr("1 offsets, but there are 4 outputs"));
    EXPECT_THAT(refusal("l2", [](Examples &rows) { rows.offsets.assign(40, INFINITY); }),
                HasSubstr("offset of row 1"));
    EXPECT_THAT(refusal("l2", [](Examples &rows) { rows.upper_bounds = rows.labels; }),
                HasSubstr("upper bounds are for survival:aft"));
    EXPECT_THAT(refusal("survival:aft", [](Examples &rows) { rows.upper_bounds[2] = NAN; }),
                HasSubstr("upper bound of row 3"));
    EXPECT_THAT(refusal("survival:cox", [](Examples &rows) { rows.labels.assign(40, -1); }),
                HasSubstr("needs an event"));
    EXPECT_THAT(
        refusal("survival:cox", [](Examples &rows) { rows.labels.resize(40 * ++rows.targets); }),
        HasSubstr("takes one label for each row"));
    EXPECT_THAT(refusal("rank:ndcg", [](Examples &rows) { rows.weights = rows.labels; }),
                HasSubstr("to have one weight"));
}

} // namespace
