// The conformance suite passes a sound backend, and names the slot of each fault in a broken one.
#include "check.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

struct Outcome {
    gb_status status;
    int failures;
    std::string report;
    gb_error error;
};

Outcome run(const char *fault, const char *only, const char *backend = BROKEN_PATH,
            bool bench = false) {
    setenv("BROKEN_FAULT", fault, 1);
    const check_options options = {backend, only, 1, 1, bench, true};
    char *text = nullptr;
    size_t size = 0;
    FILE *const report = open_memstream(&text, &size);
    Outcome outcome{};
    outcome.status = check_run(&options, report, &outcome.failures, &outcome.error);
    fclose(report);
    outcome.report.assign(text, size);
    free(text);
    return outcome;
}

TEST(Check, PassesASoundBackendAndListsWhatItDoesNotOffer) {
    const Outcome outcome = run("none", nullptr);
    ASSERT_EQ(outcome.status, GB_OK) << outcome.error.message;
    EXPECT_EQ(outcome.failures, 0) << outcome.report;
    EXPECT_THAT(outcome.report, ContainsRegex("predict.zero_is_missing +ok"));
    for (const std::string name : {"model.softmax", "predict.softmax", "shap.categorical"})
        EXPECT_THAT(outcome.report, ContainsRegex(name + " +not offered"));
}

TEST(Check, AllowsShapItsTolerance) {
    const Outcome outcome = run("shap is within tolerance", "shap.numeric");
    EXPECT_THAT(outcome.report, HasSubstr("1 passed, 0 failed"));
}

TEST(Check, DrawsTheSameCasesWhicheverChecksRun) {
    const std::string alone = run("prediction off by an ulp", "predict.logistic").report;
    const size_t first = alone.find("FAILED"), end = alone.find("0 passed");
    ASSERT_LT(first, end);
    EXPECT_THAT(run("prediction off by an ulp", "predict").report,
                HasSubstr(alone.substr(first, end - first)));
}

TEST(Check, BenchShowsEachSlotBesideTheReference) {
    const Outcome outcome = run("none", "gradients.squared", BROKEN_PATH, true);
    EXPECT_THAT(outcome.report, ContainsRegex("objective.gradients +[0-9.]+ ms +reference"));
}

TEST(Check, CannotRunWithoutABackendOrAMatchingCheck) {
    const Outcome absent = run("none", nullptr, "absent");
    EXPECT_NE(absent.status, GB_OK);
    EXPECT_THAT(absent.error.message, HasSubstr("absent"));
    const Outcome unmatched = run("none", "histrogram");
    EXPECT_EQ(unmatched.status, GB_ERROR_ARGUMENT);
    EXPECT_THAT(unmatched.error.message, HasSubstr("histrogram"));
}

TEST(Check, NamesTheSlotOfEachFault) {
    const struct {
        const char *fault, *check, *message;
    } faults[] = {
        {"dirty buffer", "memory", "memory.allocate: the byte is 1, not 0"},
        {"upload ignores offset", "memory", "memory.upload: the byte"},
        {"download overruns", "memory", "memory.download: wrote past the end"},
        {"gradients fail", "gradients.squared", "objective.gradients: failed: the fan fell off"},
        {"gradient off by an ulp", "gradients.logistic", "objective.gradients: the derivative"},
        {"gradients overrun", "gradients.squared", "objective.gradients: wrote past the end"},
        {"magnitudes miscounted", "gradients.squared", "objective.gradients: the count"},
        {"bin ignores padding", "histogram.bin", "histogram.bin or .*: the bin at"},
        {"read_bins leaves a row", "histogram.bin", "histogram.read_bins: the bin is unwritten"},
        {"start ignores output", "growth.shared", "histogram.*start"},
        {"sums wrap at 32 bits", "growth.shared", "histogram.sum.*: in node 0, feature 0"},
        {"magnitude is off", "growth.shared", "histogram.sum.*: the magnitude of node 0"},
        {"root keeps its sum", "growth.shared", "split.search: sum.* of node 0"},
        {"score off by an ulp", "growth.stepped", "split.find or .*: split.score of node"},
        {"ties go to the last feature", "growth.stepped",
         "split.find or .*: split.feature of node"},
        {"missing rows misrouted", "growth.shared", "histogram.partition: "},
        {"missing rows misrouted", "growth.queued", "split.finish or "},
        {"tree is lost", "growth.queued", "split.flush: the count of trees is 0"},
        {"sum is off", "growth.queued", "split.finish or .*: the sum"},
        {"sum is off", "model.squared", "gb_train: "},
        {"prediction off by an ulp", "predict.identity", "predict.run: the prediction"},
        {"predict leaves a row", "predict.identity", "predict.run: .* is unwritten"},
        {"predict ignores rounds", "predict.identity", "predict.run: .* in rounds"},
        {"predict overruns", "predict.identity", "predict.run: wrote past the end"},
        {"predict underruns", "predict.identity", "predict.run: wrote before the start"},
        {"shap leaves a zero", "shap.numeric", "shap.run: .* is unwritten, not 0"},
        {"shap is inexact", "shap.numeric", "shap.run: the value"},
        {"shap does not repeat", "shap.numeric", "shap.run: on a second call"},
        {"wrong leaf", "predict.leaves", "predict.leaves: the leaf"},
        {"method is inexact", "shap.approximate", "shap.approximate: the value"},
        {"method is inexact", "shap.interactions", "shap.interactions: the value"},
        {"method is inexact", "shap.interventional", "shap.interventional: the value"},
    };
    for (const auto &row : faults) {
        SCOPED_TRACE(row.fault);
        const Outcome outcome = run(row.fault, row.check);
        EXPECT_EQ(outcome.status, GB_OK) << outcome.error.message;
        EXPECT_GE(outcome.failures, 1);
        EXPECT_THAT(outcome.report, ContainsRegex(std::string("FAILED .*") + row.message));
    }
}

} // namespace
