// Validation, early stopping, continuing, checkpoints and cross-validation.
#include "examples.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <unistd.h>

namespace {

using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<double>;

const gb_history &history_of(const Model &model) {
    return gb_model_describe(model.get())->history;
}

// Small enough, and fitted hard enough, to overfit within some tens of rounds.
struct Overfit {
    Examples rows, others;
    Settings settings;

    explicit Overfit(const std::string &objective = "binary:logistic")
        : rows(examples_for(objective, 300, 1)),
          others(examples_for(objective, 200, 2)), settings{{"objective", objective},
                                                            {"eta", "0.4"},
                                                            {"subsample", "0.8"},
                                                            {"min_child_weight", "0.1"}} {}

    Model run(const Settings &more, const Model &earlier = nullptr,
              const std::function<void(gb_train_options &)> &adjust = nullptr) const {
        const Dataset dataset = rows.dataset(settings + more, nullptr, earlier);
        Watching options({dataset, others.dataset({}, dataset)});
        if (adjust) adjust(options);
        return train(dataset, settings + more, &options);
    }
};

TEST(Validation, EverySetIsMeasuredByEveryMetricAndShownToTheCallback) {
    Numbers seen;
    const Model model = Overfit().run(
        {{"rounds", "5"}, {"eval_metric", "auc,error"}}, nullptr, [&](gb_train_options &options) {
            options.context = &seen;
            options.progress = [](void *context, const gb_progress *progress) {
                static_cast<Numbers *>(context)->push_back(
                    series(progress->latest, "valid-auc").at(0));
                return progress->rounds_done < 4;
            };
        });
    EXPECT_THAT(series_names(history_of(model)),
                ElementsAre("train-auc", "train-error", "valid-auc", "valid-error"));
    EXPECT_EQ(series(history_of(model), "valid-auc"), seen);
    EXPECT_EQ(rounds_of(model), 4);
}

bool follows_other_tables(const std::string &backend) {
    const gb_plugin *table;
    int32_t ordinal;
    gb_error error;
    require(gb_backend_table(backend.c_str(), &table, &ordinal, &error), error);
    return table->options & GB_OPTION_FOLLOWERS;
}

TEST(Validation, GivesTheBitsOfEvaluationWhereverTheSetsWereBinned) {
    Overfit own("rank:ndcg");
    own.rows.offset(1);
    own.others.offset(1);
    own.others.weigh();
    const Dataset dataset = own.rows.dataset({{"backend", "reference"}});
    const Watching options({own.others.dataset({}, dataset)});
    for (const std::string &backend : training_backends()) {
        if (!follows_other_tables(backend)) continue;
        const Settings settings = {
            {"rounds", "3"}, {"backend", backend}, {"objective", "rank:ndcg"}};
        const Model model = train(dataset, settings, &options);
        EXPECT_EQ(series(history_of(model), "valid-ndcg@32").at(2),
                  evaluate(model, own.others).at("ndcg@32"))
            << backend;
    }
}

TEST(Validation, ClassesAreThoseOfTraining) {
    Overfit own("multi:softprob");
    for (Examples *examples : {&own.rows, &own.others})
        for (double &label : examples->labels)
            label = examples == &own.others && label == 0 ? 20 : 10 * label + 10;
    const Model model = own.run({{"rounds", "2"}});
    EXPECT_EQ(series(history_of(model), "valid-mlogloss").at(1),
              evaluate(model, own.others).at("mlogloss"));
    own.others.labels[3] = 15;
    EXPECT_THAT(failure_of([&] { own.run({}); }), HasSubstr("set 2: the label of row 4"));
}

TEST(Validation, ASetMustBeMadeForItsTrainingSet) {
    Overfit own;
    const Dataset dataset = own.rows.dataset();
    const Watching stranger({own.others.dataset()});
    EXPECT_THAT(failure_of([&] { train(dataset, {}, &stranger); }), HasSubstr("as its reference"));
    EXPECT_THAT(failure_of([&] {
                    own.others.dataset({{"max_bin", "9"}}, dataset);
                }),
                HasSubstr("max_bin"));
    own.others.columns--;
    EXPECT_THAT(failure_of([&] { own.others.dataset({}, dataset); }), HasSubstr("has 4 columns"));
}

TEST(EarlyStopping, KeepsTheBestRoundAndTheWholeHistory) {
    const Overfit own;
    for (const std::string metric : {"logloss", "auc"}) {
        const Model model =
            own.run({{"rounds", "500"}, {"early_stopping_rounds", "7"}, {"eval_metric", metric}});
        const Numbers values = series(history_of(model), "valid-" + metric);
        const auto best = metric == "auc" ? std::max_element(values.begin(), values.end())
                                          : std::min_element(values.begin(), values.end());
        EXPECT_EQ(rounds_of(model), best - values.begin() + 1);
        EXPECT_EQ(values.size(), rounds_of(model) + 7);
        const Model plain = own.run({{"rounds", std::to_string(rounds_of(model))}});
        EXPECT_EQ(predict(model, own.others.matrix()), predict(plain, own.others.matrix()));
    }
    const Model fussy = own.run({{"early_stopping_rounds", "3"}, {"min_delta", "10"}});
    EXPECT_EQ(rounds_of(fussy), 1);
}

TEST(EarlyStopping, GoesByTheLastCustomMetric) {
    int calls = 0;
    const gb_custom_metric peak = {
        "peak", true,
        [](void *context, const gb_scored_rows *rows, double *value, gb_error *) {
            *value = rows->rows == 200 ? -std::abs(++*static_cast<int *>(context) - 6) : 0;
            return GB_OK;
        },
        &calls};
    const Model model =
        Overfit().run({{"early_stopping_rounds", "2"}}, nullptr, [&](gb_train_options &options) {
            options.metrics = &peak;
            options.metric_count = 1;
        });
    EXPECT_EQ(rounds_of(model), 6);
    EXPECT_THAT(series(history_of(model), "valid-peak"),
                ElementsAre(-5, -4, -3, -2, -1, 0, -1, -2));
}

TEST(EarlyStopping, RefusesAMetricWithoutAValue) {
    Overfit own;
    own.others.labels.assign(200, 0);
    EXPECT_THAT(failure_of([&] {
                    own.run({{"early_stopping_rounds", "2"}, {"metric", "auc"}});
                }),
                HasSubstr("cannot go by valid-auc"));
}

TEST(Continuing, GivesTheBytesOfOneLongTraining) {
    for (const Settings &objective : all_objectives()) {
        Overfit own(objective[0].second);
        own.settings = own.settings + objective + Settings{{"num_parallel_tree", "2"}};
        EXPECT_TRUE(bytes_of(own.run({{"rounds", "3"}}, own.run({{"rounds", "2"}}))) ==
                    bytes_of(own.run({{"rounds", "5"}})))
            << testing::PrintToString(objective);
    }
}

TEST(Continuing, KeepsTheCategoriesOfBothParts) {
    Examples rows = examples_for("reg:squarederror", 900, 3);
    for (int64_t row = 0; row < rows.rows; row++) {
        rows.at(row, 0) = static_cast<double>(row % 40);
        rows.labels[row] += static_cast<double>(row % 40 * 7 % 11);
    }
    const gb_levels levels[5] = {{40, nullptr}};
    gb_names names = {sizeof names};
    names.levels = levels;
    const Dataset dataset = make_dataset(rows, {}, &names);
    const Settings three = {{"rounds", "3"}, {"eta", "0.1"}};
    const Model whole = train(dataset, {{"rounds", "6"}, {"eta", "0.1"}}),
                half = train(dataset, three);
    ASSERT_GT(forest_of(half).set_words, 0);
    EXPECT_TRUE(bytes_of(train(rows.dataset({}, nullptr, half), three)) == bytes_of(whole));
}

TEST(Continuing, TakesTheObjectiveFromTheModelAndRefusesOneThatDoesNotFit) {
    const Examples rows = examples_for("reg:gamma", 200, 4),
                   fresh = examples_for("reg:gamma", 200, 5);
    const Model earlier =
        fit(rows, {{"objective", "quantile"}, {"quantile_alpha", "0.2,0.7"}, {"rounds", "3"}});
    const Dataset dataset = fresh.dataset({}, nullptr, earlier);
    const Watching options({dataset});
    const Model model = train(dataset, {{"rounds", "2"}}, &options);
    const Numbers values = series(history_of(model), "train-quantile");
    EXPECT_THAT(values, ElementsAre(testing::IsNan(), testing::IsNan(), testing::IsNan(),
                                    testing::Lt(evaluate(earlier, fresh).at("quantile")),
                                    evaluate(model, fresh).at("quantile")));
    EXPECT_THAT(failure_of([&] {
                    train(dataset, {{"objective", "gamma"}});
                }),
                HasSubstr("does not fit"));
    EXPECT_THAT(failure_of([&] {
                    train(dataset, {{"quantile_alpha", "0.1,0.2,0.3"}});
                }),
                HasSubstr("make 3 outputs, but the model has 2"));
}

class Checkpoints : public testing::Test {
protected:
    const std::string path = testing::TempDir() + "gb_checkpoint_" + std::to_string(getpid());
    Overfit own;

