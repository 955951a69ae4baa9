// Making, saving and loading models.
#include "support.h"

#include <gmock/gmock.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool can_link = true;

// Takes the place of the C library's, to act a file system on which a file cannot be linked.
__attribute__((visibility("default"))) int link_if_able(int from_folder, const char *from,
                                                        int to_folder, const char *to,
                                                        int flags) __asm__("linkat");

int link_if_able(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    errno = EOPNOTSUPP;
    return can_link ? static_cast<int>(syscall(SYS_linkat, from_folder, from, to_folder, to, flags))
                    : -1;
}

namespace {

using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;
namespace fs = std::filesystem;

// A model by hand: is feature 0 at most 1, and if not, is feature 1 category 2?
struct Parts {
    std::vector<gb_node> nodes = {{1, 4, 0, 1, 0, 0, 0, 0},
                                  {0, 2, GB_LEAF, 0, 0, 0, 10, 0},
                                  {0, 2, 1, 3, GB_NODE_CATEGORICAL, 0, 0, 0},
                                  {0, 1, GB_LEAF, 0, 0, 0, 20, 0},
                                  {0, 1, GB_LEAF, 0, 0, 0, 40, 0}};
    gb_tree tree = {0, 5, 0, 0};
    uint32_t sets[2] = {1, 4};
    double intercept = 0.5;

    Model make() const {
        const gb_forest forest = {sizeof forest, 2, 1,    1,          5,   &tree,
                                  nodes.data(),  2, sets, &intercept, NAN, GB_LINK_IDENTITY};
        return model_from_info({sizeof(gb_model_info), &forest, nullptr, "custom", 1, 0, nullptr});
    }
};

TEST(Model, MadeByHandPredictsByItsRules) {
    const Model model = Parts().make();
    const Table rows = {3, 2, {1, 2, 1.5, 2, NAN, 3}};
    EXPECT_EQ(forest_of(model).trees[0].depth, 2);
    EXPECT_THAT(predict(model, rows.matrix()), ElementsAre(10.5, 20.5, 40.5));
    EXPECT_THAT(base_values(model), ElementsAre(20.5));
}

TEST(Model, EachFaultIsNamed) {
    const std::pair<void (*)(Parts &), const char *> faults[] = {
        {[](Parts &p) { p.nodes[2].left = 0; }, "node 2 of tree 0 has a child that is out of"},
        {[](Parts &p) { p.nodes[2].left = 4; }, "out of place"},
        {[](Parts &p) { p.nodes[1] = p.nodes[2]; }, "shares a child"},
        {[](Parts &p) { p.nodes[2] = p.nodes[1]; }, "has no parent"},
        {[](Parts &p) { p.nodes[0].feature = 2; }, "feature that does not exist"},
        {[](Parts &p) { p.nodes[0].feature = -2; }, "feature that does not exist"},
        {[](Parts &p) { p.nodes[0].threshold = NAN; }, "NaN as its threshold"},
        {[](Parts &p) { p.nodes[0].flags = 64; }, "flags"},
        {[](Parts &p) { p.nodes[1].flags = 64; }, "flags"},
        {[](Parts &p) { p.nodes[3].cover = INFINITY; }, "cover"},
        {[](Parts &p) { p.nodes[3].value = INFINITY; }, "not finite"},
        {[](Parts &p) { p.nodes[3].cover = -1; }, "cover"},
        {[](Parts &p) { p.nodes[2].set = 2; }, "set of categories"},
        {[](Parts &p) { p.sets[0] = 2; }, "set of categories"},
        {[](Parts &p) { p.tree.count = 6; }, "do not match its nodes"},
        {[](Parts &p) { p.tree.output = 1; }, "output that does not exist"},
        {[](Parts &p) { p.intercept = NAN; }, "intercept"},
    };
    for (const auto &[spoil, expected] : faults) {
        Parts parts;
        spoil(parts);
        EXPECT_THAT(failure_of([&] { parts.make(); }), HasSubstr(expected));
    }
}

TEST(Model, CallsThatDoNotFitAreRefused) {
    const Model model = Parts().make();
    const Table wide = make_table(2, 3, 0, 1), fitting = make_table(2, 2, 0, 1);
    gb_run_options beyond = on(nullptr);
    beyond.end_round = 2;
    EXPECT_THAT(failure_of([&] { predict(model, wide.matrix()); }), HasSubstr("has 3 columns"));
    EXPECT_THAT(failure_of([&] { explain(model, fitting.matrix(), beyond); }), HasSubstr("0:2"));
    EXPECT_THAT(predict(model, make_table(0, 2, 0, 1).matrix()), ElementsAre());
}

TEST(Model, ANewerProgramsFieldsAreRefusedUnlessTheyAreZero) {
    const Model model = Parts().make();
    const Table table = make_table(2, 2, 0, 1);
    const gb_matrix matrix = table.matrix();
    struct {
        gb_run_options known;
        uint64_t added;
    } newer = {{sizeof newer}, 0};
    std::vector<double> found(2);
    gb_error error;
    const auto call = [&] {
        return gb_predict(model.get(), &matrix, &newer.known, found.data(), &error);
    };
    EXPECT_EQ(call(), GB_OK);
    EXPECT_EQ(found, predict(model, matrix));
    newer.added = 1;
    EXPECT_EQ(call(), GB_ERROR_UNSUPPORTED);
    EXPECT_THAT(error.message, HasSubstr("gb_run_options is set that needs a newer libgb"));
    for (const size_t size : {size_t{0}, size_t{13}, size_t{1} << 40}) {
        newer.known.size = size;
        EXPECT_EQ(call(), GB_ERROR_ARGUMENT) << size;
    }
}

TEST(ModelFile, EveryFlippedBitAndEveryTruncationIsDetected) {
    const std::string whole = bytes_of(Parts().make());
    const auto loads = [](const std::string &bytes) {
        return failure_of([&] { model_from_bytes(bytes); }) == "no failure";
    };
    EXPECT_TRUE(loads(whole));
    EXPECT_FALSE(loads(whole + '\0'));
    for (size_t bit = 0; bit < 8 * whole.size(); bit++) {
        std::string flipped = whole;
        flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
        ASSERT_FALSE(loads(flipped)) << bit;
        ASSERT_FALSE(loads(whole.substr(0, bit / 8))) << bit / 8;
    }
}

class ModelOnDisk : public testing::Test {
protected:
    fs::path folder = fs::temp_directory_path() / ("gb-model-" + std::to_string(getpid()));
    fs::path path = folder / "model.gb";

