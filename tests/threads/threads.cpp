// One model under many threads, and the CPU backend's teams. ThreadSanitizer runs these too.
#include "support.h"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
#include <numeric>
#include <pthread.h>
#include <sys/resource.h>
#include <thread>

namespace {

using namespace support;

constexpr int CALLERS = 6;

// GoogleTest starts the program anew for this, so no backend has been loaded there.
void in_new_process(const std::function<void()> &body) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto report = [&] {
        body();
        const testing::TestResult &result =
            *testing::UnitTest::GetInstance()->current_test_info()->result();
        for (int part = 0; part < result.total_part_count(); part++)
            std::cerr << result.GetTestPartResult(part);
        exit(result.Failed());
    };
    EXPECT_EXIT(report(), testing::ExitedWithCode(0), "");
}

void race(const std::function<void(int)> &body) {
    pthread_barrier_t start;
    pthread_barrier_init(&start, nullptr, CALLERS);
    std::vector<std::thread> callers(CALLERS);
    for (int caller = 0; caller < CALLERS; caller++)
        callers[caller] = std::thread([&, caller] {
            pthread_barrier_wait(&start);
            body(caller);
        });
    for (std::thread &caller : callers)
        caller.join();
    pthread_barrier_destroy(&start);
}

// ---- One model ---------------------------------------------------------------------------------

using Background = std::shared_ptr<gb_background>;

template <typename Value> std::string bytes_in(const std::vector<Value> &values) {
    return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Value)};
}

struct Served {
    const Table &table;
    Model model;
    Background margins = nullptr, probabilities = nullptr, losses = nullptr;

    Background background(gb_quantity quantity) const {
        gb_matrix rows = table.matrix();
        rows.rows = 8;
        gb_background *made;
        gb_error error;
        require(gb_background_create(model.get(), &rows, quantity, nullptr, &made, &error), error);
        return {made, gb_background_destroy};
    }

    template <typename Value>
    std::string call(gb_status (*function)(const gb_model *, const gb_matrix *,
                                           const gb_run_options *, Value *, gb_error *),
                     const gb_matrix &rows, const gb_run_options &options, int64_t width) const {
        std::vector<Value> values(rows.rows * width);
        gb_error error;
        require(function(model.get(), &rows, &options, values.data(), &error), error);
        return bytes_in(values);
    }

    std::string against(const Background &others, const gb_matrix &rows,
                        gb_run_options options) const {
        options.background = others.get();
        if (others == losses) options.labels = table.labels.data();
        return call(gb_explain, rows, options, table.columns);
    }

    std::string reasons(const gb_matrix &rows, const gb_run_options &options) const {
        const gb_reason_options choice = {sizeof choice, 2};
        std::vector<gb_reason> found(rows.rows * choice.count);
        gb_error error;
        require(gb_explain_reasons(model.get(), &rows, &options, &choice, found.data(), &error),
                error);
        return bytes_in(found);
    }

    static constexpr int QUESTIONS = 11;

    std::string answer(int question, const gb_matrix &rows, gb_run_options options) const {
        switch (question) {
        case 0: return call(gb_predict, rows, options, 1);
        case 1: return call(gb_predict_leaves, rows, options, forest_of(model).tree_count);
        case 2: return call(gb_explain, rows, options, table.columns);
        case 3: return call(gb_explain_interactions, rows, options, table.columns * table.columns);
        case 4: return reasons(rows, options);
        case 5: return bytes_in(base_values(model, options));
        case 6: return against(margins, rows, options);
        case 7: return against(probabilities, rows, options);
        case 8: return against(losses, rows, options);
        case 9: return against(background(GB_QUANTITY_MARGIN), rows, options);
        default: options.approximate = true; return call(gb_explain, rows, options, table.columns);
        }
    }

    // To each question, about one row and about all of them, starting from the question `first`.
    std::vector<std::string> answers(int first, int32_t threads) const {
        const gb_matrix all = table.matrix();
        gb_matrix one = all;
        one.rows = 1;
        std::vector<std::string> given(QUESTIONS);
        for (int turn = first; turn < first + QUESTIONS; turn++)
            for (const gb_matrix &rows : {one, all})
                given[turn % QUESTIONS] += answer(turn % QUESTIONS, rows, on("omp", threads));
        return given;
    }
};

