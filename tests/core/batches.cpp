// Datasets that are made from batches.
#include "support.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sys/resource.h>

namespace {

using namespace support;
using testing::HasSubstr;
namespace fs = std::filesystem;

enum class Layout { rows, narrow, sparse, separate };

// Serves a table in batches, whose sizes and layouts are taken in turn.
struct Server {
    Table table;
    std::vector<int64_t> sizes;
    std::vector<Layout> layouts = {Layout::rows};
    bool rewinds = true;
    size_t kept_bytes = 0;
    std::vector<double> offsets = {}, bounds = {};
    std::vector<int64_t> groups = {};
    std::function<void(Server &)> on_rewind = {};
    std::function<void(gb_batch &)> on_batch = {};
    const gb_late_names *naming = nullptr;

    int readings = 1;
    int64_t first = 0;
    size_t served = 0;
    gb_matrix matrix = {};
    std::vector<float> floats = {};
    std::vector<double> stored = {};
    std::vector<int32_t> indices = {};
    std::vector<int64_t> starts = {};

    static void read(void *context, int64_t column, int64_t row, int64_t count, void *values) {
        Server &self = *static_cast<Server *>(context);
        for (int64_t i = 0; i < count; i++)
            static_cast<double *>(values)[i] = self.table.at(self.first + row + i, column);
    }

    // As narrow as its entries allow, as a LIBSVM file's rows are.
    void compress() {
        stored.clear(), indices.clear(), starts = {0};
        int32_t width = 1;
        for (int64_t row = first; row < first + matrix.rows; row++) {
            for (int32_t column = 0; column < table.columns; column++) {
                if (table.at(row, column) == 0) continue;
                stored.push_back(table.at(row, column));
                indices.push_back(column);
                width = std::max(width, column + 1);
            }
            starts.push_back(static_cast<int64_t>(stored.size()));
        }
        matrix.columns = width;
        matrix.values = stored.data();
        matrix.indices = indices.data();
        matrix.row_starts = starts.data();
    }

    void lay_out(Layout layout, int64_t rows) {
        const double *const values = table.values.data() + first * table.columns;
        matrix = gb_matrix_dense(values, GB_FLOAT64, rows, table.columns);
        if (layout == Layout::sparse) compress();
        if (layout == Layout::narrow) {
            floats.assign(values, values + rows * table.columns);
            matrix = gb_matrix_dense(floats.data(), GB_FLOAT32, rows, table.columns);
        }
        if (layout == Layout::separate) {
            matrix.values = nullptr;
            matrix.read = read;
            matrix.context = this;
        }
    }

    template <typename T> const T *from_first(const std::vector<T> &values) const {
        return values.empty() ? nullptr : values.data() + first;
    }

    static gb_status next(void *context, gb_batch *batch, gb_error *) {
        Server &self = *static_cast<Server *>(context);
        self.first += self.matrix.rows;
        if (self.first == self.table.rows) return GB_OK;
        const size_t turn = self.served++;
        self.lay_out(self.layouts[turn % self.layouts.size()],
                     std::min(self.sizes[turn % self.sizes.size()], self.table.rows - self.first));
        *batch = {sizeof *batch,
                  &self.matrix,
                  self.from_first(self.table.labels),
                  self.from_first(self.table.weights),
                  self.from_first(self.offsets),
                  self.from_first(self.bounds),
                  self.from_first(self.groups)};
        if (self.on_batch) self.on_batch(*batch);
        return GB_OK;
    }

    static gb_status rewind(void *context, gb_error *) {
        Server &self = *static_cast<Server *>(context);
        self.first = self.matrix.rows = 0;
        self.readings++;
        if (self.on_rewind) self.on_rewind(self);
        return GB_OK;
    }

    static gb_status name(void *context, gb_late_names *given, gb_error *) {
        *given = *static_cast<Server *>(context)->naming;
        return GB_OK;
    }