    void SetUp() override {
        fs::create_directory(folder);
    }
    void TearDown() override {
        fs::remove_all(folder);
    }
    static void save(const Model &model, const fs::path &to) {
        gb_error error;
        require(gb_model_save(model.get(), to.c_str(), &error), error);
    }
    static Model load(const fs::path &from) {
        gb_model *loaded = nullptr;
        gb_error error;
        require(gb_model_load(from.c_str(), &loaded, &error), error);
        return {loaded, gb_model_destroy};
    }
};

TEST_F(ModelOnDisk, NamesAndPredictionsSurvive) {
    const char *const features[] = {"income, net [€]", ""}, *const classes[] = {"no", "yes"};
    const gb_attribute attribute = {"label", "paid"};
    const gb_names names = {sizeof names, features, 2, classes, 1, &attribute};
    const Table table = make_table(20000, 2, 2, 1);
    const Model model = train(make_dataset(table, {}, &names), {{"max_depth", "12"}});
    save(model, path);

    const Model loaded = load(path);
    const gb_names &kept = *gb_model_describe(loaded.get())->names;
    EXPECT_STREQ(kept.features[0], features[0]);
    EXPECT_STREQ(kept.features[1], "");
    EXPECT_STREQ(kept.classes[1], "yes");
    EXPECT_STREQ(kept.attributes[0].value, "paid");
    EXPECT_TRUE(predict(loaded, table.matrix()) == predict(model, table.matrix()));
}

TEST_F(ModelOnDisk, WhatIsNotAModelIsNamed) {
    EXPECT_THAT(failure_of([&] { load(path); }), HasSubstr("model.gb': No such file"));
    EXPECT_THAT(failure_of([&] { load(folder); }), HasSubstr("Is a directory"));
    std::ofstream(path) << "a,b\n1,2\n";
    EXPECT_THAT(failure_of([&] { load(path); }), HasSubstr("not a libgb model"));
    std::ofstream(path) << bytes_of(Parts().make()).erase(4, 1);
    EXPECT_THAT(failure_of([&] { load(path); }), HasSubstr("line ends"));
}

TEST_F(ModelOnDisk, AFailedSaveLeavesTheOldFileAndNothingElse) {
    const Model old = Parts().make(), large = train(make_table(500, 2, 0, 1));
    save(old, path);

    rlimit usual = {};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight = {1000, usual.rlim_max};
    const auto handler = signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const std::string failure = failure_of([&] { save(large, path); });
    setrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, handler);

    EXPECT_THAT(failure, HasSubstr("File too large"));
    EXPECT_EQ(bytes_of(load(path)), bytes_of(old));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ModelOnDisk, AKillWhileSavingLeavesTheOldFileAndNothingElse) {
    const Model old = Parts().make();
    save(old, path);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit tight = {100, 100};
        setrlimit(RLIMIT_FSIZE, &tight);
        signal(SIGXFSZ, [](int) { raise(SIGKILL); });
        gb_error error;
        _exit(gb_model_save(old.get(), path.c_str(), &error));
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(WTERMSIG(status), SIGKILL);
    EXPECT_EQ(bytes_of(load(path)), bytes_of(old));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ModelOnDisk, AFileThatCannotBeLinkedIsCopied) {
    const Model model = Parts().make();
    std::ofstream(path) << "old";
    fs::permissions(path, fs::perms::owner_all);
    can_link = false;
    const std::string failure = failure_of([&] { save(model, path); });
    can_link = true;
    EXPECT_EQ(failure, "no failure");
    EXPECT_EQ(bytes_of(load(path)), bytes_of(model));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ModelOnDisk, SavingKeepsLinksAndPermissions) {
    const Model model = Parts().make();
    std::ofstream(path) << "old";
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(path, folder / "latest");
    save(model, folder / "latest");
    EXPECT_TRUE(fs::is_symlink(folder / "latest"));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_EQ(bytes_of(load(path)), bytes_of(model));
}

} // namespace
