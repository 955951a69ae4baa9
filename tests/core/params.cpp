#include "support.h"

#include <gmock/gmock.h>

namespace {

using namespace support;
using testing::HasSubstr;

std::string refusal(const Settings &settings) {
    return failure_of([&] { make_params(settings); });
}

TEST(Params, AnUnknownNameSuggestsTheNearest) {
    EXPECT_EQ(refusal({{"max_dept", "3"}}),
              "unknown parameter 'max_dept'; the nearest is 'max_depth'");
    EXPECT_THAT(refusal({{"n_estimator", "3"}}), HasSubstr("'n_estimators'"));
    EXPECT_THAT(refusal({{std::string(5000, 'x'), "3"}}), HasSubstr("unknown parameter"));
}

TEST(Params, ABadValueIsRefusedWithTheRange) {
    EXPECT_EQ(refusal({{"max_depth", "2.5"}}),
              "max_depth must be a whole number from -1 to 4096, not '2.5'");
    for (const char *value : {"", "fast", "0,1", "0.1x", "-1", "0", "nan", "inf"})
        EXPECT_THAT(refusal({{"eta", value}}), HasSubstr("eta must be")) << value;
    EXPECT_THAT(refusal({{"objective", "reg:nothing"}}), HasSubstr("binary:logistic"));
    EXPECT_THAT(refusal({{"tree_method", "exact"}}), HasSubstr("hist"));
}

TEST(Params, PastedSpellingsGiveTheSameModel) {
    const Table table = make_table(300, 4, 0, 1);
    const Settings ours = {{"rounds", "3"}, {"learning_rate", "0.5"}, {"reg_lambda", "9"}};
    const Settings pasted = {{"n_estimators", "3"}, {"eta", ".5"},      {"lambda", "9e0"},
                             {"n-jobs", "-1"},      {"device", "cpu"},  {"tree_method", "hist"},
                             {"random_state", "0"}, {"objective", "l2"}};
    EXPECT_EQ(bytes_of(train(table, ours)), bytes_of(train(table, pasted)));
    EXPECT_NE(bytes_of(train(table, ours)), bytes_of(train(table, {{"rounds", "3"}})));
}

TEST(Params, TwoSpellingsMustAgree) {
    EXPECT_THAT(refusal({{"eta", "0.1"}, {"learning_rate", "0.2"}}),
                HasSubstr("eta and learning_rate are the same parameter"));
    EXPECT_EQ(refusal({{"eta", "0.1"}, {"learning_rate", ".10"}}), "no failure");
    EXPECT_EQ(refusal({{"eta", "0.1"}, {"eta", "0.2"}}), "no failure");
}

TEST(Params, TheDescribedDefaultsAreTheDefaults) {
    Settings described;
    for (size_t i = 0; gb_param_describe(i); i++)
        described.emplace_back(gb_param_describe(i)->name, gb_param_describe(i)->default_value);
    const Table table = make_table(200, 3, 2, 2);
    EXPECT_GT(described.size(), 10);
    EXPECT_EQ(bytes_of(train(table, described)),
              bytes_of(train(table, {{"rounds", "auto"}, {"eta", "auto"}})));
}

} // namespace
