// The public API in C++ terms, for tests. A call that fails throws Failure.
#ifndef GB_TESTS_SUPPORT_H
#define GB_TESTS_SUPPORT_H

#include "gb_backends.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace support {

struct Failure : std::runtime_error {
    Failure(gb_status code, const gb_error &error) : runtime_error(error.message), status(code) {}
    gb_status status;
};

void require(gb_status status, const gb_error &error);

// The message of the Failure that `call` throws, or "no failure".
std::string failure_of(const std::function<void()> &call);

struct Table {
    int64_t rows = 0, columns = 0;
    std::vector<double> values; // Row by row.
    std::vector<double> labels = {};
    std::vector<double> weights = {}; // May be empty.

    gb_matrix matrix() const;
    double &at(int64_t row, int64_t column);
};

// Seeded, with continuous and few-valued columns and a label that depends on several. Zero classes
// is regression. `missing` is the part of the entries that is NaN.
Table make_table(int64_t rows, int64_t columns, int classes, uint64_t seed, double missing = 0);

using Settings = std::vector<std::pair<std::string, std::string>>;
using Params = std::shared_ptr<gb_params>;
using Dataset = std::shared_ptr<gb_dataset>;
using Model = std::shared_ptr<gb_model>;

// There are 100 rounds at a rate of 0.1 unless the settings say otherwise, so nothing is chosen.
Params make_params(const Settings &settings);
// `features` stands in for the table's own.
Dataset make_dataset(const Table &table, const Settings &settings = {},
                     const gb_names *names = nullptr, const gb_matrix *features = nullptr);
Model train(const Dataset &dataset, const Settings &settings = {},
            const gb_train_options *options = nullptr);
Model train(const Table &table, const Settings &settings = {});

Model model_from_info(const gb_model_info &info);
Model model_from_bytes(const std::string &bytes);
std::string bytes_of(const Model &model);
const gb_forest &forest_of(const Model &model);

// `backend` may be null.
gb_run_options on(const char *backend, int32_t threads = 0);
gb_run_options margins_on(const char *backend);
std::vector<double> predict(const Model &model, const gb_matrix &matrix,
                            const gb_run_options &options = on(nullptr));
std::vector<float> explain(const Model &model, const gb_matrix &matrix,
                           const gb_run_options &options = on(nullptr));
std::vector<double> base_values(const Model &model, const gb_run_options &options = on(nullptr));

// The names of the backends that can do `job` on this host.
std::vector<std::string> usable_backends(gb_job job);

// The gb_matrix.space of the emulated GPUs, whose memory is the host's.
constexpr int32_t EMULATED_SPACE = 12;

// Those that train, and the paths of the emulated GPUs. Those are slow, so under a sanitizer they
// are left to their own tests.
std::vector<std::string> training_backends();

} // namespace support

#endif
