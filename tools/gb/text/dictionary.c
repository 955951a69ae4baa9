#include "text/dictionary.h"

#include "base/memory.h"

#include <ctype.h>

/* FNV-1a, blind to case so that a word's spellings share one run of slots. */
static size_t first_slot(const dictionary *set, span word) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < word.length; i++)
        hash = (hash ^ (uint64_t)tolower((unsigned char)word.text[i])) * 0x100000001b3;
    return (hash ^ hash >> 32) & (set->slot_count - 1);
}

static size_t next_slot(const dictionary *set, size_t slot) {
    return (slot + 1) & (set->slot_count - 1);
}

static span word_in(const dictionary *set, size_t slot) {
    return span_of(set->words[set->slots[slot] - 1]);
}

/* The slot that holds `word`, or the empty one where it belongs. */
static size_t slot_of(const dictionary *set, span word) {
    size_t slot = first_slot(set, word);
    while (set->slots[slot] && !span_equals(word, word_in(set, slot)))
        slot = next_slot(set, slot);
    return slot;
}

static bool make_room(dictionary *set) {
    if (set->count == INT32_MAX) return false;
    if (!gb_reserve(&set->words, &set->capacity, set->count + 1, sizeof *set->words)) return false;
    if (2 * set->count < set->slot_count) return true;

    const size_t slot_count = set->slot_count ? 2 * set->slot_count : 16;
    int32_t *const slots = gb_allocate(slot_count, sizeof *slots);
    if (!slots) return false;
    gb_release(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t i = 0; i < set->count; i++)
        slots[slot_of(set, span_of(set->words[i]))] = (int32_t)i + 1;
    return true;
}

int32_t dictionary_add(dictionary *set, span word) {
    const int32_t known = dictionary_find(set, word);
    if (known != NOT_FOUND) return known;

    char *const copy = make_room(set) ? gb_allocate(word.length + 1, 1) : NULL;
    if (!copy) return NOT_FOUND;
    memcpy(copy, word.text, word.length);
    set->words[set->count++] = copy;
    set->slots[slot_of(set, word)] = (int32_t)set->count;
    return (int32_t)set->count - 1;
}

int32_t dictionary_find(const dictionary *set, span word) {
    return set->count > 0 ? set->slots[slot_of(set, word)] - 1 : NOT_FOUND;
}

int32_t dictionary_find_any_case(const dictionary *set, span word) {
    int32_t found = dictionary_find(set, word);
    if (found != NOT_FOUND || set->count == 0) return found;
    for (size_t slot = first_slot(set, word); set->slots[slot]; slot = next_slot(set, slot)) {
        if (!span_equals_any_case(word, word_in(set, slot))) continue;
        if (found != NOT_FOUND) return NOT_FOUND;
        found = set->slots[slot] - 1;
    }
    return found;
}

void dictionary_destroy(dictionary *set) {
    for (size_t i = 0; i < set->count; i++)
        gb_release(set->words[i]);
    gb_release(set->words);
    gb_release(set->slots);
    *set = (dictionary){0};
}
