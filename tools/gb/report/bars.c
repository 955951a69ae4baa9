/* The drawings made of bars: importance, and one row's waterfall. */
#include "report/plots.h"

#include <math.h>

enum { ROW_HEIGHT = 24, WATERFALL_FEATURES = 9 };

static double middle_of(size_t line) {
    return ((double)line + 0.5) * ROW_HEIGHT;
}

static wording other_features(size_t count) {
    wording made;
    snprintf(made.text, sizeof made.text, "%zu other feature%s", count, plural(count));
    return made;
}

static void draw_importance(FILE *page, const axis *scale, size_t line, const char *style,
                            double size, double total) {
    char text[100];
    snprintf(text, sizeof text, "%s  (%.1f%%)", wording_of_number(size).text, 100 * size / total);
    markup_bar(page, style, scale->from, axis_place(scale, size), middle_of(line));
    markup_label(page, axis_place(scale, size) + 6, middle_of(line), "faint", text, sizeof text);
}

void plot_importance(const report *facts, size_t most) {
    const digest *const summary = facts->summary;
    const leaders best = plot_leaders(facts, summary->outputs, most);
    double total = 0;
    for (size_t i = 0; i < summary->features; i++)
        total += summary->magnitudes[summary->outputs * summary->features + i];
    total /= (double)summary->rows;
    double rest = total;
    for (size_t i = 0; i < best.count; i++)
        rest -= best.sizes[i];
    rest = best.count == most ? fmax(rest, 0) : 0;

    FILE *const page = facts->page;
    const bool has_rest = best.count < summary->features;
    const axis scale = {0, fmax(best.sizes[0], rest), NAME_EDGE + 10, PLOT_WIDTH - 130};
    markup_drawing(page, PLOT_WIDTH, (int)(best.count + has_rest) * ROW_HEIGHT, "Importance");
    for (size_t i = 0; i < best.count; i++) {
        markup_label(page, NAME_EDGE, middle_of(i), "end", plot_name(facts, best.indices[i]),
                     NAME_LETTERS);
        draw_importance(page, &scale, i, "plain", best.sizes[i], total);
    }
    if (has_rest) {
        markup_label(page, NAME_EDGE, middle_of(best.count), "faint end",
                     other_features(summary->features - best.count).text, NAME_LETTERS);
        draw_importance(page, &scale, best.count, "rest", rest, total);
    }
    fputs("</svg>\n", page);
}

/* ---- A waterfall ---------------------------------------------------------------------------- */

enum { VALUE_EDGE = NAME_EDGE + 12, VALUE_LETTERS = 22, CHART_EDGE = VALUE_EDGE + 190 };

static void draw_step(FILE *page, const axis *scale, size_t line, double from, double share) {
    const double y = middle_of(line), to = axis_place(scale, from + share);
    markup_bar(page, share > 0 ? "up" : "down", axis_place(scale, from), to, y);
    markup_line(page, "zero", to, y + 8, to, y + ROW_HEIGHT - 8);
    markup_label(page, PLOT_WIDTH, y, share > 0 ? "up end" : "down end",
                 wording_with_sign(share).text, sizeof(wording));
}

static void draw_level(FILE *page, const axis *scale, size_t line, const char *name, double value) {
    const double x = axis_place(scale, value), y = middle_of(line);
    markup_label(page, NAME_EDGE, y, "strong end", name, NAME_LETTERS);
    markup_line(page, "mark", x, y - 8, x, y + 8);
    markup_label(page, PLOT_WIDTH, y, "strong end", wording_of_number(value).text, sizeof(wording));
}

void plot_waterfall(const report *facts, const specimen *row) {
    const size_t features = facts->summary->features;
    leaders best = {0};
    for (size_t i = 0; i < features; i++)
        leaders_offer(&best, WATERFALL_FEATURES, i, fabsf(row->shares[i]));
    axis scale = {row->start, row->start, CHART_EDGE, PLOT_WIDTH - 90};
    double level = row->start;
    for (size_t i = 0; i < best.count; i++) {
        level += row->shares[best.indices[i]];
        axis_cover(&scale, level);
    }
    axis_cover(&scale, row->result);

    FILE *const page = facts->page;
    const bool has_rest = best.count == WATERFALL_FEATURES && best.count < features;
    const size_t lines = best.count + has_rest + 2;
    markup_drawing(page, PLOT_WIDTH, (int)(lines + 1) * ROW_HEIGHT, "Waterfall");
    axis_draw_across(page, &scale, 5, 0, (double)lines * ROW_HEIGHT);
    draw_level(page, &scale, 0, "Base value", row->start);
    level = row->start;
    for (size_t i = 0; i < best.count; i++) {
        const size_t feature = best.indices[i];
        markup_label(page, NAME_EDGE, middle_of(i + 1), "end", plot_name(facts, feature),
                     NAME_LETTERS);
        markup_label(page, VALUE_EDGE, middle_of(i + 1), "faint",
                     plot_value(facts, feature, row->values[feature]).text, VALUE_LETTERS);
        draw_step(page, &scale, i + 1, level, row->shares[feature]);
        level += row->shares[feature];
    }
    if (has_rest) {
        markup_label(page, NAME_EDGE, middle_of(lines - 2), "faint end",
                     other_features(features - best.count).text, NAME_LETTERS);
        draw_step(page, &scale, lines - 2, level, row->result - level);
    }
    draw_level(page, &scale, lines - 1, "Result", row->result);
    fputs("</svg>\n", page);
}
