#include "options.h"

#include <ctype.h>
#include <stdlib.h>

/* Reads the digits at `text`, if any. Returns their end, or NULL if the number is too large. */
static const char *read_count(const char *text, uint32_t *count) {
    if (!isdigit((unsigned char)*text)) return text;
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    *count = (uint32_t)value;
    return value <= INT32_MAX ? end : NULL;
}

static bool store_flag(const char *text, void *field) {
    (void)text;
    *(bool *)field = true;
    return true;
}

static bool store_text(const char *text, void *field) {
    *(const char **)field = text;
    return *text != '\0';
}

static bool store_word(const char *text, void *field) {
    return dictionary_add(field, span_of(text)) != NOT_FOUND;
}

static bool store_count(const char *text, void *field) {
    const char *const end = read_count(text, field);
    return end && end > text && !*end;
}

static bool store_range(const char *text, void *field) {
    round_range *const range = field;
    const char *const colon = read_count(text, &range->first);
    if (!colon || *colon != ':') return false;
    return !colon[1] || (store_count(colon + 1, &range->end) && range->first < range->end);
}

static bool store_delimiter(const char *text, void *field) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) text = "\t";
    *(char *)field = *text;
    return strlen(text) == 1 && (ispunct((unsigned char)*text) || isblank((unsigned char)*text)) &&
           !strchr("\".+-", *text);
}

static bool store_mark(const char *text, void *field) {
    if (strcmp(text, "point") == 0) text = ".";
    if (strcmp(text, "comma") == 0) text = ",";
    *(char *)field = *text;
    return strcmp(text, ".") == 0 || strcmp(text, ",") == 0;
}

static bool store_order(const char *text, void *field) {
    date_order *const order = field;
    if (strcmp(text, "dmy") == 0) *order = DATES_DAY_FIRST;
    if (strcmp(text, "mdy") == 0) *order = DATES_MONTH_FIRST;
    return *order != DATES_UNDECIDED;
}

static const option_kind flag = {store_flag, "no value", true};
static const option_kind text = {store_text, "a name", false};
static const option_kind words = {store_word, "a name", true};
static const option_kind count = {store_count, "a whole number from 0 to 2147483647", false};
static const option_kind range = {store_range, "A:B with A below B, such as 0:50", false};
static const option_kind delimiter = {store_delimiter, "tab, or a character such as ';'", false};
static const option_kind mark = {store_mark, "point or comma", false};
static const option_kind order = {store_order, "dmy or mdy", false};

#define FIELD(name) offsetof(settings, name)

const option_info option_table[OPTION_COUNT] = {
    [OPTION_LABEL] = {"label", 0, "COLUMN", &text, FIELD(label),
                      "the column to predict: its name, or its position from 1"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", &text, FIELD(output),
                       "where to write; the file changes only once all has gone well"},
    [OPTION_TO] = {"to", 0, "FORMAT", &text, FIELD(format), "gb, xgboost or lightgbm"},
    [OPTION_WEIGHT] = {"weight", 0, "COLUMN", &text, FIELD(weight),
                       "the column that holds each row's weight"},
    [OPTION_IGNORE] = {"ignore", 0, "A,B", &words, FIELD(ignore), "columns to leave out"},
    [OPTION_USE] = {"use", 0, "A,B", &words, FIELD(use),
                    "columns to learn from although they look like identifiers"},
    [OPTION_TEXT] = {"text", 0, "A,B", &words, FIELD(text),
                     "columns to read as they are spelled, such as a label of 1, 2 and 3+"},
    [OPTION_KEEP] = {"keep", 0, "A,B", &words, FIELD(keep), "columns to copy to the output"},
    [OPTION_MARGIN] = {"margin", 0, NULL, &flag, FIELD(margin),
                       "write margins rather than classes and probabilities"},
    [OPTION_ROUNDS] = {"rounds", 0, "A:B", &range, FIELD(rounds),
                       "use the rounds from A, counted from 0, up to but not including B"},
    [OPTION_JSON] = {"json", 0, NULL, &flag, FIELD(json), "write JSON"},
    [OPTION_BENCH] = {"bench", 0, NULL, &flag, FIELD(bench), "also time each slot"},
    [OPTION_QUICK] = {"quick", 0, NULL, &flag, FIELD(quick), "try fewer and smaller cases"},
    [OPTION_ONLY] = {"only", 0, "NAME", &text, FIELD(only),
                     "run only the checks whose names hold this"},
    [OPTION_SEED] = {"seed", 0, "N", &count, FIELD(seed), "the seed of the random cases"},
    [OPTION_BACKEND] = {"backend", 0, "NAME", &text, FIELD(backend),
                        "auto, cpu, gpu, a name such as omp or cuda:1, or a plugin's absolute "
                        "path (default: GB_BACKEND, then auto)"},
    [OPTION_THREADS] = {"threads", 0, "N", &count, FIELD(threads),
                        "the most threads to use (default: all that the process may have)"},
    [OPTION_QUIET] = {"quiet", 'q', NULL, &flag, FIELD(quiet), "print no summary or progress"},
    [OPTION_HELP] = {"help", 'h', NULL, &flag, FIELD(help), "show this help"},
    [OPTION_DELIMITER] = {"delimiter", 0, "CHAR", &delimiter, FIELD(table.delimiter),
                          "what separates fields, such as ';' or tab"},
    [OPTION_DECIMAL] = {"decimal", 0, "MARK", &mark, FIELD(table.decimal_mark),
                        "point for 1,234.5, or comma for 1.234,5"},
    [OPTION_DATES] = {"dates", 0, "ORDER", &order, FIELD(table.dates),
                      "dmy if 01/02/2024 is in February, or mdy if it is in January"},
    [OPTION_NA] = {"na", 0, "WORD", &words, FIELD(table.missing_words),
                   "one more spelling of a missing value; may be repeated"},
    [OPTION_HEADER] = {"header", 0, NULL, &flag, FIELD(table.header),
                       "the first row names the columns"},
    [OPTION_NO_HEADER] = {"no-header", 0, NULL, &flag, FIELD(table.no_header),
                          "the first row is data"},
    [OPTION_SKIP] = {"skip", 0, "N", &count, FIELD(table.skipped_lines),
                     "pass over the first N lines"},
    [OPTION_ENCODING] = {"encoding", 0, "NAME", &text, FIELD(table.encoding),
                         "such as windows-1252 or utf-16 (default: utf-8)"},
};

void settings_destroy(settings *given) {
    dictionary_destroy(&given->ignore);
    dictionary_destroy(&given->use);
    dictionary_destroy(&given->text);
    dictionary_destroy(&given->keep);
    dictionary_destroy(&given->table.missing_words);
    gb_params_destroy(given->parameters);
}
