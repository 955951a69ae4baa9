// Tables for every objective, and the parts of the public API that take them.
#ifndef GB_TESTS_OBJECTIVES_EXAMPLES_H
#define GB_TESTS_OBJECTIVES_EXAMPLES_H

#include "support.h"

#include <map>

namespace support {

// The arrays beyond the table's may be empty.
struct Examples : Table {
    uint32_t targets = 1, offset_columns = 1;
    std::vector<double> offsets = {}, upper_bounds = {};
    std::vector<int64_t> groups = {};

    double weight(int64_t row) const;
    gb_dataset_source source(const gb_matrix *features) const;
    Dataset dataset(const Settings &settings = {}, const Dataset &reference = nullptr,
                    const Model &earlier = nullptr) const;

    // Some weights are zero, and a group's rows share one.
    void weigh();
    void offset(uint32_t outputs);
};

// Labels that `objective` can learn from the features. A group's rows are not neighbours.
Examples examples_for(const std::string &objective, int64_t rows, uint64_t seed);

// Settings for every objective and its variants; the first of each is the objective.
const std::vector<Settings> &all_objectives();

Settings operator+(Settings first, const Settings &second);

Model fit(const Examples &examples, const Settings &settings,
          const gb_train_options *options = nullptr);
std::vector<double> predict_with_offsets(const Model &model, const Examples &examples,
                                         bool margin = false);
std::map<std::string, double> evaluate(const Model &model, const Examples &examples,
                                       const Settings &settings = {});

uint32_t rounds_of(const Model &model);
std::vector<std::string> series_names(const gb_history &history);
std::vector<double> series(const gb_history &history, const std::string &name);

// Options that watch some datasets under their usual names.
struct Watching : gb_train_options {
    explicit Watching(const std::vector<Dataset> &datasets = {});
    Watching(const Watching &) = delete;

    std::vector<Dataset> held;
    std::vector<gb_validation> sets;
};

} // namespace support

#endif
