#include "text/unicode.h"

#include <utf8proc.h>

static char *normalise(span text, utf8proc_option_t options) {
    utf8proc_uint8_t *normal = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text.text, (utf8proc_ssize_t)text.length, &normal,
                     options | UTF8PROC_STABLE);
    if (length == UTF8PROC_ERROR_NOMEM) return NULL;
    return length >= 0 ? (char *)normal : strndup(text.text, text.length);
}

char *unicode_compose(span text) {
    return normalise(text, UTF8PROC_COMPOSE);
}

char *unicode_fold(span text) {
    return normalise(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

static bool is_ascii(char byte) {
    return (signed char)byte > 0;
}

/* The end of the ASCII text at `text`. The inner loop has no exit, so that it vectorises. */
static const char *skip_ascii(const char *text, const char *end) {
    enum { STRIDE = 64 };
    for (; end - text >= STRIDE; text += STRIDE) {
        unsigned char odd = 0;
        for (int i = 0; i < STRIDE; i++)
            odd |= !is_ascii(text[i]);
        if (odd) break;
    }
    while (text < end && is_ascii(*text))
        text++;
    return text;
}

const char *unicode_find_flaw(const char *text, const char *end) {
    while ((text = skip_ascii(text, end)) < end) {
        do {
            utf8proc_int32_t character;
            const utf8proc_ssize_t length =
                utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &character);
            if (length < 0 || character == 0) return text;
            text += length;
        } while (text < end && !is_ascii(*text));
    }
    return NULL;
}
