/* Threads, their default number, and fork. */
#include "sandbox.h"

extern "C" {
#include "backend/cgroup.h"
}

#include <sched.h>
#include <sys/socket.h>
#include <thread>

namespace {

/* ---- The number of threads ------------------------------------------------------------------ */

class Quota : public Sandbox {
protected:
    void join(const std::string &groups) const {
        write_file(root / "proc/self/cgroup", groups);
    }
    void set(const std::string &file, const std::string &content) const {
        write_file(root / "sys/fs/cgroup" / file, content + "\n");
    }
    int32_t processors() const {
        return gb_cgroup_processors(root.c_str());
    }
};

TEST_F(Quota, IsRoundedUpToWholeProcessors) {
    join("0::/\n");
    for (const auto &[limit, expected] :
         {std::pair{"200000 100000", 2}, {"250000 100000", 3}, {"1000 100000", 1}}) {
        set("cpu.max", limit);
        EXPECT_EQ(processors(), expected) << limit;
    }
}

TEST_F(Quota, TightestAlongThePathCounts) {
    join("0::/slice/pod/app\n");
    set("slice/cpu.max", "800000 100000");
    set("slice/pod/cpu.max", "150000 50000");
    set("slice/pod/app/cpu.max", "max 100000");
    set("slice/other/cpu.max", "100000 100000");
    EXPECT_EQ(processors(), 3);
}

TEST_F(Quota, VersionOneIsFoundAtTheTopOfAContainer) {
    join("5:cpuset:/small\n4:cpu,cpuacct:/docker/abc\n0::/\n");
    set("cpu/cpu.cfs_quota_us", "400000");
    set("cpu/cpu.cfs_period_us", "100000");
    set("cpu/small/cpu.cfs_quota_us", "100000");
    set("cpu/small/cpu.cfs_period_us", "100000");
    EXPECT_EQ(processors(), 4);
    set("cpu/cpu.cfs_quota_us", "-1");
    EXPECT_EQ(processors(), INT32_MAX);
}

TEST_F(Quota, MissingOrDamagedFilesSetNoLimit) {
    EXPECT_EQ(processors(), INT32_MAX);
    join("\nnonsense\n0:\n0::/\n");
    for (const char *const limit :
         {"", "max 100000", "200000", "200000 0", "99999999999999999 1"}) {
        set("cpu.max", limit);
        EXPECT_EQ(processors(), INT32_MAX) << limit;
    }
}

using Threads = Sandbox;

TEST_F(Threads, ExplicitNumberIsObeyedUpToTheLimit) {
    run([] {
        setenv("OMP_NUM_THREADS", "1", 1);
        EXPECT_EQ(gb_threads_resolve(7), 7);
        EXPECT_EQ(gb_threads_resolve(INT32_MAX), 1024);
    });
}

TEST_F(Threads, DefaultFollowsTheEnvironmentAndAffinityOfEachChild) {
    run([] {
        cpu_set_t mask;
        ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
        const int32_t all = std::min(CPU_COUNT(&mask), gb_cgroup_processors(""));
        EXPECT_EQ(gb_threads_resolve(0), all);
        for (const auto &setting :
             {std::pair{"1", 1}, {"1,4", 1}, {"0", all}, {"many", all}, {"100000", all}})
            in_child([&] {
                setenv("OMP_NUM_THREADS", setting.first, 1);
                EXPECT_EQ(gb_threads_resolve(-1), setting.second) << setting.first;
            });
        in_child([&] {
            CPU_ZERO(&mask);
            CPU_SET(sched_getcpu(), &mask);
            ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
            EXPECT_EQ(gb_threads_resolve(0), 1);
        });
    });
}

/* ---- Borrowed threads ----------------------------------------------------------------------- */

/* The worker that ran each of ten tasks on up to three threads. */
std::vector<int32_t> workers_of_a_loop() {
    std::vector<int32_t> workers(10, -1);
    const auto task = [](void *context, int64_t index, int32_t worker) {
        static_cast<int32_t *>(context)[index] = worker;
    };
    gb_parallel_for(3, 10, task, workers.data());
    return workers;
}

TEST_F(Threads, AreBorrowedFromTheBestCpuBackendWhicheverIsForced) {
    install("card", fake_gpu(FAKE_LENDS_THREADS));
    install("lender", fake_cpu(FAKE_LENDS_THREADS, 200));
    run([&] {
        setenv("GB_BACKEND", "reference", 1);
        EXPECT_THAT(workers_of_a_loop(), testing::Each(2));
        EXPECT_EQ(events("lender", "lend"), 1);
        EXPECT_EQ(events("card", "count"), 0);
    });
}

TEST_F(Threads, LoopIsSerialWithoutALender) {
    write_file(path_of("omp"), "hides the real one");
    run([] { EXPECT_THAT(workers_of_a_loop(), testing::Each(0)); });
}

TEST_F(Threads, PluginMayRunALoopFromAnywhere) {
    install("user", fake_cpu(FAKE_USES_HOST_THREADS));
    run([&] {
        EXPECT_EQ(predict(), "user");
        EXPECT_EQ(events("user", "task in entry"), 5);
        EXPECT_EQ(events("user", "task in count"), 5);
        EXPECT_EQ(events("user", "task in predict"), 5 * events("user", "predict"));
    });
}

TEST_F(Threads, RacingFirstCallsLoadAndProbeOnce) {
    install("card", fake_gpu());
    run([&] {
        const Stump stump;
        std::vector<std::thread> threads(8);
        for (std::thread &thread : threads)
            thread = std::thread([&] { EXPECT_EQ(stump.predict(), "card:0"); });
        for (std::thread &thread : threads)
            thread.join();
        for (const char *const event : {"entry", "count", "describe"})
            EXPECT_EQ(events("card", event), 1) << event;
    });
}

/* ---- Fork ----------------------------------------------------------------------------------- */

using Fork = Sandbox;

void expect_threaded_predictions(const Stump &stump) {
    constexpr int64_t rows = 1 << 20;
    std::vector<float> values(rows);
    std::vector<double> expected(rows);
    for (int64_t row = 0; row < rows; row++) {
        values[row] = static_cast<float>(row % 3);
        expected[row] = row % 3 ? 1 : -1;
    }
    const gb_matrix matrix = gb_matrix_dense(values.data(), GB_FLOAT32, rows, 1);
    EXPECT_TRUE(support::predict(stump.model, matrix, support::on(nullptr, 3)) == expected);
    EXPECT_STREQ(gb_backend_last_used(), "omp");
    EXPECT_THAT(workers_of_a_loop(), testing::Each(testing::AnyOf(0, 1, 2)));
}

TEST_F(Fork, ChildrenOfAThreadedParentPredictTheSame) {
    run([] {
        const Stump stump;
        expect_threaded_predictions(stump);
        pid_t children[4];
        for (pid_t &child : children)
            child = start_child([&] {
                expect_threaded_predictions(stump);
                in_child([&] { expect_threaded_predictions(stump); });
            });
        for (const pid_t child : children)
            expect_child_passes(child);
        expect_threaded_predictions(stump);
    });
}

TEST_F(Fork, InheritedGpuGivesWayToTheCpuOrFails) {
    install("card", fake_gpu());
    run([&] {
        Stump stump;
        EXPECT_EQ(stump.predict(), "card:0");
        in_child([&] {
            EXPECT_EQ(stump.predict(), "omp");
            EXPECT_EQ(train(), "omp");
            EXPECT_THAT(stump.predict("card"), Fails(GB_ERROR_UNAVAILABLE, "forked"));
            EXPECT_THAT(stump.predict("gpu"), Fails(GB_ERROR_UNAVAILABLE, "forked"));
            EXPECT_THAT(Listing()["card"].problem, HasSubstr("forked"));
            stump.model.reset();
        });
        EXPECT_EQ(stump.predict(), "card:0");
    });
}

TEST_F(Fork, GpuThatTheParentLeftAloneWorksInTheChild) {
    install("card", fake_gpu());
    run([&] {
        EXPECT_EQ(predict("cpu"), "omp");
        EXPECT_EQ(events("card", "entry"), 1);
        in_child([] { EXPECT_EQ(predict(), "card:0"); });
    });
}

TEST_F(Fork, DriverMayForkWhileItStarts) {
    install("card", fake_gpu(FAKE_COUNT_FORKS));
    run([] { EXPECT_EQ(predict(), "card:0"); });
}

TEST_F(Fork, ChildDoesNotWaitForAProbeInAnotherThreadOfItsParent) {
    int sockets[2];
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    fake_settings card = fake_gpu(FAKE_COUNT_WAITS);
    card.socket = sockets[1];
    install("card", card);
    run([&] {
        std::thread prober([] { EXPECT_EQ(predict(), "card:0"); });
        char byte;
        EXPECT_EQ(read(sockets[0], &byte, 1), 1);
        EXPECT_EQ(predict("cpu"), "omp");
        in_child([] { EXPECT_EQ(predict(), "omp"); });
        EXPECT_EQ(write(sockets[0], &byte, 1), 1);
        prober.join();
    });
    close(sockets[0]);
    close(sockets[1]);
}

} // namespace
