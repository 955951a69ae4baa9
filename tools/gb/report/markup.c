#include "report/markup.h"

#include <math.h>
#include <string.h>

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
