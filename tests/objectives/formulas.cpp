// The headers' derivatives against finite differences of losses that are written out here.
#include "gb_metric.h"
#include "gb_objective.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace {

using Numbers = std::vector<double>;
using Function = std::function<double(double)>;

gb_derivatives differences(const Function &loss, double at) {
    const double step = 1e-4, above = loss(at + step), below = loss(at - step);
    return {(above - below) / (2 * step), (above - 2 * loss(at) + below) / (step * step)};
}

void expect_close(double found, double expected, double tolerance) {
    EXPECT_NEAR(found, expected, tolerance * (1 + std::fabs(expected)));
}

void expect_close(gb_derivatives found, gb_derivatives expected) {
    expect_close(found.gradient, expected.gradient, 1e-6);
    expect_close(found.hessian, expected.hessian, 1e-4);
}

gb_loss usual_loss() {
    gb_loss loss = {sizeof loss, 1, 0.7, 1.3, 0, 0.5, 0.8};
    loss.top = UINT32_MAX;
    return loss;
}

TEST(Functions, AgreeWithTheCLibrary) {
    for (int step = 0; step < 3600; step++) {
        const double x = step / 100.0, wide = std::exp(4 * x - 60);
        const double tail = std::erfc(x / std::sqrt(2)) / 2;
        EXPECT_NEAR(gb_density_normal(x).above / tail, 1, 1e-12) << x;
        EXPECT_NEAR(gb_log1p(wide) / std::log1p(wide), 1, 1e-15) << wide;
        expect_close(gb_log_gamma(1 + wide), std::lgamma(1 + wide), 1e-12);
        expect_close(gb_softplus(x - 18), std::log1p(std::exp(x - 18)), 1e-15);
    }
}

TEST(Derivatives, OfPointwiseLossesAreTheirSlopes) {
    using Loss = std::function<double(double, double)>;
    const std::vector<std::pair<gb_objective, Loss>> losses = {
        {GB_OBJECTIVE_SQUARED_ERROR, [](double m, double y) { return (m - y) * (m - y) / 2; }},
        {GB_OBJECTIVE_LOGISTIC, [](double m, double y) { return std::log1p(std::exp(m)) - y * m; }},
        {GB_OBJECTIVE_SQUARED_LOG_ERROR,
         [](double m, double y) { return std::pow(std::log((1 + m) / (1 + y)), 2) / 2; }},
        {GB_OBJECTIVE_PSEUDO_HUBER,
         [](double m, double y) { return 0.7 * std::hypot(0.7, m - y); }},
        {GB_OBJECTIVE_EXPECTILE,
         [](double m, double y) { return (m < y ? 0.2 : 0.8) * (m - y) * (m - y) / 2; }},
        {GB_OBJECTIVE_POISSON, [](double m, double y) { return std::exp(m) - y * m; }},
        {GB_OBJECTIVE_GAMMA, [](double m, double y) { return y / std::exp(m) + m; }},
        {GB_OBJECTIVE_TWEEDIE,
         [](double m, double y) { return y * std::exp(-0.3 * m) / 0.3 + std::exp(0.7 * m) / 0.7; }},
    };
    const gb_loss constants = usual_loss();
    for (const auto &entry : losses)
        for (const double label : {0.05, 0.4, 0.97})
            for (const double margin : {-0.8, 0.1, 0.6, 1.7}) {
                SCOPED_TRACE(entry.first);
                expect_close(gb_derive_pointwise(entry.first, &constants, 0.2, 0, margin, label),
                             differences([&](double m) { return entry.second(m, label); }, margin));
            }
}

// The hessian's parabola touches the rounded loss and lies above it, so a full step goes down.
TEST(Derivatives, OfRoundedCornersBoundTheirLosses) {
    const double scale = 1.5, width = 0.04 * scale;
    const Function absolute = [&](double r) { return scale * std::hypot(scale, r); };
    const Function quantile = [&](double r) {
        return scale / 2 * (width * std::log(std::cosh(r / width)) + (1 - 2 * 0.8) * r);
    };
    for (const double at : {-3.0, -0.05, 0.0, 0.01, 0.4})
        for (const auto &[loss, found] :
             {std::pair(absolute, gb_derive_absolute(at, scale)),
              std::pair(quantile, gb_derive_quantile(at, 0.8, scale))}) {
            expect_close(found.gradient, differences(loss, at).gradient, 1e-6);
            for (const double move : {-5.0, -0.3, -0.01, 0.02, 0.5, 6.0})
                EXPECT_LE(loss(at + move) - 1e-12,
                          loss(at) + found.gradient * move + found.hessian * move * move / 2);
        }
}

