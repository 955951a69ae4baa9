#include "report/markup.h"

#include "gb_support.h"

#include <math.h>
#include <time.h>

/* Capitals, and the ideographs that take three bytes or more, are wider than other letters. */
static const char *end_of_width(const char *text, int most) {
    for (int room = 4 * most; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if ((byte & 0xc0) == 0x80) continue;
        room -= 4 + (byte >= 'A' && byte <= 'Z') + 4 * (byte > 0xe2);
        if (room < 0) break;
    }
    return text;
}

void markup_text(FILE *page, const char *text, int most) {
    const char *const end = end_of_width(text, most);
    for (; text < end; text++)
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, page);
    if (*end) fputs("\u2026", page);
}

void markup_drawing(FILE *page, int width, int height, const char *description) {
    fprintf(page, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n", width, height,
            description);
}

void markup_label(FILE *page, double x, double y, const char *style, const char *text, int most) {
    enum { MOST_ON_HOVER = 200, TO_BASELINE = 4 };
    fprintf(page, "<text x='%.0f' y='%.0f' class='%s'>", x, y + TO_BASELINE, style);
    if (*end_of_width(text, most)) {
        fputs("<title>", page);
        markup_text(page, text, MOST_ON_HOVER);
        fputs("</title>", page);
    }
    markup_text(page, text, most);
    fputs("</text>\n", page);
}

void markup_line(FILE *page, const char *style, double x, double y, double to_x, double to_y) {
    fprintf(page, "<path class='%s' d='M%.1f %.1fL%.1f %.1f'/>\n", style, x, y, to_x, to_y);
}

void markup_bar(FILE *page, const char *style, double x, double to_x, double y) {
    enum { HEIGHT = 16 };
    fprintf(page, "<rect class='%s' x='%.1f' y='%.0f' width='%.1f' height='%d'/>\n", style,
            fmin(x, to_x), y - HEIGHT / 2.0, fmax(fabs(to_x - x), 1), HEIGHT);
}

void markup_begin_dots(FILE *page, const char *style) {
    fprintf(page, "<path class='dots %s' d='", style);
}

void markup_dot(FILE *page, double x, double y) {
    fprintf(page, "M%.0f %.0fh0", x, y);
}

void markup_end_dots(FILE *page) {
    fputs("'/>\n", page);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static wording word_number(double value, int digits, const char *plus) {
    char plain[32];
    const double size = fabs(value);
    const bool is_whole = size >= pow(10, digits - 1) && size < 1e12;
    snprintf(plain, sizeof plain, is_whole ? "%.*f" : "%.*g", is_whole ? 0 : digits, size);

    wording made = {""};
    char *end = stpcpy(made.text, value < 0 ? "\u2212" : plus);
    const size_t whole = strspn(plain, "0123456789");
    for (size_t i = 0; plain[i]; i++) {
        if (i > 0 && i < whole && whole > 4 && (whole - i) % 3 == 0) *end++ = ',';
        *end++ = plain[i];
    }
    return made;
}

wording wording_of_number(double value) {
    return word_number(value, 4, "");
}

wording wording_with_sign(double value) {
    return word_number(value, 3, value > 0 ? "+" : "");
}

static wording word_time(double seconds, bool with_hours) {
    wording made = {""};
    const time_t moment = fabs(seconds) < 1e12 ? (time_t)seconds : 0;
    struct tm parts;
    if (gmtime_r(&moment, &parts))
        strftime(made.text, sizeof made.text, with_hours ? "%m-%d %H:%M" : "%Y-%m-%d", &parts);
    return made;
}

wording wording_of_date(double seconds) {
    return word_time(seconds, false);
}

/* ---- Axes ----------------------------------------------------------------------------------- */

void axis_cover(axis *scale, double value) {
    if (!isfinite(value)) return;
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

double axis_place(const axis *scale, double value) {
    const double half_range = scale->high / 2 - scale->low / 2;
    const double part = half_range > 0 ? (value / 2 - scale->low / 2) / half_range : 0.5;
    return scale->from + fmin(fmax(part, 0), 1) * (scale->to - scale->from);
}

enum { MOST_TICKS = 20, DAY = 86400, HOUR = 3600 };

typedef struct tick {
    double value;
    wording label;
} tick;

/* At multiples of one, two or five times a power of ten; for dates, of that many days or hours. */
static int find_ticks(const axis *scale, int wanted, tick ticks[MOST_TICKS]) {
    const double rough = scale->high / wanted - scale->low / wanted;
    const bool with_hours = rough < DAY;
    const double time_unit = with_hours ? HOUR : DAY, unit = scale->shows_dates ? time_unit : 1;
    const double power = unit * pow(10, floor(log10(rough / unit)));
    const double step =
        power * (1 + (rough > 1.5 * power) + 3 * (rough > 3 * power) + 5 * (rough > 7 * power));
    int count = 0;
    for (; count < (step > 0 ? MOST_TICKS : 1); count++) {
        const double value = step > 0 ? (ceil(scale->low / step) + count) * step : scale->low;
        if (!(value <= scale->high + step / 1e6)) break;
        ticks[count] = (tick){value, scale->shows_dates ? word_time(value, with_hours)
                                                        : word_number(value, 7, "")};
    }
    return count;
}

static const char *style_of(const tick *mark) {
    return mark->value == 0 ? "zero" : "grid";
}

void axis_draw_across(FILE *page, const axis *scale, int count, double top, double bottom) {
    tick ticks[MOST_TICKS];
    count = find_ticks(scale, count, ticks);
    for (const tick *mark = ticks; mark < ticks + count; mark++) {
        const double x = axis_place(scale, mark->value);
        markup_line(page, style_of(mark), x, top, x, bottom);
        markup_label(page, x, bottom + 12, "faint middle", mark->label.text, sizeof(wording));
    }
}

void axis_draw_up(FILE *page, const axis *scale, int count, double left, double right) {
    tick ticks[MOST_TICKS];
    count = find_ticks(scale, count, ticks);
    for (const tick *mark = ticks; mark < ticks + count; mark++) {
        const double y = axis_place(scale, mark->value);
        markup_line(page, style_of(mark), left, y, right, y);
        markup_label(page, left - 6, y, "faint end", mark->label.text, sizeof(wording));
    }
}
