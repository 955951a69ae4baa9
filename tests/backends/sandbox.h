/* The loader's state belongs to the process, so each test runs in a child of its own, with a fresh
 * folder of plugins. The test program itself never calls libgb. */
#ifndef GB_TESTS_SANDBOX_H
#define GB_TESTS_SANDBOX_H

#include "child.h"
#include "fake.h"
#include "support.h"

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <string>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int32_t FAKE_SPACE = 12; // DLPack's type for devices that it does not know.

/* Outranks every built-in backend and costs nothing to use. */
inline fake_settings fake_cpu(fake_quirk quirk = FAKE_SOUND, int32_t priority = 300) {
    return {quirk, priority, GB_SPACE_HOST, 1, 0, 0, false, -1};
}

inline fake_settings fake_gpu(fake_quirk quirk = FAKE_SOUND, int32_t devices = 1) {
    return {quirk, 300, FAKE_SPACE, devices, 0, 0, false, -1};
}

inline void write_file(const fs::path &path, const std::string &content) {
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
}

inline int count_lines(const fs::path &path, const std::string &start) {
    std::ifstream file(path);
    int count = 0;
    for (std::string line; std::getline(file, line);)
        count += line.rfind(start, 0) == 0;
    return count;
}

/* The backend that did a job, or "error STATUS: MESSAGE". */
inline std::string outcome(const std::function<void()> &job) {
    try {
        job();
        return gb_backend_last_used();
    } catch (const support::Failure &failure) {
        return "error " + std::to_string(failure.status) + ": " + failure.what();
    }
}

inline auto Fails(gb_status status, const std::string &reason) {
    return AllOf(StartsWith("error " + std::to_string(status) + ": "), HasSubstr(reason));
}

/* A model of one split, which gives -1 for 0 and 1 for any larger whole number. */
class Stump {
public:
    explicit Stump(uint32_t flags = 0) {
        const gb_node nodes[] = {{0.5, 2, 0, 1, flags, 0, 0, 1},
                                 {0, 1, GB_LEAF, 0, 0, 0, -1, 0},
                                 {0, 1, GB_LEAF, 0, 0, 0, 1, 0}};
        const gb_tree tree = {0, 3, 0, 1};
        const uint32_t sets[] = {1, 1};
        const double intercept = 0;
        const gb_forest forest = {sizeof forest, 1, 1,    1,          3,   &tree,
                                  nodes,         2, sets, &intercept, NAN, GB_LINK_IDENTITY};
        const gb_model_info info = {sizeof info, &forest, nullptr, "reg:squarederror",
                                    1,           0,       nullptr};
        model = support::model_from_info(info);
    }

    std::string predict(const char *backend = nullptr, int32_t space = GB_SPACE_HOST,
                        int32_t ordinal = 0) const {
        gb_matrix matrix = gb_matrix_dense(rows, GB_FLOAT32, 2, 1);
        matrix.space = space;
        matrix.ordinal = ordinal;
        return outcome([&] {
            EXPECT_THAT(support::predict(model, matrix, support::on(backend)),
                        testing::ElementsAre(-1, testing::DoubleEq(1)));
        });
    }

    std::string explain(const char *backend = nullptr) const {
        const gb_matrix matrix = gb_matrix_dense(rows, GB_FLOAT32, 2, 1);
        return outcome([&] { support::explain(model, matrix, support::on(backend)); });
    }

    support::Model model;

private:
    static constexpr float rows[] = {0, 1};
};

inline std::string predict(const char *backend = nullptr) {
    return Stump().predict(backend);
}

inline std::string explain(const char *backend = nullptr) {
    return Stump().explain(backend);
}

/* Asks for `rounds`, which sets the size of the job, but stops after the first. */
inline std::string train(const char *backend = "auto", const char *objective = "reg:squarederror",
                         const char *rounds = "1") {
    const support::Settings settings = {
        {"backend", backend}, {"objective", objective}, {"rounds", rounds}, {"threads", "1"}};
    const gb_train_options options = {sizeof options,
                                      [](void *, const gb_progress *) { return false; }, nullptr};
    const support::Table table = support::make_table(1000, 4, 2, 1);
    return outcome(
        [&] { support::train(support::make_dataset(table, settings), settings, &options); });
}

/* The result of gb_backends_list. */
class Listing {
public:
    Listing() {
        gb_error error;
        EXPECT_EQ(gb_backends_list(&reports, &error), GB_OK) << error.message;
    }
    Listing(const Listing &) = delete;
    ~Listing() {
        gb_backends_destroy(reports);
    }

    /* All zeros for a name that is not listed. */
    gb_backend_report operator[](const std::string &name) const {
        for (const gb_backend_report *report = reports; report; report = report->next)
            if (report->name == name) return *report;
        return {};
    }

private:
    gb_backend_report *reports = nullptr;
};

class Sandbox : public testing::Test {
protected:
    /* Fakes without hardware hide the real GPU backends, so that every host gives the same. */
    void SetUp() override {
        std::string name = fs::canonical(testing::TempDir()) / "gb-backends-XXXXXX";
        ASSERT_NE(mkdtemp(name.data()), nullptr);
        root = name;
        plugins = root / "plugins";
        for (const char *const gpu : {"cuda", "hip"}) {
            install(gpu, fake_gpu(FAKE_NO_DEVICE));
            write_sidecar(gpu, root / "absent");
        }
    }

    void TearDown() override {
        fs::remove_all(root);
    }

    fs::path path_of(const std::string &name) const {
        return plugins / ("libgb_" + name + ".so");
    }

    static void install_at(const fs::path &path, const fake_settings &settings) {
        write_file(path.string() + ".settings",
                   {reinterpret_cast<const char *>(&settings), sizeof settings});
        fs::copy_file(FAKE_PLUGIN, path);
    }

    void install(const std::string &name, const fake_settings &settings) const {
        install_at(path_of(name), settings);
    }

    void write_sidecar(const std::string &name, const std::string &content) const {
        write_file(path_of(name).replace_extension("hardware"), content);
    }

    int events(const std::string &name, const std::string &event) const {
        return count_lines(path_of(name).string() + ".events", event);
    }

    /* How many lines that libgb has written to standard error begin like this. */
    int notices(const std::string &start = "") const {
        fflush(stderr);
        return count_lines(root / "stderr", "libgb: " + start);
    }

    void run(const std::function<void()> &body) const {
        in_child([&] {
            for (const char *const variable : {"GB_BACKEND", "GB_LOG", "OMP_NUM_THREADS"})
                unsetenv(variable);
            setenv("GB_PLUGIN_PATH", plugins.c_str(), 1);
            ASSERT_NE(freopen((root / "stderr").c_str(), "w", stderr), nullptr);
            body();
        });
        if (HasFailure()) std::cout << std::ifstream(root / "stderr").rdbuf() << std::flush;
        std::cout.clear();
    }

    fs::path root, plugins;
};

#endif