double cumulative(gb_distribution distribution, double z) {
    if (distribution == GB_DISTRIBUTION_NORMAL) return std::erfc(-z / std::sqrt(2)) / 2;
    return distribution == GB_DISTRIBUTION_LOGISTIC ? 1 / (1 + std::exp(-z))
                                                    : -std::expm1(-std::exp(z));
}

double density(gb_distribution distribution, double z) {
    if (distribution == GB_DISTRIBUTION_NORMAL) return std::exp(-z * z / 2) / std::sqrt(2 * M_PI);
    if (distribution == GB_DISTRIBUTION_LOGISTIC) return std::exp(z) / std::pow(1 + std::exp(z), 2);
    return std::exp(z - std::exp(z));
}

const std::vector<std::pair<double, double>> bounds = {{2, 2}, {1, 3}, {0, 1.5}, {1.2, INFINITY}};

TEST(Aft, IsTheLikelihoodOfEachKindOfBound) {
    gb_loss loss = usual_loss();
    for (const gb_distribution kind :
         {GB_DISTRIBUTION_NORMAL, GB_DISTRIBUTION_LOGISTIC, GB_DISTRIBUTION_EXTREME})
        for (const std::pair<double, double> &time : bounds)
            for (const double margin : {-0.6, 0.5, 2.0}) {
                loss.aft_distribution = kind;
                const Function expected = [&](double m) {
                    const double from = (std::log(time.first) - m) / 0.8;
                    const double to = (std::log(time.second) - m) / 0.8;
                    return -std::log(from == to ? density(kind, to) / (0.8 * time.second)
                                                : cumulative(kind, to) - cumulative(kind, from));
                };
                expect_close(gb_aft(&loss, margin, time.first, time.second).loss, expected(margin),
                             1e-11);
                expect_close(gb_derive_aft(&loss, margin, time.first, time.second),
                             differences(expected, margin));
            }
}

TEST(Aft, StillPullsFromFarOutInTheTails) {
    gb_loss loss = usual_loss();
    for (const gb_distribution kind :
         {GB_DISTRIBUTION_NORMAL, GB_DISTRIBUTION_LOGISTIC, GB_DISTRIBUTION_EXTREME})
        for (const auto &[lower, upper] : bounds)
            for (const double margin : {-1e4, -200.0, -28.0, 28.0, 200.0, 1e4}) {
                loss.aft_distribution = kind;
                const double gradient = gb_derive_aft(&loss, margin, lower, upper).gradient;
                if (margin < 0 ? lower == 0 : std::isinf(upper))
                    EXPECT_NEAR(gradient, 0, 1e-9);
                else
                    EXPECT_GT(margin < 0 ? -gradient : gradient, 1) << kind << " at " << margin;
            }
}

// Rows whose margins are offsets, so that they can be moved by any amount.
struct Rows {
    Numbers margins, labels, weights;
    std::vector<int> keys = {};
    Numbers levels = {};
    gb_loss loss = usual_loss();
    uint64_t key = 0;

    std::vector<gb_gradient> gradients(gb_objective objective) const {
        const uint32_t rows = static_cast<uint32_t>(labels.size());
        std::vector<uint32_t> order(rows), starts, group_of(rows);
        std::iota(order.begin(), order.end(), 0);
        if (!keys.empty())
            std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
                return std::pair(keys[a], -labels[a]) < std::pair(keys[b], -labels[b]);
            });
        for (uint32_t place = 0; place < rows && !keys.empty(); place++) {
            if (place == 0 || keys[order[place]] != keys[order[place - 1]]) starts.push_back(place);
            group_of[order[place]] = static_cast<uint32_t>(starts.size() - 1);
        }
        starts.push_back(rows);

        const Numbers zeros(margins.size());
        const std::vector<float> sums(margins.size());
        Numbers scratch(gb_scratch_bytes(rows) / sizeof(double), NAN);
        gb_view view = {rows,
                        static_cast<uint32_t>(margins.size() / rows),
                        1,
                        static_cast<uint32_t>(starts.size() - 1),
                        rows,
                        0,
                        labels.data(),
                        labels.data(),
                        weights.data(),
                        levels.data(),
                        zeros.data(),
                        margins.data(),
                        sums.data(),
                        order.data(),
                        starts.data(),
                        group_of.data(),
                        nullptr,
                        loss,
                        key};
        gb_view_take_scratch(&view, scratch.data());
        const gb_passes passes = gb_passes_for_gradients(&view, objective);
        for (uint32_t pass = 0; pass < passes.count; pass++)
            for (uint32_t item = passes.list[pass].items; item-- > 0;)
                gb_pass_run(&view, passes.list[pass], item);
        std::vector<gb_gradient> found(margins.size());
        for (uint32_t row = 0; row < rows; row++)
            gb_row_differentiate(&view, objective, row, found.data());
        return found;
    }

    gb_derivatives slopes(const std::function<double(const Numbers &)> &total, size_t cell) const {
        Numbers moved = margins;
        return differences([&](double at) { return moved[cell] = at, total(moved); },
                           margins[cell]);
    }
};