    void TearDown() override {
        std::filesystem::remove(path);
    }

    Model load() const {
        gb_model *model;
        gb_error error;
        require(gb_model_load(path.c_str(), &model, &error), error);
        return {model, gb_model_destroy};
    }

    Model interrupt(const Settings &settings, uint32_t rounds,
                    const Model &earlier = nullptr) const {
        own.run(settings, earlier, [&](gb_train_options &options) {
            options.checkpoint = path.c_str();
            options.context = &rounds;
            options.progress = [](void *last, const gb_progress *progress) {
                return progress->rounds_done < *static_cast<uint32_t *>(last);
            };
        });
        return load();
    }

    Model resume(const Settings &settings, const Model &checkpoint) const {
        return own.run(settings, checkpoint,
                       [](gb_train_options &options) { options.resume = true; });
    }
};

TEST_F(Checkpoints, ResumeToTheSameBytesFromAnyRoundOnAnyBackend) {
    const Settings settings = {{"rounds", "60"}, {"early_stopping_rounds", "6"}};
    for (const Model &earlier : {Model(), own.run({{"rounds", "2"}})}) {
        const Model whole = own.run(settings, earlier);
        const uint32_t rounds = history_of(whole).rounds - (earlier ? 2 : 0);
        ASSERT_LT(rounds, 60);
        for (uint32_t stop = 1; stop <= rounds; stop++)
            EXPECT_TRUE(bytes_of(resume(settings + Settings{{"backend", "reference"}},
                                        interrupt(settings, stop, earlier))) == bytes_of(whole))
                << stop;
    }
}

TEST_F(Checkpoints, AreWrittenAtIntervalsAndSurviveAFailure) {
    int calls = 0;
    const gb_custom_metric failing = {
        "fails", false,
        [](void *context, const gb_scored_rows *, double *, gb_error *) {
            return ++*static_cast<int *>(context) > 2 * 11 ? GB_ERROR_IO : GB_OK;
        },
        &calls};
    const auto adjust = [&](gb_train_options &options) {
        options.checkpoint = path.c_str();
        options.checkpoint_rounds = 4;
        options.metrics = &failing;
        options.metric_count = 1;
    };
    EXPECT_EQ(failure_of([&] {
                  own.run({{"rounds", "50"}}, nullptr, adjust);
              }),
              "the custom metric failed");
    EXPECT_EQ(rounds_of(load()), 8);
}

TEST_F(Checkpoints, RefuseToResumeAnotherTraining) {
    const Model checkpoint = interrupt({{"rounds", "9"}}, 4);
    EXPECT_TRUE(bytes_of(resume({{"rounds", "12"}}, checkpoint)) ==
                bytes_of(own.run({{"rounds", "12"}})));
    EXPECT_THAT(failure_of([&] {
                    resume({{"seed", "1"}}, checkpoint);
                }),
                HasSubstr("cannot resume"));
    EXPECT_THAT(failure_of([&] {
                    resume({}, own.run({{"rounds", "4"}}));
                }),
                HasSubstr("needs a checkpoint"));
    own.rows.labels[0] = 1 - own.rows.labels[0];
    EXPECT_THAT(failure_of([&] { resume({}, checkpoint); }), HasSubstr("cannot resume"));
}

TEST_F(Checkpoints, APathThatCannotBeWrittenIsRefusedBeforeAnyRound) {
    const std::string nowhere = path + "/absent/file";
    EXPECT_THAT(failure_of([&] {
                    own.run({{"rounds", "0"}}, nullptr, [&](gb_train_options &options) {
                        options.checkpoint = nowhere.c_str();
                    });
                }),
                HasSubstr(nowhere));
}

using Crossed = std::shared_ptr<gb_cross_validation>;

Crossed cross(const Examples &rows, const Settings &settings, uint32_t count,
              const uint32_t *folds = nullptr) {
    gb_cross_validation *result;
    gb_error error;
    require(gb_cross_validate(rows.dataset(settings).get(), make_params(settings).get(), nullptr,
                              count, folds, &result, &error),
            error);
    return {result, gb_cross_validation_destroy};
}

Model model_of(const Crossed &result, uint32_t fold) {
    return {result, result->models[fold]};
}

TEST(CrossValidation, MeasuresEachFoldWithAModelThatNeverSawItsLabels) {
    for (const Settings &objective : all_objectives()) {
        SCOPED_TRACE(testing::PrintToString(objective));
        const Examples rows = examples_for(objective[0].second, 300, 6);
        const Settings settings = objective + Settings{{"rounds", "3"}};
        const Crossed result = cross(rows, settings, 3);
        Examples held = rows, spoilt = rows;
        for (int64_t row = 0; row < rows.rows; row++) {
            held.weights.push_back(result->folds[row] == 1);
            if (result->folds[row] == 1 && rows.upper_bounds.empty()) spoilt.labels[row] = 1;
        }
        const Model model = model_of(result, 1);
        const auto [name, value] = *evaluate(model, held, objective).begin();
        EXPECT_EQ(series(history_of(model), "holdout-" + name).at(2), value);
        EXPECT_THAT(predict(model_of(cross(spoilt, settings, 3, result->folds), 1), rows.matrix()),
                    testing::Pointwise(testing::DoubleNear(1e-6), predict(model, rows.matrix())));
    }
}

TEST(CrossValidation, StopsByTheMeanAndAgreesAcrossBackends) {
    const Overfit own;
    const Settings settings = {{"eta", "0.9"}, {"early_stopping_rounds", "2"}, {"max_depth", "3"}};
    const Crossed result = cross(own.rows, settings, 2);
    const Numbers means = series(result->means, "holdout-logloss");
    EXPECT_EQ(result->best_rounds,
              std::min_element(means.begin(), means.end()) - means.begin() + 1);
    EXPECT_EQ(means.size(), result->best_rounds + 2);
    const double first = history_of(model_of(result, 0)).values[0];
    const double second = history_of(model_of(result, 1)).values[0];
    EXPECT_DOUBLE_EQ(means[0], (first + second) / 2);
    EXPECT_NEAR(result->deviations.values[0], std::fabs(first - second) / 2, 1e-15);
    for (const std::string &backend : training_backends())
        EXPECT_TRUE(bytes_of(model_of(cross(own.rows, settings + Settings{{"backend", backend}}, 2),
                                      1)) == bytes_of(model_of(result, 1)))
            << backend;
}

TEST(CrossValidation, SpreadsClassesAndKeepsGroupsWhole) {
    Examples rows = examples_for("binary:logistic", 400, 7);
    for (int64_t row = 0; row < rows.rows; row++)
        rows.labels[row] = row % 40 == 0;
    Crossed result = cross(rows, {{"rounds", "1"}}, 5);
    std::vector<int> rare(5), all(5);
    for (int64_t row = 0; row < rows.rows; row++) {
        rare[result->folds[row]] += rows.labels[row] == 1;
        all[result->folds[row]]++;
        rows.groups.push_back(row * 7 % 31);
    }
    EXPECT_THAT(rare, testing::Each(2));
    EXPECT_THAT(all, testing::Each(80));

    EXPECT_THAT(failure_of([&] { cross(rows, {}, 5, result->folds); }), HasSubstr("of its group"));
    result = cross(rows, {{"rounds", "1"}}, 5);
    std::set<std::pair<int64_t, uint32_t>> pairs;
    for (int64_t row = 0; row < rows.rows; row++)
        pairs.emplace(rows.groups[row], result->folds[row]);
    EXPECT_EQ(pairs.size(), 31);
    EXPECT_THAT(failure_of([&] { cross(rows, {}, 32); }),
                HasSubstr("32 folds need as many groups"));
    EXPECT_THAT(failure_of([&] { cross(rows, {}, 6, result->folds); }),
                HasSubstr("fold 5 has no row"));
    EXPECT_THAT(failure_of([&] { cross(rows, {}, 4, result->folds); }), HasSubstr("is in fold 4"));
    EXPECT_THAT(failure_of([&] { cross(rows, {}, 1); }), HasSubstr("from 2 to"));
}

} // namespace
