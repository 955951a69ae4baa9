// Each operation of each scene fails in turn. The call must say why, keep nothing, and then
// succeed.
#include "child.h"
#include "rival.h"
#include "scenes.h"
#include "slots.h"

#include <gmock/gmock.h>

#include <array>
#include <execinfo.h>
#include <set>

namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

// Compared by their addresses.
constexpr const char *GPU = "wave64", *AUTOMATIC = "auto";

// Judges a call that has met a fault, whether or not it failed.
std::function<void(gb_status, const std::string &)> judge;

void expect_shortage(gb_status status, const std::string &message) {
    if (status == GB_OK) return;
    EXPECT_THAT(status, testing::AnyOf(GB_ERROR_MEMORY, GB_ERROR_IO)) << message;
    EXPECT_THAT(message, ContainsRegex("out of memory|Cannot allocate memory"));
}

void expect_slot_failure(gb_status status, const std::string &message) {
    EXPECT_EQ(status, GB_ERROR_DEVICE);
    EXPECT_THAT(message, HasSubstr("the test made it fail"));
}

// A wait that fails while memory is being released is nobody's concern.
void expect_device_failure(gb_status status, const std::string &message) {
    if (status != GB_OK) expect_slot_failure(status, message);
}

// A grower makes do with a smaller pool.
void expect_bytes_needed(gb_status status, const std::string &message) {
    if (status == GB_OK) return;
    EXPECT_EQ(status, GB_ERROR_MEMORY);
    EXPECT_THAT(message, ContainsRegex("GPU 0: [0-9]+ bytes are needed and [0-9]+ are free|"
                                       "failed to pin host memory: out of memory"));
}