Numbers draw(size_t count, uint64_t key, double low, double high, bool whole = false) {
    Numbers numbers;
    for (size_t i = 0; i < count; i++) {
        const double number = low + (high - low) * gb_random_unit(key, i);
        numbers.push_back(whole ? std::floor(number) : number);
    }
    return numbers;
}

TEST(Derivatives, OfSoftmaxAndExpectilesGoThroughTheirLinks) {
    const Rows rows = {{0.3, -1, 0.9}, {1}, {2}, {}, {0.1, 0.5, 0.8}};
    const auto softmax = [](const Numbers &m) {
        return 2 * (std::log(std::exp(m[0]) + std::exp(m[1]) + std::exp(m[2])) - m[1]);
    };
    const auto expectiles = [&](const Numbers &m) {
        double total = 0, residual = m[0] - 1;
        for (size_t k = 0; k < 3; k++) {
            if (k > 0) residual += 1e-6 + std::log1p(std::exp(m[k]));
            total += (residual < 0 ? rows.levels[k] : 1 - rows.levels[k]) * residual * residual;
        }
        return total;
    };
    for (size_t k = 0; k < 3; k++) {
        const gb_gradient found = rows.gradients(GB_OBJECTIVE_SOFTMAX)[k];
        expect_close({found.gradient, found.hessian / 2}, rows.slopes(softmax, k));
        expect_close(rows.gradients(GB_OBJECTIVE_EXPECTILE)[k].gradient,
                     rows.slopes(expectiles, k).gradient, 1e-6);
    }
}

TEST(Derivatives, OfCoxAreThoseOfTheWeightedPartialLikelihood) {
    const size_t count = 600;
    Rows rows = {draw(count, 1, -1, 1), draw(count, 2, -40, 90, true), draw(count, 3, 0, 3, true)};
    for (const double label : rows.labels)
        rows.keys.push_back(static_cast<int>(std::fabs(label)));
    const auto loss = [&](const Numbers &m) {
        std::vector<long double> risks(92);
        for (size_t row = 0; row < count; row++)
            risks[rows.keys[row]] += rows.weights[row] * std::exp(static_cast<long double>(m[row]));
        std::partial_sum(risks.rbegin(), risks.rend(), risks.rbegin());
        long double total = 0;
        for (size_t row = 0; row < count; row++)
            if (rows.labels[row] > 0)
                total += rows.weights[row] * (std::log(risks[rows.keys[row]]) - m[row]);
        return static_cast<double>(total);
    };
    const std::vector<gb_gradient> found = rows.gradients(GB_OBJECTIVE_COX);
    for (size_t row = 0; row < count; row += 7)
        expect_close({found[row].gradient, found[row].hessian}, rows.slopes(loss, row));
}

// Of labels in the order of their ranks. Pairwise ranking has none.
double quality(gb_objective objective, const Numbers &ranked) {
    double total = 0, hits = 0;
    for (size_t rank = 0; rank < ranked.size(); rank++) {
        const double place = static_cast<double>(rank) + 1;
        hits += ranked[rank];
        total += objective == GB_OBJECTIVE_RANK_MAP
                     ? ranked[rank] * hits / place
                     : (std::exp2(ranked[rank]) - 1) / std::log2(place + 1);
    }
    return objective == GB_OBJECTIVE_RANK_MAP ? total / hits : total;
}