Served serve(const Table &table, const Model &trained) {
    Served served = {table, model_from_bytes(bytes_of(trained))};
    served.margins = served.background(GB_QUANTITY_MARGIN);
    served.probabilities = served.background(GB_QUANTITY_PROBABILITY);
    served.losses = served.background(GB_QUANTITY_LOG_LOSS);
    return served;
}

TEST(OneModel, AnswersEveryQuestionToManyThreads) {
    const Table table = make_table(1500, 5, 2, 1, 0.05);
    const Model trained = train(table, {{"rounds", "8"}, {"max_depth", "4"}, {"backend", "omp"}});
    const std::vector<std::string> expected = serve(table, trained).answers(0, 3);
    // Callers that keep in step race to make one plan, and those that do not make several at once.
    for (const int stagger : {0, 2}) {
        const Served served = serve(table, trained);
        race([&](int caller) { EXPECT_TRUE(served.answers(caller * stagger, 3) == expected); });
    }
}

// A race for a plan shows only if two callers are making it at once, so this has many tries.
TEST(OneModel, IsPlannedByManyThreadsAtOnce) {
    const Table table = make_table(300, 5, 2, 1);
    const Model trained = train(table, {{"rounds", "10"}, {"backend", "omp"}});
    gb_matrix row = table.matrix();
    row.rows = 1;
    for (int turn = 0; turn < 50; turn++) {
        const Served served = {table, model_from_bytes(bytes_of(trained))};
        const int question = std::array{0, 2, 3, 10}[turn % 4];
        std::vector<std::string> answers(CALLERS);
        race([&](int caller) { answers[caller] = served.answer(question, row, on("omp", 2)); });
        EXPECT_THAT(answers, testing::Each(answers[0]));
    }
}

// One split, made without any backend.
Model make_stump() {
    const gb_node nodes[] = {
        {0.5, 2, 0, 1}, {0, 1, GB_LEAF, 0, 0, 0, -1}, {0, 1, GB_LEAF, 0, 0, 0, 1}};
    const gb_tree tree = {0, 3, 0, 1};
    const double intercept = 0;
    const gb_forest forest = {sizeof forest, 1, 1, 1, 3, &tree, nodes, 0, nullptr, &intercept, NAN};
    return model_from_info({sizeof(gb_model_info), &forest, nullptr, "reg:squarederror", 1});
}

TEST(OneModel, IsFirstUsedWhileTheBackendsLoad) {
    in_new_process([] {
        const Model stump = make_stump();
        const Table table = {2, 1, {0, 1}};
        race([&](int caller) {
            if (caller == 0) {
                EXPECT_THAT(usable_backends(GB_JOB_PREDICT), testing::Contains("omp"));
            }
            const char *const backends[] = {nullptr, "omp", "reference"};
            const gb_run_options options = on(backends[caller % 3], 2);
            EXPECT_THAT(predict(stump, table.matrix(), options), testing::ElementsAre(-1, 1));
            EXPECT_THAT(explain(stump, table.matrix(), options), testing::ElementsAre(-1, 1));
        });
    });
}

TEST(OneDataset, TrainsTheSameModelOnManyThreads) {
    const Settings settings = {{"rounds", "2"}, {"threads", "3"}, {"backend", "omp"}};
    const Dataset dataset = make_dataset(make_table(40000, 10, 0, 2, 0.05), settings);
    const std::string expected = bytes_of(train(dataset, settings));
    race([&](int) { EXPECT_TRUE(bytes_of(train(dataset, settings)) == expected); });
}

// ---- Teams -------------------------------------------------------------------------------------

using Task = std::function<void(int64_t index, int32_t worker)>;

void loop(int32_t threads, int64_t count, Task task) {
    const auto call = [](void *context, int64_t index, int32_t worker) {
        (*static_cast<Task *>(context))(index, worker);
    };
    gb_parallel_for(threads, count, call, &task);
}

