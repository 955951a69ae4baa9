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

static bool store_positive(const char *text, void *field) {
    return store_count(text, field) && *(uint32_t *)field > 0;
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

static bool store_ranking(const char *text, void *field) {
    gb_reason_order *const order = field;
    if (strcmp(text, "highest") == 0) *order = GB_REASONS_HIGHEST;
    if (strcmp(text, "lowest") == 0) *order = GB_REASONS_LOWEST;
    return *order != GB_REASONS_LARGEST || strcmp(text, "largest") == 0;
}

static const option_kind flag = {store_flag, "no value", true};
static const option_kind text = {store_text, "a name", false};
static const option_kind words = {store_word, "a name", true};
static const option_kind count = {store_count, "a whole number from 0 to 2147483647", false};
static const option_kind positive = {store_positive, "a whole number from 1 to 2147483647", false};
static const option_kind ranking = {store_ranking, "largest, highest or lowest", false};
static const option_kind range = {store_range, "A:B with A below B, such as 0:50", false};
static const option_kind delimiter = {store_delimiter, "tab, or a character such as ';'", false};
static const option_kind mark = {store_mark, "point or comma", false};
static const option_kind order = {store_order, "dmy or mdy", false};

#define FIELD(name) offsetof(settings, name)

const option_info option_table[OPTION_COUNT] = {
    [OPTION_LABEL] = {"label", 0, "COLUMN", &text, FIELD(label),
                      "the column to predict, by name or by position from 1; or several, as A,B"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", &text, FIELD(output),
                       "where to write; the file changes only once all has gone well"},
    [OPTION_TO] = {"to", 0, "FORMAT", &text, FIELD(format), "gb, xgboost or lightgbm"},
    [OPTION_WEIGHT] = {"weight", 0, "COLUMN", &text, FIELD(weight),
                       "the column that holds each row's weight"},
    [OPTION_VALID] = {"valid", 0, "FILE", &text, FIELD(valid),
                      "a table to measure after every round; or a quoted pattern"},
    [OPTION_FOLDS] = {"folds", 0, "N", &positive, FIELD(folds), "the number of folds (default: 5)"},
    [OPTION_METRIC] = {"metric", 0, "LIST", &text, FIELD(metrics),
                       "such as auc,logloss (default: the objective's usual metric)"},
    [OPTION_HISTORY] = {"history", 0, NULL, &flag, FIELD(history),
                        "write the metrics of every round instead"},
    [OPTION_WEIGHT_FILE] = {"weight-file", 0, NULL, &flag, FIELD(weight_file),
                            "take the weights of each FILE from FILE.weight"},
    [OPTION_GROUP] = {"group", 0, "COLUMN", &text, FIELD(group),
                      "rows that agree in it are ranked together and held out together"},
    [OPTION_OFFSET] = {"offset", 0, "COLUMN", &text, FIELD(offset),
                       "the column to add to the margin, or one for each output"},
    [OPTION_CATEGORICAL] = {"categorical", 0, "A,B", &words, FIELD(categorical),
                            "columns whose numbers are categories"},
    [OPTION_CONTINUE] = {"continue", 0, "MODEL", &text, FIELD(earlier),
                         "add the rounds to those of this model"},
    [OPTION_CHECKPOINT] = {"checkpoint", 0, "FILE", &text, FIELD(checkpoint),
                           "keep the model so far in this file"},
    [OPTION_CHECKPOINT_ROUNDS] = {"checkpoint-rounds", 0, "N", &positive, FIELD(checkpoint_rounds),
                                  "the rounds between checkpoints (default: 100)"},
    [OPTION_RESUME] = {"resume", 0, NULL, &flag, FIELD(resume),
                       "go on from the checkpoint, if it exists"},
    [OPTION_LEAVES] = {"leaves", 0, NULL, &flag, FIELD(leaves),
                       "write the index of the leaf that a row reaches in each tree"},
    [OPTION_REPORT] = {"report", 0, "HTML", &text, FIELD(report),
                       "write a page of plots, and CSV only if -o is given"},
    [OPTION_TOP] = {"top", 0, "K", &positive, FIELD(top),
                    "write only the K foremost features of a row"},
    [OPTION_ORDER] = {"order", 0, "WAY", &ranking, FIELD(order),
                      "which are foremost: largest in size (the default), highest or lowest"},
    [OPTION_BACKGROUND] = {"background", 0, "FILE", &text, FIELD(background),
                           "explain against all the rows of this table (interventional SHAP)"},
    [OPTION_PROBABILITY] = {"probability", 0, NULL, &flag, FIELD(probability),
                            "with a background, explain probabilities rather than margins"},
    [OPTION_INTERACTIONS] = {"interactions", 0, NULL, &flag, FIELD(interactions),
                             "write interaction values, with a line for each row and feature"},
    [OPTION_APPROXIMATE] = {"approximate", 0, NULL, &flag, FIELD(approximate),
                            "use Saabas's method, which is faster but is not SHAP"},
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
    files_destroy(&given->tables);
    files_destroy(&given->valid_tables);
    files_destroy(&given->inputs);
    dictionary_destroy(&given->categorical);
    dictionary_destroy(&given->ignore);
    dictionary_destroy(&given->use);
    dictionary_destroy(&given->text);
    dictionary_destroy(&given->keep);
    dictionary_destroy(&given->table.missing_words);
    gb_params_destroy(given->parameters);
}
