/* Numbers and times as a reader wants them. */
#ifndef GB_REPORT_WORDING_H
#define GB_REPORT_WORDING_H

typedef struct wording {
    char text[48];
} wording;

/* With thousands set apart, to about four, seven and three digits. */
wording wording_of_number(double value);
wording wording_in_full(double value);
wording wording_with_sign(double value);

wording wording_of_date(double seconds);
wording wording_of_hour(double seconds);

#endif
