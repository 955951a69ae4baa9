#include "formats/lightgbm/lines.h"

#include "gb_support.h"

#include <stdlib.h>

void gb_lines_advance(gb_lines *lines) {
    lines->line = strsep(&lines->rest, "\n");
    if (lines->line) lines->line[strcspn(lines->line, "\r")] = '\0';
}

char *gb_lines_after(const gb_lines *lines, const char *prefix) {
    const size_t length = strlen(prefix);
    return lines->line && strncmp(lines->line, prefix, length) == 0 ? lines->line + length : NULL;
}

/* The first releases of version 2 went straight on to the importances. */
bool gb_lines_end_trees(const gb_lines *lines) {
    return gb_lines_after(lines, "end of trees") || gb_lines_after(lines, "feature importances:");
}

void gb_lines_read_section(gb_lines *lines, gb_entry *entries, size_t count) {
    for (gb_lines_advance(lines);
         lines->line && !gb_lines_after(lines, "Tree=") && !gb_lines_end_trees(lines);
         gb_lines_advance(lines))
        for (size_t i = 0; i < count; i++) {
            char *const value = gb_lines_after(lines, entries[i].key);
            if (value && (*value == '=' || !*value)) entries[i].text = value + (*value == '=');
        }
}

char *gb_entry_word(gb_entry *entry) {
    return entry->text ? strtok_r(entry->text, " ", &entry->text) : NULL;
}

size_t gb_entry_count_words(const gb_entry *entry) {
    size_t count = 0;
    for (const char *next = entry->text; next && *next; next++)
        count += *next != ' ' && (next[1] == ' ' || !next[1]);
    return count;
}

double gb_entry_number(gb_entry *entry) {
    char *const word = gb_entry_word(entry), *end = word;
    const double number = word ? strtod(word, &end) : 0;
    entry->is_wrong |= end == word || *end;
    return number;
}

int64_t gb_entry_integer(gb_entry *entry, int64_t least, int64_t most) {
    const double number = gb_entry_number(entry);
    if (number >= (double)least && number <= (double)most && number == (double)(int64_t)number)
        return (int64_t)number;
    entry->is_wrong = true;
    return least;
}

gb_status gb_entries_check(const gb_entry *entries, size_t count, gb_error *error) {
    for (size_t i = 0; i < count; i++)
        if (entries[i].is_wrong)
            return GB_FAIL(error, GB_ERROR_FORMAT, "'%s' is %s", entries[i].key,
                           entries[i].text ? "too short, or holds a wrong value" : "missing");
    return GB_OK;
}
