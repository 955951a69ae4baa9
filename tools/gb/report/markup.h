/* Pieces of HTML and SVG. A user's text goes into a page only through markup_text. */
#ifndef GB_REPORT_MARKUP_H
#define GB_REPORT_MARKUP_H

#include <stdbool.h>
#include <stdio.h>

/* Escapes `text`, and cuts it short at about the width of `most` letters. */
void markup_text(FILE *page, const char *text, int most);

/* Opens a drawing, to be closed with "</svg>". */
void markup_drawing(FILE *page, int width, int height, const char *description);

/* `style` is a list of the page's classes. Text that is cut short shows in full on hovering. */
void markup_label(FILE *page, double x, double y, const char *style, const char *text, int most);
void markup_line(FILE *page, const char *style, double x, double y, double to_x, double to_y);
void markup_bar(FILE *page, const char *style, double x, double to_x, double y);

/* Dots of one style share a path, which costs some ten bytes a dot. */
void markup_begin_dots(FILE *page, const char *style);
void markup_dot(FILE *page, double x, double y);
void markup_end_dots(FILE *page);

typedef struct wording {
    char text[48];
} wording;

/* To about four digits, with thousands set apart. */
wording wording_of_number(double value);
wording wording_with_sign(double value);
wording wording_of_date(double seconds);

/* Maps values from `low` to `high` onto places from `from` to `to`. All zeros covers only zero. */
typedef struct axis {
    double low, high, from, to;
    bool shows_dates;
} axis;

void axis_cover(axis *scale, double value);

/* A value beyond either end is placed at that end. */
double axis_place(const axis *scale, double value);

/* Draw about `count` labelled grid lines: upright ones for the first, level ones for the second. */
void axis_draw_across(FILE *page, const axis *scale, int count, double top, double bottom);
void axis_draw_up(FILE *page, const axis *scale, int count, double left, double right);

#endif
