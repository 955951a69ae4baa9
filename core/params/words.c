#include "params/words.h"

#include "gb_support.h"

enum { LONGEST_COMPARED = 64 };

static bool same_character(char a, char b) {
    return (a == '-' ? '_' : a) == (b == '-' ? '_' : b);
}

int gb_word_length(const char *word) {
    return (int)strcspn(word, " ");
}

static const char *next_word(const char *word) {
    word += gb_word_length(word);
    return word + strspn(word, " ");
}

static int edit_distance(const char *listed, const char *word) {
    const int length = (int)strnlen(word, LONGEST_COMPARED);
    int costs[LONGEST_COMPARED + 1];
    for (int j = 0; j <= length; j++)
        costs[j] = j;
    for (int i = 0; i < gb_word_length(listed); i++) {
        int diagonal = costs[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + !same_character(listed[i], word[j - 1]);
            const int shifted = 1 + GB_MIN(costs[j], costs[j - 1]);
            diagonal = costs[j];
            costs[j] = GB_MIN(replaced, shifted);
        }
    }
    return costs[length];
}

const char *gb_words_find(const char *list, const char *word) {
    const size_t length = strlen(word);
    for (const char *listed = list; *listed; listed = next_word(listed))
        if ((size_t)gb_word_length(listed) == length && edit_distance(listed, word) == 0)
            return listed;
    return NULL;
}

void gb_words_offer(gb_nearest *nearest, const char *list, const char *word) {
    for (const char *listed = list; *listed; listed = next_word(listed)) {
        const int distance = edit_distance(listed, word);
        if (!nearest->word || distance < nearest->distance)
            *nearest = (gb_nearest){listed, distance};
    }
}
