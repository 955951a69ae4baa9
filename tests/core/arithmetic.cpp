// The shared formulas against the C library and against their own stated bounds.
#include "gb_fixed.h"
#include "gb_random.h"
#include "gb_route.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace {

TEST(Arithmetic, ExpAndLogAgreeWithTheCLibrary) {
    for (uint64_t i = 0; i < 100000; i++) {
        const double x = (2 * gb_random_unit(1, i) - 1) * (i % 2 ? 700 : 3);
        ASSERT_NEAR(gb_exp(x) / std::exp(x), 1, 1e-15) << x;
        ASSERT_NEAR(gb_log(std::exp(x)), std::log(std::exp(x)), 1e-15 * std::fabs(x)) << x;
    }
    EXPECT_EQ(gb_exp(0), 1);
    EXPECT_EQ(gb_log(1), 0);
    EXPECT_EQ(gb_sigmoid(INFINITY), 1);
    EXPECT_LT(gb_sigmoid(-INFINITY), 1e-300);
}

struct Rounded {
    double mean, largest;
};

Rounded round_all(const std::vector<float> &values) {
    gb_magnitudes magnitudes = {};
    for (const float value : values)
        magnitudes.gradient[gb_exponent(value)]++;
    const gb_rules rules = {};
    const gb_scale scale = gb_scale_choose(&magnitudes, &rules);
    Rounded result = {0, 0};
    for (const float value : values) {
        const double size = std::abs(gb_fixed_round({value, 0}, &scale).gradient);
        result.mean += size / static_cast<double>(values.size());
        result.largest = std::fmax(result.largest, size);
    }
    return result;
}

TEST(Arithmetic, TheMeanMagnitudeIsScaledToNearTwoToTheSixteenth) {
    for (const double unit : {1e-30, 1e-3, 1.0, 7e8, 1e37}) {
        std::vector<float> values(5000);
        for (size_t i = 0; i < values.size(); i++)
            values[i] = static_cast<float>(unit * (gb_random_unit(2, i) - 0.5));
        EXPECT_GE(round_all(values).mean, 0x1p15) << unit;
        EXPECT_LE(round_all(values).mean, 0x1p17) << unit;
    }
}

TEST(Arithmetic, AnOutlierStaysWithinThirtyBits) {
    std::vector<float> values(100000, 1);
    values[7] = -FLT_MAX;
    EXPECT_GE(round_all(values).largest, 0x1p29);
    EXPECT_LE(round_all(values).largest, 0x1p30);
}

TEST(Arithmetic, APositiveHessianStaysPositive) {
    const gb_scale scale = {1, 1};
    EXPECT_EQ(gb_fixed_round({0, 1e-30F}, &scale).hessian, 1);
    EXPECT_EQ(gb_fixed_round({0, 0}, &scale).hessian, 0);
}

TEST(Arithmetic, ANarrowedThresholdPartsFloatsAsTheExactOneDoes) {
    for (const double threshold : {0.1, -0.1, 1.0, 0.0, 1e-50, -1e-50, 1e300, -1e300}) {
        const float narrowed = gb_threshold_narrow(threshold);
        EXPECT_LE(narrowed, threshold);
        EXPECT_GT(std::nextafter(narrowed, INFINITY), threshold);
    }
}

} // namespace
