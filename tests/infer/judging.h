// What the tests of every method share.
#ifndef GB_TESTS_INFER_JUDGING_H
#define GB_TESTS_INFER_JUDGING_H

#include "forests.h"

#include <gmock/gmock.h>

namespace forests {

inline support::Table filled(int64_t rows, int64_t columns, double value) {
    return {rows, columns, std::vector<double>(rows * columns, value)};
}

// The error allowed is relative to the largest value, unless all are nearly zero.
inline void expect_close(const std::vector<float> &values, const std::vector<double> &exact,
                         double least_scale = 0) {
    ASSERT_EQ(values.size(), exact.size());
    double scale = least_scale;
    for (const double value : exact)
        scale = std::max(scale, fabs(value));
    for (size_t index = 0; index < exact.size(); index++)
        ASSERT_NEAR(values[index], exact[index], 1e-5 * scale) << "at " << index;
}

inline std::vector<std::string> backends() {
    std::vector<std::string> found = support::usable_backends(GB_JOB_EXPLAIN);
    for (const std::string &name : support::training_backends())
        if (name[0] == '/') found.push_back(name);
    return found;
}

inline std::string short_name(const testing::TestParamInfo<std::string> &info) {
    const size_t start = info.param.rfind('_') + 1;
    return info.param.substr(start, info.param.find_first_of(".:", start) - start);
}

} // namespace forests

#endif
