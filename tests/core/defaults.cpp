// What the library chooses when it is not told.
#include "support.h"

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <unistd.h>

namespace {

using namespace support;
using testing::Pair;

const Settings automatic = {{"rounds", "auto"}, {"learning_rate", "auto"}};

Settings with(const Settings &more) {
    Settings all = automatic;
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

std::map<std::string, std::string> choices_of(const Model &model) {
    const gb_names &names = *gb_model_describe(model.get())->names;
    std::map<std::string, std::string> choices;
    for (uint32_t i = 0; i < names.attribute_count; i++)
        if (const std::string key = names.attributes[i].key; key.rfind("chosen.", 0) == 0)
            choices[key.substr(7)] = names.attributes[i].value;
    return choices;
}

TEST(Defaults, AreRecordedAndGiveTheSameTreesWhenGiven) {
    const Table table = make_table(600, 9, 2, 1);
    const Model model = train(table, automatic);
    const auto choices = choices_of(model);
    EXPECT_EQ(choices.size(), 5);
    EXPECT_EQ(choices.at("rounds"), std::to_string(forest_of(model).tree_count));
    const Model repeated = train(table, Settings(choices.begin(), choices.end()));
    EXPECT_EQ(predict(repeated, table.matrix()), predict(model, table.matrix()));
    EXPECT_EQ(bytes_of(train(table, with({{"backend", "reference"}}))), bytes_of(model));
}

TEST(Defaults, TakeFewRoundsForNoiseAndManyForSignal) {
    const Table signal = make_table(1000, 4, 0, 2);
    Table noise = signal;
    noise.labels = make_table(1000, 4, 0, 3).labels;
    EXPECT_LT(forest_of(train(noise, automatic)).tree_count, 50);
    EXPECT_GT(forest_of(train(signal, automatic)).tree_count, 200);
}

TEST(Defaults, LetTreesGoOnWhereSeveralClassesAreSeparable) {
    Table table = make_table(300, 9, 3, 11);
    for (int64_t row = 0; row < table.rows; row++)
        for (int column = 0; column < 9; column++)
            table.at(row, column) = table.labels[row];
    const Model model = train(table, with({{"num_class", "3"}}));
    const auto choices = choices_of(model);
    EXPECT_EQ(choices.at("min_child_weight"), "0.01");
    EXPECT_EQ(choices.at("colsample_bynode"), "0.25");

    Settings given(choices.begin(), choices.end());
    given.emplace_back("num_class", "3");
    EXPECT_EQ(predict(train(table, given), table.matrix()), predict(model, table.matrix()));
}

TEST(Defaults, LeaveWhatIsGivenAlone) {
    const Table table = make_table(400, 9, 0, 4);
    const Model model =
        train(table, with({{"max_depth", "2"}, {"learning_rate", "0.3"}, {"subsample", "1"}}));
    EXPECT_THAT(choices_of(model),
                testing::ElementsAre(Pair("colsample_bynode", "0.5"), Pair("rounds", testing::_)));
    EXPECT_EQ(forest_of(model).trees[0].depth, 2);
    EXPECT_EQ(forest_of(model).nodes[0].cover, 400);
    EXPECT_THAT(choices_of(train(table, with({{"rounds", "25"}}))),
                testing::ElementsAre(Pair("learning_rate", "0.2")));
}

TEST(Defaults, BehaveOnTinyTablesAndLoneClasses) {
    for (const int64_t rows : {2, 9, 20}) {
        Table table = make_table(rows, 2, 0, 5);
        for (int64_t row = 0; row < rows; row++)
            table.at(row, 0) = table.labels[row] = row == 0 ? 2 : static_cast<double>(row % 2);
        const Model model = train(table, with({{"num_class", "3"}}));
        const std::vector<double> chances = predict(model, table.matrix());
        EXPECT_THAT(chances, testing::Each(testing::AllOf(testing::Gt(0), testing::Lt(1))));
        EXPECT_GT(chances[3 + 1], rows == 20 ? 0.7 : 0.3) << rows;
    }
}

TEST(Defaults, DoNotDependOnTheUnitOfWeightsOrOnACoarseMetric) {
    Table table = make_table(500, 3, 2, 10);
    const std::vector<double> expected = predict(train(table, automatic), table.matrix());
    EXPECT_EQ(predict(train(table, with({{"eval_metric", "error"}})), table.matrix()), expected);
    table.weights.assign(table.rows, 1.0 / 512);
    EXPECT_EQ(predict(train(table, automatic), table.matrix()), expected);
}

TEST(Defaults, AValidationSetDoesTheChoosing) {
    const Dataset dataset = make_dataset(make_table(800, 4, 0, 6));
    const Table held = make_table(300, 4, 0, 7);
    const gb_matrix matrix = held.matrix();
    gb_dataset_source source = {sizeof source, &matrix, held.labels.data()};
    source.reference = dataset.get();
    gb_dataset *made = nullptr;
    gb_error error;
    require(gb_dataset_create(&source, nullptr, &made, &error), error);
    const Dataset owner(made, gb_dataset_destroy);
    const gb_validation validation = {nullptr, made};
    gb_train_options options = {sizeof options};
    options.validation_count = 1;
    options.validation = &validation;

    const Model model = train(dataset, automatic, &options);
    const gb_history history = gb_model_describe(model.get())->history;
    const double *const best = std::min_element(history.values, history.values + history.rounds);
    EXPECT_EQ(forest_of(model).tree_count, best - history.values + 1);
    EXPECT_GT(history.rounds, forest_of(model).tree_count);
}

TEST(Defaults, AreResumedFromACheckpoint) {
    const Table table = make_table(300, 5, 0, 8);
    const std::string path =
        std::filesystem::temp_directory_path() / ("gb-" + std::to_string(getpid()));
    gb_train_options options = {sizeof options};
    options.checkpoint = path.c_str();
    options.progress = [](void *, const gb_progress *progress) {
        return progress->rounds_done < 7;
    };
    EXPECT_EQ(forest_of(train(make_dataset(table), automatic, &options)).tree_count, 7);

    gb_model *saved = nullptr;
    gb_error error;
    require(gb_model_load(path.c_str(), &saved, &error), error);
    const Model checkpoint(saved, gb_model_destroy);
    std::filesystem::remove(path);
    const gb_matrix matrix = table.matrix();
    gb_dataset_source source = {sizeof source, &matrix, table.labels.data()};
    source.earlier = saved;
    gb_dataset *made = nullptr;
    require(gb_dataset_create(&source, nullptr, &made, &error), error);
    options = {sizeof options};
    options.resume = true;
    EXPECT_EQ(bytes_of(train({made, gb_dataset_destroy}, automatic, &options)),
              bytes_of(train(table, automatic)));
}

TEST(Defaults, ARehearsalCanBeStopped) {
    gb_train_options options = {sizeof options};
    options.progress = [](void *, const gb_progress *) { return false; };
    EXPECT_EQ(
        forest_of(train(make_dataset(make_table(300, 3, 0, 9)), automatic, &options)).tree_count,
        0);
}

} // namespace
