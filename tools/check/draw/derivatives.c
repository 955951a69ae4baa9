#include "draw/derivatives.h"

#include "gb_fixed.h"

enum { OUTLIER_RUN = 5 };

static const char *const pattern_names[CHECK_PATTERN_COUNT] = {
    [CHECK_SIGNAL] = "a signal",
    [CHECK_UNIT_HESSIANS] = "unit hessians",
    [CHECK_POSITIVE] = "positive gradients",
    [CHECK_NEGATIVE] = "negative gradients",
    [CHECK_OUTLIERS] = "outliers",
    [CHECK_MIXED_SCALES] = "mixed scales",
    [CHECK_WEIGHTLESS_ROWS] = "weightless rows",
    [CHECK_TWO_LEVELS] = "two levels",
    [CHECK_ZEROS] = "zero gradients",
};

static gb_gradient narrow(double gradient, double hessian) {
    return (gb_gradient){(float)gradient, (float)hessian};
}

static gb_gradient draw_row(check_trial *trial, const check_table *table, check_pattern pattern,
                            uint32_t row) {
    const double signal = check_table_signal(table, row) + check_uniform(trial, -0.5, 0.5);
    const double hessian = check_uniform(trial, 0.01, 1);
    switch (pattern) {
    case CHECK_UNIT_HESSIANS: return narrow(signal, 1);
    case CHECK_POSITIVE: return narrow(1.9 + signal / 16, 2 - hessian / 8);
    case CHECK_NEGATIVE: return narrow(-1.9 + signal / 16, 1.99);
    case CHECK_MIXED_SCALES: {
        const double weight = exp2(check_uniform(trial, -30, 10));
        return narrow(signal * weight, hessian * weight);
    }
    case CHECK_WEIGHTLESS_ROWS:
        if (check_one_in(trial, 2)) return narrow(check_one_in(trial, 9) ? signal : -0.0, 0);
        return narrow(signal, hessian);
    case CHECK_TWO_LEVELS: {
        uint32_t count;
        const double *const cuts = check_table_cuts(table, 0, &count);
        const double middle = count ? cuts[count / 2] : 0;
        return narrow(table->values[(size_t)row * table->cuts.features] > middle ? 1 : -1, 1);
    }
    case CHECK_ZEROS: return narrow(0, hessian);
    default: return narrow(signal, hessian);
    }
}

static void add_outliers(check_trial *trial, uint32_t rows, gb_gradient *derivatives) {
    const uint32_t first = check_below(trial, rows);
    const double sign = check_one_in(trial, 2) ? 1 : -1;
    const bool heavy = check_one_in(trial, 2);
    for (uint32_t row = first; row < GB_MIN(first + OUTLIER_RUN, rows); row++)
        derivatives[row] = narrow(sign * 0x1.fp20, heavy ? 0x1.fp20 : derivatives[row].hessian);
}

void check_draw_derivatives(check_trial *trial, const check_table *table, check_pattern pattern,
                            gb_gradient *derivatives, gb_magnitudes *magnitudes) {
    static const float units[] = {1, 1, 1, 1, 1, 1, 0x1p20f, 0x1p-20f, 0x1p-120f};
    const float unit = pattern == CHECK_ANY_PATTERN ? CHECK_PICK(trial, units) : 1;
    if (pattern == CHECK_ANY_PATTERN)
        pattern = check_between(trial, CHECK_SIGNAL, CHECK_PATTERN_COUNT - 1);
    CHECK_DETAIL(trial, ", %s", pattern_names[pattern]);

    for (uint32_t row = 0; row < table->rows; row++)
        derivatives[row] = draw_row(trial, table, pattern, row);
    if (pattern == CHECK_OUTLIERS) add_outliers(trial, table->rows, derivatives);
    for (uint32_t row = 0; row < table->rows; row++) {
        derivatives[row].gradient *= unit;
        magnitudes->gradient[gb_exponent(derivatives[row].gradient)]++;
        magnitudes->hessian[gb_exponent(derivatives[row].hessian)]++;
    }
}