fs::path beside_program(const char *name) {
    return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

size_t count_entries(const fs::path &folder) {
    return std::distance(fs::directory_iterator(folder), {});
}

std::string holdings() {
    const fault_account held = fault_take_account();
    std::ostringstream text;
    text << held.host_blocks << " blocks of " << held.host_bytes << " bytes, "
         << held.device_objects << " device objects of " << held.device_bytes << " bytes, "
         << count_entries("/proc/self/fd") << " descriptors, "
         << count_entries(fs::temp_directory_path()) << " files";
    return text.str();
}

// The emulator takes long over a pass. Unless GB_TEST_THOROUGH is set, an operation fails there
// only if it is the test's first to come by its chain of calls.
class Turns {
public:
    static std::vector<int64_t> of(const std::function<void()> &pass, bool samples) {
        chosen.clear();
        takes_all = !samples || getenv("GB_TEST_THOROUGH");
        fault_watch(consider);
        pass();
        fault_watch(nullptr);
        return chosen;
    }

private:
    static void consider(int64_t turn) {
        std::array<void *, CHAIN> chain = {};
        if (!takes_all) backtrace(chain.data(), CHAIN);
        const std::lock_guard<std::mutex> lock(mutex);
        if (takes_all || chains.insert(chain).second) chosen.push_back(turn);
    }

#ifdef SANITIZED
    static constexpr int CHAIN = 8; // The sanitizer adds a call, and its build inlines few.
#else
    static constexpr int CHAIN = 6; // Of which the first two or three are the test's own.
#endif
    static inline std::mutex mutex;
    static inline std::set<std::array<void *, CHAIN>> chains;
    static inline std::vector<int64_t> chosen;
    static inline bool takes_all;
};

gb_status try_device_memory(size_t bytes) {
    const gb_plugin *table;
    int32_t ordinal;
    gb_device *device;
    gb_buffer *buffer;
    gb_error error;
    require(gb_backend_table(GPU, &table, &ordinal, &error), error);
    require(table->device->open(ordinal, &device, &error), error);
    const gb_status status = table->memory->allocate(device, bytes, &buffer, &error);
    if (status == GB_OK) table->memory->release(device, buffer);
    table->device->close(device);
    return status;
}

// Any shortage on the GPU makes it give back its idle stages, so they are left out of the account.
std::string holdings_after_shortage() {
    EXPECT_EQ(try_device_memory(size_t{1} << 50), GB_ERROR_MEMORY);
    return holdings();
}

// Returns how many operations failed.
int64_t sweep(const Scene &scene, const char *backend, fault_plan plan) {
    const bool is_automatic = backend == AUTOMATIC;
    // Tasks allocate more scratch when they happen to overlap, so a late turn may never come.
    const bool varies = plan.kind == FAULT_HOST_MEMORY && backend && backend == std::string("omp");
    fault_prepare({plan.kind, INT64_MAX});
    const auto play = scene.prepare(backend);
    const std::string right = play(), on_cpu = is_automatic ? scene.prepare("cpu")() : right;
    const auto held = plan.kind == FAULT_DEVICE_MEMORY ? holdings_after_shortage : holdings;
    const std::string before = held();
    fault_prepare({plan.kind, INT64_MAX});
    int64_t failures = 0;
    for (const int64_t turn :
         Turns::of(play, is_automatic ? plan.kind != FAULT_SLOT : backend == GPU)) {
        SCOPED_TRACE(std::string(scene.name) + ", operation " + std::to_string(turn));
        fault_prepare({plan.kind, turn, plan.lasts});
        const std::string result = play();
        EXPECT_TRUE(result == right || result == on_cpu);
        EXPECT_EQ(held(), before);
        EXPECT_TRUE(fault_strike_count() > 0 || varies);
        if (testing::Test::HasFailure()) break;
        failures += fault_strike_count() > 0;
    }
    return failures;
}

void sweep(const std::vector<Scene> &scenes, const char *backend, fault_plan plan) {
    int64_t failures = 0;
    for (const Scene &scene : scenes) {
        failures += sweep(scene, backend, plan);
        if (testing::Test::HasFailure()) return;
    }
    EXPECT_GT(failures, 0);
}

// The loader's state and a GPU's stages last as long as the process, so each test has its own.
class Faults : public testing::TestWithParam<const char *> {
protected:
    void SetUp() override {
        folder = testing::TempDir() + "gb-faults-XXXXXX";
        ASSERT_NE(mkdtemp(folder.data()), nullptr);
        fs::create_directory(folder + "/counted");
    }
    void TearDown() override {
        fs::remove_all(folder);
    }

    void isolated(const std::function<void()> &body) const {
        const auto set_up_and_run = [&] {
            for (const char *const variable : {"GB_BACKEND", "GB_LOG"})
                unsetenv(variable);
            setenv("GB_PLUGIN_PATH", beside_program(gpus).c_str(), 1);
            setenv("TMPDIR", (folder + "/counted").c_str(), 1);
            body();
        };
        expect_child_passes(start_child(set_up_and_run, 1800));
    }

    // Leaves out those in device memory, unless the backend has any.
    void sweep_backend(const char *backend, fault_plan plan) const {
        sweep(scenes_on_any_backend(), backend, plan);
        if (backend == GPU) sweep(scenes_in_device_memory(), backend, plan);
    }

    // Every pass is the first use of libgb in a new process.
    void sweep_first_use(const Scene &scene, const char *backend, fault_plan plan) const {
        const std::string right = folder + "/right", end = folder + "/end";
        const auto pass = [&](fault_plan own) {
            fault_prepare(own);
            const std::string result = scene.prepare(backend)();
            return result + holdings();
        };
        isolated([&] {
            const std::string result = pass({plan.kind, INT64_MAX});
            std::ofstream(right) << result;
        });
        for (; !fs::remove(end) && !HasFailure(); plan.turn++)
            isolated([&] {
                const std::string result = pass(plan);
                EXPECT_TRUE(result == read_file(right)) << plan.turn << ": " << holdings();
                if (fault_strike_count() == 0) std::ofstream(end).flush();
            });
        EXPECT_GT(plan.turn, 1);
    }

    std::string folder;
    const char *gpus = "emulated"; // The folder of their plugins.
};

// These fill the GPU and measure it, so nothing else may be using it.
class RealGpu : public Faults {
protected:
    void SetUp() override {
        Faults::SetUp();
        gpus = "real";
        isolated([&] {
            if (failure_of([] { Rival(); }) == "no failure") fs::create_directory(folder + "/gpu");
        });
        if (!fs::exists(folder + "/gpu")) GTEST_SKIP() << "this host has no GPU";
    }
};

} // namespace

void attempt(const std::function<gb_status(gb_error *)> &call) {
    gb_error error = {""};
    const int64_t strikes = fault_strike_count();
    fault_enable(true);
    const gb_status status = call(&error);
    fault_enable(false);
    if (fault_strike_count() == strikes) return require(status, error);
    judge(status, error.message);
    if (status != GB_OK) require(call(&error), error);
}