    static Dataset create(gb_dataset_source source, const Settings &settings) {
        source.size = sizeof source;
        gb_dataset *dataset;
        gb_error error;
        require(gb_dataset_create(&source, make_params(settings).get(), &dataset, &error), error);
        return {dataset, gb_dataset_destroy};
    }

    Dataset in_batches(const Settings &settings = {}, gb_dataset_source source = {}) {
        const gb_batches batches = {sizeof batches,          next, rewinds ? rewind : nullptr,
                                    naming ? name : nullptr, this, kept_bytes};
        first = matrix.rows = 0;
        readings = 1;
        source.batches = &batches;
        return create(source, settings);
    }

    Dataset whole(const Settings &settings = {}, gb_dataset_source source = {},
                  Layout layout = Layout::rows) {
        first = 0;
        lay_out(layout, table.rows);
        source.matrix = &matrix;
        source.labels = from_first(table.labels);
        source.weights = from_first(table.weights);
        source.offsets = from_first(offsets);
        source.upper_bounds = from_first(bounds);
        source.groups = from_first(groups);
        return create(source, settings);
    }
};

// Its values fit in float32, and its last column is mostly zero, so that backends list it.
Table mixed_table(int64_t rows, uint64_t seed = 1) {
    Table table = make_table(rows, 5, 0, seed, 0.03);
    for (double &value : table.values)
        value = static_cast<float>(value);
    for (int64_t row = 0; row < rows; row++) {
        table.at(row, 4) = row % 67 == 3 ? static_cast<double>(row % 1000) : 0;
        table.labels[row] += table.at(row, 4) / 100;
    }
    return table;
}

Settings few_rounds(Settings more = {}) {
    more.insert(more.begin(), {{"rounds", "3"}, {"max_depth", "5"}});
    return more;
}

bool is_same_model(const Dataset &a, const Dataset &b, const Settings &settings = few_rounds()) {
    return bytes_of(train(a, settings)) == bytes_of(train(b, settings));
}

const std::vector<Layout> every_layout = {Layout::sparse, Layout::rows, Layout::separate,
                                          Layout::narrow};

TEST(Batches, GiveTheWholeTablesModelOnEveryBackend) {
    Server server{mixed_table(700), {0, 1, 130, 0, 64}, every_layout};
    const std::string expected = bytes_of(train(server.whole(), few_rounds()));
    for (const std::string &backend : training_backends()) {
        const Settings settings = few_rounds({{"backend", backend}});
        EXPECT_TRUE(bytes_of(train(server.in_batches(settings), settings)) == expected) << backend;
        EXPECT_EQ(server.readings, 2);
    }
}

TEST(Batches, DrawTheSameSampleFromALongTable) {
    Server server{mixed_table(400000), {9000, 1, 31000}, every_layout};
    for (int64_t row = 0; row < server.table.rows; row++)
        server.table.weights.push_back(row % 5 == 0 ? 0 : 1.5);
    const Dataset whole = server.whole();
    EXPECT_TRUE(is_same_model(server.in_batches(), whole));
    EXPECT_TRUE(is_same_model(server.whole({}, {}, Layout::separate), whole));
}

TEST(Batches, MayAllBeSparseAndGrowWider) {
    Server server{mixed_table(300), {2, 50}, {Layout::sparse}};
    for (const Settings &settings : {few_rounds(), few_rounds({{"missing", "0"}})})
        EXPECT_TRUE(is_same_model(server.in_batches(settings), server.whole(settings), settings));
}

TEST(Batches, CarryAllThatIsKnownOfTheirRows) {
    Server server{mixed_table(600), {37}, every_layout};
    for (int64_t row = 0; row < server.table.rows; row++) {
        server.table.labels[row] =
            std::round(std::min(std::fabs(server.table.labels[row]), 4.0)) + 1;
        server.groups.push_back(row / 10 % 25);
        server.table.weights.push_back(static_cast<double>(1 + server.groups.back() % 3));
        server.offsets.push_back(static_cast<double>(row % 7) / 10);
    }
    for (const bool rewinds : {true, false}) {
        server.rewinds = rewinds;
        server.bounds.clear();
        EXPECT_TRUE(is_same_model(server.in_batches(), server.whole(),
                                  few_rounds({{"objective", "rank:ndcg"}})));
        for (const double label : server.table.labels)
            server.bounds.push_back(label > 3 ? INFINITY : label + 1);
        EXPECT_TRUE(is_same_model(server.in_batches(), server.whole(),
                                  few_rounds({{"objective", "survival:aft"}})));
    }
}

TEST(Batches, ContinueAModelAndValidateIt) {
    Server server{mixed_table(500), {90}, every_layout}, other{mixed_table(200, 2), {33}};
    const Model earlier = train(server.whole(), few_rounds());
    const auto go_on = [&](bool whole) {
        gb_dataset_source source = {}, held = {};
        source.earlier = earlier.get();
        const Dataset training = whole ? server.whole({}, source) : server.in_batches({}, source);
        held.reference = training.get();
        const Dataset validation = whole ? other.whole({}, held) : other.in_batches({}, held);
        const gb_validation measured = {nullptr, validation.get()};
        gb_train_options options = {sizeof options};
        options.validation_count = 1;
        options.validation = &measured;
        return bytes_of(train(training, few_rounds(), &options));
    };
    EXPECT_TRUE(go_on(false) == go_on(true));
}

TEST(Batches, AreRenumberedOnceTheirNamesAreKnown) {
    const char *const words[] = {"a", "b", "c"};
    gb_levels levels[5] = {{3, words}};
    const gb_names names = {sizeof names, nullptr, 3, words, 0, nullptr, levels};
    const double numbers[] = {2, NAN, 0, 1};
    const gb_renumbering categories[5] = {{4, numbers}};
    const gb_late_names naming = {sizeof naming, &names, categories, {4, numbers}};

    Server met{mixed_table(400), {70}, {Layout::narrow, Layout::separate}};
    Server sorted = met;
    for (int64_t row = 0; row < met.table.rows; row++) {
        const int64_t category = row % 4, label = row % 11 == 0 || category == 1 ? 3 : category;
        met.table.at(row, 0) = static_cast<double>(category);
        met.table.labels[row] = static_cast<double>(label);
        sorted.table.at(row, 0) = numbers[category];
        sorted.table.labels[row] = numbers[label];
    }
    gb_dataset_source source = {};
    source.names = &names;
    met.naming = &naming;
    EXPECT_TRUE(is_same_model(met.in_batches(), sorted.whole({}, source)));

    met.layouts = {Layout::sparse};
    EXPECT_THAT(failure_of([&] { met.in_batches(); }), HasSubstr("must store every value"));
    met.layouts = {Layout::rows};
    met.table.at(5, 0) = 4;
    EXPECT_THAT(failure_of([&] { met.in_batches(); }), HasSubstr("whole numbers below 4"));
}

TEST(Batches, AreReadOnceWhileTheyFitInTheMemoryAllowed) {
    Server server{mixed_table(1000), {100}, every_layout};
    const Dataset whole = server.whole();
    for (const bool rewinds : {true, false})
        for (const size_t bytes : {size_t{15000}, size_t{1} << 20}) {
            server.rewinds = rewinds;
            server.kept_bytes = bytes;
            EXPECT_TRUE(is_same_model(server.in_batches(), whole));
            EXPECT_EQ(server.readings, rewinds && bytes == 15000 ? 2 : 1);
        }
}

TEST(Batches, ThatChangeBetweenReadingsAreRefused) {
    const std::pair<std::function<void(Server &)>, const char *> changes[] = {
        {[](Server &self) { self.table.at(7, 4) = 1; }, "other values"},
        {[](Server &self) { self.table.labels[7] += 1; }, "other values"},
        {[](Server &self) { std::swap(self.table.at(3, 4), self.table.at(4, 4)); }, "other values"},
        {[](Server &self) { self.table.rows--; }, "fewer rows"},
        {[](Server &self) { self.table.rows = 0; }, "no rows"},
        {[](Server &self) { self.table = mixed_table(301); }, "more rows"},
        {[](Server &self) { self.table.columns--; }, "other columns"},
        {[](Server &self) { self.table.weights.assign(300, 1); }, "other columns"},
    };
    for (const auto &[change, expected] : changes)
        for (const size_t bytes : {0, 6000}) {
            Server server{mixed_table(300), {64}};
            server.kept_bytes = bytes;
            server.on_rewind = change;
            EXPECT_THAT(failure_of([&] { server.in_batches(); }), HasSubstr(expected));
        }
}

TEST(Batches, ThatDisagreeAreRefused) {
    const auto failure = [](const std::function<void(Server &, gb_batch &)> &change) {
        Server server{mixed_table(300), {100}};
        server.on_batch = [&](gb_batch &batch) {
            if (server.first == 200) change(server, batch);
        };
        return failure_of([&] { server.in_batches(); });
    };
    EXPECT_EQ(failure([](Server &self, gb_batch &) { self.matrix.columns = 4; }),
              "batch 3: its rows have 4 columns, but those before have 5");
    EXPECT_EQ(failure([](Server &, gb_batch &batch) { batch.weights = batch.labels; }),
              "batch 3: its rows have weights, but those before have none");
    EXPECT_EQ(failure([](Server &, gb_batch &batch) { batch.labels = nullptr; }),
              "batch 3: the table needs labels");
    EXPECT_THAT(failure([](Server &self, gb_batch &) { self.table.labels[204] = NAN; }),
                HasSubstr("the label of row 205"));
    EXPECT_THAT(failure_of([] { Server{Table{0, 1}, {1}}.in_batches(); }), HasSubstr("has 0 rows"));
}

class Spool : public testing::Test {
protected:
    void SetUp() override {
        if (const char *const own = getenv("TMPDIR")) before = own;
        folder = testing::TempDir() + "spool-XXXXXX";
        ASSERT_TRUE(mkdtemp(folder.data()));
        setenv("TMPDIR", folder.c_str(), 1);
        server.rewinds = false;
    }

