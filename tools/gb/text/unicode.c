#include "text/unicode.h"

#include <utf8proc.h>

static char *normalise(span text, utf8proc_option_t options) {
    utf8proc_uint8_t *normal = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text.text, (utf8proc_ssize_t)text.length, &normal,
                     options | UTF8PROC_STABLE);
    return length >= 0 ? (char *)normal : strndup(text.text, text.length);
}

char *unicode_compose(span text) {
    return normalise(text, UTF8PROC_COMPOSE);
}

char *unicode_fold(span text) {
    return normalise(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}