namespace {

// ---- Errors -------------------------------------------------------------------------------------

TEST_P(Faults, EveryHostAllocationFails) {
    judge = expect_shortage;
    isolated([&] { sweep_backend(GetParam(), {FAULT_HOST_MEMORY}); });
}

TEST_P(Faults, EverySlotFails) {
    judge = expect_slot_failure;
    isolated([&] {
        guard_slots(GetParam(), GB_ERROR_DEVICE);
        sweep_backend(GetParam(), {FAULT_SLOT});
    });
}

INSTANTIATE_TEST_SUITE_P(Backends, Faults, testing::Values("omp", "reference", GPU));

TEST_F(Faults, EveryAllocationForFilesAndParametersFails) {
    judge = expect_shortage;
    isolated([] {
        for (const bool lasts : {false, true})
            sweep(scenes_without_a_backend(), nullptr, {FAULT_HOST_MEMORY, 0, lasts});
    });
}

TEST_F(Faults, EveryDeviceAllocationFails) {
    judge = expect_bytes_needed;
    isolated([&] { sweep_backend(GPU, {FAULT_DEVICE_MEMORY, 0, true}); });
}

TEST_F(Faults, EveryDeviceCallFails) {
    judge = expect_device_failure;
    isolated([&] { sweep_backend(GPU, {FAULT_DEVICE_CALL}); });
}

TEST_F(Faults, EveryAllocationOfTheLoaderFails) {
    judge = expect_shortage;
    const auto list_with_outsider = [](const char *) {
        setenv("GB_BACKEND", beside_program("libgb_omp.so").c_str(), 1);
        return listing_backends(nullptr);
    };
    sweep_first_use({"listing", list_with_outsider}, nullptr, {FAULT_HOST_MEMORY});
    sweep_first_use({"dense", whole_table(dense)}, "cpu", {FAULT_HOST_MEMORY});
}

TEST_F(Faults, EveryAllocationOfAStageFails) {
    const Scene scene = {"predict", running(gb_predict, dense)};
    judge = expect_shortage;
    sweep_first_use(scene, GPU, {FAULT_HOST_MEMORY, 0, true});
    judge = expect_bytes_needed;
    sweep_first_use(scene, GPU, {FAULT_DEVICE_MEMORY, 0, true});
}

// ---- A GPU that runs out of memory --------------------------------------------------------------

void expect_success(gb_status status, const std::string &message) {
    EXPECT_EQ(status, GB_OK) << message;
}

TEST_F(Faults, IdleStagesMakeRoom) {
    isolated([] {
        const Sample sample(2);
        predict(model_of(sample), sample.matrix(), on(GPU));
        ASSERT_GT(fault_take_account().device_bytes, 0);
        setenv("GB_EMULATOR_MEMORY", "4096", 1);
        EXPECT_EQ(try_device_memory(1024), GB_OK);
    });
}

TEST_F(Faults, AutomaticSelectionOutlastsEveryDeviceAllocation) {
    judge = expect_success;
    isolated([] { sweep(scenes_on_any_backend(), AUTOMATIC, {FAULT_DEVICE_MEMORY, 0, true}); });
}

TEST_F(Faults, AutomaticSelectionOutlastsAShortageInEverySlot) {
    judge = expect_success;
    isolated([] {
        guard_slots(GPU, GB_ERROR_MEMORY);
        sweep(scenes_on_any_backend(), AUTOMATIC, {FAULT_SLOT});
    });
}

TEST_F(Faults, GivingWayIsSaidOnceForEachKindOfJob) {
    isolated([] {
        const Sample sample(2);
        const auto use = [&] {
            const Model model = train(sample, small(AUTOMATIC));
            std::string used = gb_backend_last_used();
            predict(model, sample.matrix());
            used += std::string(" ") + gb_backend_last_used();
            explain(model, sample.matrix());
            return used + " " + gb_backend_last_used();
        };
        EXPECT_EQ(use(), "wave64:0 wave64:0 wave64:0");
        setenv("GB_EMULATOR_MEMORY", "0", 1);
        testing::internal::CaptureStderr();
        EXPECT_EQ(use(), "omp omp omp");
        EXPECT_EQ(use(), "omp omp omp");
        const std::string rest = " moves from wave64:0 to the CPU: out of memory on GPU 0: "
                                 "[0-9]+ bytes are needed and 0 are free\n";
        EXPECT_THAT(testing::internal::GetCapturedStderr(),
                    testing::MatchesRegex("libgb: training" + rest + "libgb: prediction" + rest +
                                          "libgb: explanation" + rest));

        // Neither a request for any GPU nor a table that is on one leaves the choice open.
        const Model model = model_of(sample);
        const auto refused = HasSubstr("bytes are needed and 0 are free");
        const gb_matrix resident = on_device(sample.matrix());
        EXPECT_THAT(failure_of([&] { train(sample, small("gpu")); }), refused);
        EXPECT_THAT(failure_of([&] { predict(model, sample.matrix(), on("gpu")); }), refused);
        EXPECT_THAT(failure_of([&] { predict(model, resident); }), refused);
        EXPECT_THAT(failure_of([&] { make_dataset(sample, {}, nullptr, &resident); }), refused);
        unsetenv("GB_EMULATOR_MEMORY");
        EXPECT_EQ(use(), "wave64:0 wave64:0 wave64:0");
    });
}

// Each round of the loop leaves the job more memory, until it has enough.
void expect_gives_way(const std::function<std::string(const char *backend)> &job) {
    const std::string on_cpu = job("cpu"), on_gpu = job("gpu"), gpu = gb_backend_last_used();
    for (size_t spared = 0; !testing::Test::HasFailure(); spared = 2 * spared + 4096) {
        SCOPED_TRACE(std::to_string(spared) + " bytes are spared");
        Rival rival;
        rival.take_all_but(spared);
        const std::string refusal = failure_of([&] { EXPECT_TRUE(job("gpu") == on_gpu); });
        const std::string result = job(AUTOMATIC);
        EXPECT_TRUE(result == (gb_backend_last_used() == gpu ? on_gpu : on_cpu));
        if (spared > 0 && refusal == "no failure") break;
        EXPECT_THAT(refusal, ContainsRegex("[0-9]+ bytes are needed and [0-9]+ are free"));
        EXPECT_TRUE(spared > 0 || gb_backend_last_used() != gpu);
    }
    EXPECT_TRUE(job(AUTOMATIC) == on_gpu);
    EXPECT_EQ(gb_backend_last_used(), gpu);
}

// On one thread, for which a GPU is soonest worth its while.
void expect_every_job_gives_way(int64_t rows, const char *rounds) {
    const Table table = make_table(rows, 16, 2, 1);
    const auto fit = [&](const char *backend) {
        return bytes_of(train(table, {{"backend", backend}, {"rounds", rounds}, {"threads", "1"}}));
    };
    expect_gives_way(fit);
    const std::string bytes = fit("cpu");
    expect_gives_way([&](const char *backend) {
        const auto values = predict(model_from_bytes(bytes), table.matrix(), on(backend, 1));
        return bytes_in(values.data(), values.size());
    });
    expect_gives_way([&](const char *backend) {
        const auto values = explain(model_from_bytes(bytes), table.matrix(), on(backend, 1));
        return bytes_in(values.data(), values.size());
    });
}

TEST_F(Faults, AFullGpuGivesWayUnlessItIsForced) {
    isolated([] {
        setenv("GB_EMULATOR_MEMORY", "16777216", 1);
        expect_every_job_gives_way(100, "1");
    });
}

TEST_F(RealGpu, GivesWayWhenFullUnlessItIsForced) {
    isolated([] { expect_every_job_gives_way(100000, "10"); });
}

// ---- Long use -----------------------------------------------------------------------------------

void expect_no_growth(const char *backend, int calls, const std::function<std::string()> &measure) {
    const Sample sample(2);
    const std::string bytes = bytes_of(model_of(sample));
    const gb_matrix row = gb_matrix_dense(sample.values.data(), GB_FLOAT64, 1, COLUMNS);
    const auto use = [&](const Model &model) {
        predict(model, row, on(backend));
        explain(model, row, on(backend));
    };
    const Model kept = model_from_bytes(bytes);
    use(kept);
    use(model_from_bytes(bytes));
    const std::string before = measure();
    for (int call = 0; call < calls; call += 2)
        use(kept);
    EXPECT_EQ(measure(), before);
    for (int cycle = 0; cycle < 1000; cycle++)
        use(model_from_bytes(bytes));
    EXPECT_EQ(measure(), before);
}

TEST_P(Faults, CallsAndLoadsGrowNoMemory) {
    const bool is_brief = GetParam() == GPU && !getenv("GB_TEST_THOROUGH");
    isolated([&] { expect_no_growth(GetParam(), is_brief ? 1000 : 100000, holdings); });
}

TEST_F(RealGpu, CallsAndLoadsGrowNoMemory) {
    isolated([] {
        Rival rival;
        expect_no_growth("gpu", 100000, [&] {
            return holdings() + ", " + std::to_string(rival.free_bytes()) + " bytes free";
        });
    });
}

} // namespace