// LambdaMART by its definition: exchange the two rows and measure again.
std::vector<gb_derivatives> lambdas(const Rows &rows, gb_objective objective) {
    std::vector<size_t> order(rows.labels.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return rows.margins[a] > rows.margins[b]; });
    Numbers ranked, ideal = rows.labels;
    ranked.reserve(order.size());
    for (const size_t row : order)
        ranked.push_back(rows.labels[row]);
    std::sort(ideal.rbegin(), ideal.rend());
    ideal.resize(std::min<size_t>(ideal.size(), rows.loss.top));

    std::vector<gb_derivatives> sums(order.size());
    double effort = 0;
    for (size_t a = 0; a < ideal.size(); a++)
        for (size_t b = a + 1; b < order.size(); b++) {
            if (ranked[a] == ranked[b]) continue;
            Numbers exchanged = ranked;
            std::swap(exchanged[a], exchanged[b]);
            double change = std::fabs(quality(objective, exchanged) - quality(objective, ranked));
            if (objective == GB_OBJECTIVE_RANK_NDCG) change /= quality(objective, ideal);
            if (objective == GB_OBJECTIVE_RANK_PAIRWISE) change = 1;
            const size_t better = order[ranked[a] > ranked[b] ? a : b];
            const size_t worse = order[a] + order[b] - better;
            const double lead = rows.margins[better] - rows.margins[worse];
            if (rows.loss.normalises_scores) change /= std::fabs(lead) + 0.01;
            const gb_derivatives pair =
                differences([&](double x) { return change * std::log1p(std::exp(-x)); }, lead);
            sums[better] = {sums[better].gradient + pair.gradient,
                            sums[better].hessian + 2 * pair.hessian};
            sums[worse] = {sums[worse].gradient - pair.gradient,
                           sums[worse].hessian + 2 * pair.hessian};
            effort -= 2 * pair.gradient;
        }
    const double factor = rows.loss.normalises_groups ? std::log2(1 + effort) / effort : 1;
    for (gb_derivatives &sum : sums)
        sum = {sum.gradient * factor, sum.hessian * factor};
    return sums;
}

Rows one_query(gb_objective objective, size_t count) {
    const double grades = objective == GB_OBJECTIVE_RANK_MAP ? 2 : 4;
    Rows rows = {draw(count, 4, -9, 9, true), draw(count, 5, 0, grades, true), Numbers(count, 1),
                 std::vector<int>(count)};
    for (double &margin : rows.margins)
        margin /= 4;
    rows.loss.exponential_gain = objective == GB_OBJECTIVE_RANK_NDCG;
    return rows;
}

TEST(Derivatives, OfRankingAreThoseOfEachPairsExchange) {
    for (const gb_objective objective :
         {GB_OBJECTIVE_RANK_PAIRWISE, GB_OBJECTIVE_RANK_NDCG, GB_OBJECTIVE_RANK_MAP})
        for (const uint32_t top : {5, 200}) {
            Rows rows = one_query(objective, top == 5 ? 150 : 70);
            rows.loss.top = top;
            rows.loss.normalises_groups = rows.loss.normalises_scores = top == 5;
            const std::vector<gb_gradient> found = rows.gradients(objective);
            const std::vector<gb_derivatives> expected = lambdas(rows, objective);
            for (size_t row = 0; row < found.size(); row++)
                expect_close({found[row].gradient, found[row].hessian}, expected[row]);
        }
}

TEST(Derivatives, OfDrawnPairsAverageToThoseOfAllRowsPickingRivals) {
    Rows rows = one_query(GB_OBJECTIVE_RANK_PAIRWISE, 12);
    rows.loss.drawn_pairs = 100000;
    rows.loss.normalises_groups = true;
    const auto rivals = [&](size_t row) {
        return 12.0 - double(std::count(rows.labels.begin(), rows.labels.end(), rows.labels[row]));
    };
    const auto loss = [&](const Numbers &m) {
        double total = 0;
        for (size_t a = 0; a < 12; a++)
            for (size_t b = 0; b < 12; b++)
                if (rows.labels[a] > rows.labels[b])
                    total += (1 / rivals(a) + 1 / rivals(b)) * std::log1p(std::exp(m[b] - m[a]));
        return total;
    };
    const std::vector<gb_gradient> found = rows.gradients(GB_OBJECTIVE_RANK_PAIRWISE);
    for (size_t row = 0; row < 12; row++)
        EXPECT_NEAR(found[row].gradient, rows.slopes(loss, row).gradient, 0.01);
}

} // namespace