// Checks that each task runs once, and that no two threads are the same worker.
void expect_sound_loop(int32_t threads, int32_t most_workers) {
    std::vector<int> runs(100), tasks_by_worker(threads);
    loop(threads, static_cast<int64_t>(runs.size()), [&](int64_t index, int32_t worker) {
        std::this_thread::yield();
        runs[index]++;
        tasks_by_worker.at(worker)++;
    });
    EXPECT_THAT(runs, testing::Each(1));
    const auto first = tasks_by_worker.begin();
    EXPECT_EQ(std::accumulate(first, first + most_workers, size_t{0}), runs.size());
}

// No task ends before all have begun, so that each is on a thread of its own.
void on_every_worker(int32_t threads, const std::function<void(int32_t)> &body) {
    pthread_barrier_t all;
    pthread_barrier_init(&all, nullptr, threads);
    loop(threads, threads, [&](int64_t, int32_t worker) {
        pthread_barrier_wait(&all);
        body(worker);
    });
    pthread_barrier_destroy(&all);
}

// For longer than any thread polls.
void doze() {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

TEST(Team, GrowsAndShrinksWithItsLoops) {
    for (int turn = 0; turn < 40; turn++)
        expect_sound_loop(1 + turn % 5, 1 + turn % 5);
}

TEST(Team, WakesSleepersOnBothSides) {
    for (int turn = 0; turn < 3; turn++) {
        std::vector<int> done(4);
        on_every_worker(4, [&](int32_t worker) {
            if (worker != 0) doze();
            done[worker]++;
        });
        EXPECT_THAT(done, testing::Each(1));
        doze();
    }
}

TEST(Team, RunsALoopWithinALoopOnOneThread) {
    on_every_worker(3, [](int32_t) { expect_sound_loop(3, 1); });
}

TEST(Team, RoundsToNearestWhateverItsCallerDoes) {
    std::thread([] {
        fesetround(FE_UPWARD);
        on_every_worker(3, [](int32_t) {
            volatile double one = 1;
            EXPECT_EQ(one + 1e-30, 1);
        });
        EXPECT_EQ(fegetround(), FE_UPWARD);
    }).join();
}

// A hang here is a failure: the loop must end although its helper cannot run.
TEST(Team, DoesNotWaitForAHelperThatIsNotScheduled) {
    in_new_process([] {
        static std::atomic<bool> held;
        pthread_t helper;
        on_every_worker(2, [&](int32_t worker) {
            if (worker == 1) helper = pthread_self();
        });
        signal(SIGUSR1, [](int) {
            for (held = true;;)
                pause();
        });
        pthread_kill(helper, SIGUSR1);
        while (!held)
            std::this_thread::yield();
        expect_sound_loop(2, 1);
    });
}

TEST(Team, EndsWithItsThread) {
    static std::atomic<int> ended;
    struct Witness {
        ~Witness() {
            ended++;
        }
    };
    std::thread([] { on_every_worker(4, [](int32_t) { thread_local Witness witness; }); }).join();
    for (int pauses = 0; ended < 4 && pauses < 3000; pauses++)
        doze();
    EXPECT_EQ(ended, 4);
}

TEST(Team, KeepsToOpenMpsLimits) {
    const std::tuple<const char *, const char *, int32_t> limits[] = {
        {"OMP_THREAD_LIMIT", "2", 2},
        {"OMP_MAX_ACTIVE_LEVELS", "0", 1},
        {"OMP_DYNAMIC", "true", 6},
        {"OMP_WAIT_POLICY", "passive", 6},
        {"OMP_WAIT_POLICY", "active", 6}};
    for (const auto &limit : limits)
        in_new_process([&] {
            setenv(std::get<0>(limit), std::get<1>(limit), 1);
            for (int turn = 0; turn < 5; turn++)
                expect_sound_loop(6, std::get<2>(limit));
        });
}

TEST(Team, MakesDoWithTheThreadsThatCanBeStarted) {
#ifdef SANITIZED
    GTEST_SKIP() << "a sanitizer's runtime cannot live under a limit on memory";
#endif
    in_new_process([] {
        expect_sound_loop(2, 2);
        rlim_t pages;
        std::ifstream("/proc/self/statm") >> pages;
        const rlim_t bytes = pages * getpagesize() + (100 << 20);
        const rlimit limit = {bytes, bytes};
        ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
        expect_sound_loop(1000, 1000);
    });
}

} // namespace