    void TearDown() override {
        before.empty() ? unsetenv("TMPDIR") : setenv("TMPDIR", before.c_str(), 1);
        fs::remove_all(folder);
    }

    std::string before, folder;
    Server server{mixed_table(1000), {100}};
};

TEST_F(Spool, IsPrivateAndHasNoName) {
    const auto open_files = [&] {
        std::vector<fs::perms> modes;
        std::error_code unused;
        for (const auto &entry : fs::directory_iterator("/proc/self/fd"))
            if (fs::read_symlink(entry, unused).string().find(fs::path(folder).filename()) !=
                std::string::npos)
                modes.push_back(fs::status(entry).permissions());
        return modes;
    };
    server.on_batch = [&](gb_batch &) {
        if (server.first == 0) return;
        EXPECT_TRUE(fs::is_empty(folder));
        EXPECT_THAT(open_files(), testing::ElementsAre(fs::perms{0600}));
    };
    const Dataset dataset = server.in_batches();
    EXPECT_THAT(open_files(), testing::IsEmpty());
}

TEST_F(Spool, SaysWhyItCannotBeWritten) {
    rlimit usual;
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    const rlimit small = {20000, usual.rlim_max};
    const auto handler = signal(SIGXFSZ, SIG_IGN);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    const std::string failure = failure_of([&] { server.in_batches(); });
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, handler);
    EXPECT_THAT(failure, HasSubstr("'" + folder + "': File too large"));

    fs::remove(folder);
    EXPECT_THAT(failure_of([&] { server.in_batches(); }), HasSubstr("No such file or directory"));
}

} // namespace
