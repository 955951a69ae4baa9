/* The parameters are read as Python prints them, or more plainly:
 *
 *     monotone_constraints      (1, 0, -1)    {'age': 1, 'debt': -1}    age:1,debt:-1
 *     interaction_constraints   [[0, 1], [2, 3]]    [['age', 'debt'], ['zone']]
 *
 * A feature is its name or, failing that, its index from zero. */
#include "train/constraints.h"

#include "base/error.h"
#include "base/memory.h"
#include "gb_support.h"

#include <stdlib.h>

typedef struct word {
    const char *text;
    int length;
} word;

typedef struct reader {
    const char *next;
    int depth;       /* Of brackets, at the last word. */
    uint32_t opened; /* Brackets so far, which tells one group from the next. */
    const gb_names *names;
    uint32_t features;
} reader;

#define PUNCTUATION ",:[](){}"

static bool read_word(reader *self, word *found) {
    for (; *self->next && strchr(PUNCTUATION " \t\r\n", *self->next); self->next++) {
        self->opened += strchr("[({", *self->next) != NULL;
        self->depth += (strchr("[({", *self->next) != NULL) - (strchr("])}", *self->next) != NULL);
    }
    if (!*self->next) return false;
    const bool quoted = *self->next == '"' || *self->next == '\'';
    const char quote[] = {*self->next, '\0'};
    found->text = self->next + quoted;
    found->length = (int)strcspn(found->text, quoted ? quote : PUNCTUATION);
    self->next = found->text + found->length + (quoted && found->text[found->length]);
    while (!quoted && found->text[found->length - 1] == ' ')
        found->length--;
    return true;
}

static bool read_integer(word given, long *integer) {
    char *end;
    *integer = strtol(given.text, &end, 10);
    return given.length > 0 && end == given.text + given.length;
}

static gb_status find_feature(const reader *self, word given, uint32_t *feature, gb_error *error) {
    for (*feature = 0; self->names->features && *feature < self->features; ++*feature) {
        const char *const name = self->names->features[*feature];
        if (strncmp(name, given.text, (size_t)given.length) == 0 && !name[given.length])
            return GB_OK;
    }
    long index;
    if (!read_integer(given, &index) || index < 0 || index >= self->features)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "'%.*s' is neither the name of a feature nor an index below %u",
                       GB_MIN(given.length, 200), given.text, self->features);
    *feature = (uint32_t)index;
    return GB_OK;
}

static gb_status set_direction(gb_constraints *self, uint32_t feature, word given,
                               gb_error *error) {
    long direction;
    if (!read_integer(given, &direction) || labs(direction) > 1)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "a direction is 1, 0 or -1, not '%.*s'",
                       GB_MIN(given.length, 200), given.text);
    if (direction == 0) return GB_OK;
    if (self->traits[feature] != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "feature %u (counting from 0) %s", feature,
                       self->traits[feature] == GB_NODE_CATEGORICAL
                           ? "is categorical, so it has no order"
                           : "is given twice");
    self->traits[feature] = direction > 0 ? GB_RISING : GB_FALLING;
    self->monotone = true;
    return GB_OK;
}

static gb_status read_directions(gb_constraints *self, reader text, gb_error *error) {
    const bool by_feature = strchr(text.next, ':');
    uint32_t count = 0;
    for (word given; read_word(&text, &given); count++) {
        uint32_t feature = count;
        if (by_feature) GB_TRY(find_feature(&text, given, &feature, error));
        if (by_feature && !read_word(&text, &given)) given.length = 0;
        if (feature < text.features) GB_TRY(set_direction(self, feature, given, error));
    }
    if (by_feature || count == 0 || count == text.features) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "there are %u directions for %u features", count,
                   text.features);
}

static gb_status read_groups(gb_constraints *self, reader text, gb_error *error) {
    reader counter = text;
    word given;
    if (!read_word(&counter, &given)) return GB_OK;
    const int depth = counter.depth;
    while (read_word(&counter, &given)) {
    }
    self->group_words = counter.opened / 64 + 1;
    self->groups = gb_allocate((size_t)text.features * self->group_words, sizeof *self->groups);
    if (!self->groups) return GB_OUT_OF_MEMORY(error);

    while (read_word(&text, &given)) {
        if (text.depth != depth || depth == 0 || counter.depth != 0)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "it takes groups such as [[0, 1], [2, 3]]");
        uint32_t feature;
        GB_TRY(find_feature(&text, given, &feature, error));
        self->groups[(size_t)feature * self->group_words + text.opened / 64] |= (uint64_t)1
                                                                                << text.opened % 64;
    }
    return GB_OK;
}

gb_status gb_constraints_read(gb_constraints *constraints, const gb_params *params,
                              const gb_names *names, uint32_t features, gb_error *error) {
    *constraints = (gb_constraints){0};
    if (names->levels || params->monotone_constraints) {
        constraints->traits = gb_allocate(features, sizeof *constraints->traits);
        if (!constraints->traits) return GB_OUT_OF_MEMORY(error);
    }
    for (uint32_t feature = 0; names->levels && feature < features; feature++)
        if (names->levels[feature].count > 0) constraints->traits[feature] = GB_NODE_CATEGORICAL;

    reader text = {.next = params->monotone_constraints, .names = names, .features = features};
    if (text.next)
        GB_TRY(gb_error_context(read_directions(constraints, text, error), error,
                                "monotone_constraints"));
    text.next = params->interaction_constraints;
    if (!text.next) return GB_OK;
    return gb_error_context(read_groups(constraints, text, error), error,
                            "interaction_constraints");
}

void gb_constraints_clear(gb_constraints *constraints) {
    gb_release(constraints->traits);
    gb_release(constraints->groups);
    *constraints = (gb_constraints){0};
}
