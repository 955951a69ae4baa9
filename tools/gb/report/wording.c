#include "report/wording.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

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

wording wording_in_full(double value) {
    return word_number(value, 7, "");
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

wording wording_of_hour(double seconds) {
    return word_time(seconds, true);
}
