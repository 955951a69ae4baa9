#include "table/date.h"

#include "text/number.h"

#include <ctype.h>

typedef struct reader {
    const char *at, *end;
} reader;

/* One of a date's three parts. A month's name has no digits. */
typedef struct part {
    int value, digits;
} part;

static bool accept(reader *text, const char *letters) {
    if (text->at == text->end || !*text->at || !strchr(letters, *text->at)) return false;
    text->at++;
    return true;
}

static part read_digits(reader *text, int most) {
    part number = {0};
    for (; text->at < text->end && number.digits < most && isdigit((unsigned char)*text->at);
         number.digits++)
        number.value = 10 * number.value + (*text->at++ - '0');
    return number;
}

static span read_word(reader *text) {
    const char *const start = text->at;
    while (text->at < text->end && isalpha((unsigned char)*text->at))
        text->at++;
    return (span){start, (size_t)(text->at - start)};
}

static bool read_part(reader *text, part *next) {
    static const char months[12][10] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    *next = read_digits(text, 4);
    if (next->digits > 0) return next->digits != 3;
    const span word = read_word(text);
    for (int month = 0; month < 12 && word.length >= 3; month++)
        if (strncasecmp(word.text, months[month], word.length) == 0) next->value = month + 1;
    return next->value > 0;
}

/* The first letter of what lies between two parts, or zero if nothing does. */
static char read_separator(reader *text) {
    const char *const start = text->at;
    if (!accept(text, "-/., ")) return 0;
    accept(text, " ");
    return *start;
}

/* Reads "Z", "UTC", "+01:00" and the like, or nothing. */
static bool read_zone(reader *text, double *seconds) {
    const int sign = accept(text, "+") ? 1 : accept(text, "-") ? -1 : 0;
    if (sign == 0)
        return span_is_among(read_word(text), (const char *const[]){"", "z", "utc", "gmt", NULL});
    const part hours = read_digits(text, 2);
    accept(text, ":");
    const part minutes = read_digits(text, 2);
    *seconds -= sign * (hours.value * 3600 + minutes.value * 60);
    return hours.digits == 2 && hours.value < 24 && minutes.digits != 1 && minutes.value < 60;
}

/* Turns the hour of a twelve-hour clock, if "AM" or "PM" comes next, into the day's. */
static bool read_half_day(reader *text, int *hour) {
    reader ahead = *text;
    const span word = read_word(&ahead);
    const bool afternoon = span_equals_any_case(word, span_of("pm"));
    if (!afternoon && !span_equals_any_case(word, span_of("am"))) return true;
    if (*hour < 1 || *hour > 12) return false;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    *text = ahead;
    accept(text, " ");
    return true;
}

static bool read_time(reader *text, double *seconds) {
    *seconds = 0;
    if (text->at == text->end) return true;
    if (!read_separator(text) && !accept(text, "T")) return false;

    part hour = read_digits(text, 2);
    if (hour.digits == 0 || !accept(text, ":")) return false;
    const part minute = read_digits(text, 2);
    if (accept(text, ":")) {
        const char *const end = number_parse(text->at, text->end, seconds);
        if (!end || !(*seconds >= 0 && *seconds < 61)) return false;
        text->at = end;
    }
    accept(text, " ");
    if (minute.digits != 2 || minute.value > 59 || hour.value > 23 ||
        !read_half_day(text, &hour.value))
        return false;
    *seconds += hour.value * 3600 + minute.value * 60;
    return read_zone(text, seconds) && text->at == text->end;
}

/* Days from 1 March of the year 0. Years that begin in March have their leap day last. */
static int day_number(int year, int month, int day) {
    const int years = year - (month <= 2);
    const int months = (month + 9) % 12;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1;
}

static bool is_in_calendar(int year, int month, int day) {
    return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
           day_number(year, month, day) < day_number(year + month / 12, month % 12 + 1, 1);
}

date_result date_parse(span text, bool day_first, double *seconds) {
    reader rest = {text.text, text.text + text.length};
    part parts[3];
    char separators[2];
    for (int i = 0; i < 3; i++) {
        if (!read_part(&rest, &parts[i])) return DATE_INVALID;
        if (i < 2 && !(separators[i] = read_separator(&rest))) return DATE_INVALID;
    }
    const bool named = parts[0].digits == 0 || parts[1].digits == 0;
    if (!named && (separators[0] != separators[1] || !strchr("-/.", separators[0])))
        return DATE_INVALID;
    double time;
    if (!read_time(&rest, &time)) return DATE_INVALID;

    const bool year_first = parts[0].digits == 4;
    const bool month_second =
        year_first || (named ? parts[1].digits == 0 : day_first || separators[0] == '.');
    const part year = parts[year_first ? 0 : 2], month = parts[month_second ? 1 : 0];
    const part day = parts[year_first ? 2 : month_second ? 0 : 1];
    if (day.digits == 0 || day.digits > 2 || month.digits > 2) return DATE_INVALID;
    if (year.digits == 2 && is_in_calendar(2000 + year.value, month.value, day.value))
        return DATE_SHORT_YEAR;
    if (year.digits != 4 || !is_in_calendar(year.value, month.value, day.value))
        return DATE_INVALID;

    *seconds =
        86400.0 * (day_number(year.value, month.value, day.value) - day_number(1970, 1, 1)) + time;
    return DATE_VALID;
}
