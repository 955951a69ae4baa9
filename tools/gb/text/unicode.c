#include "text/unicode.h"

#include <utf8proc.h>

char *unicode_compose(span text) {
    utf8proc_uint8_t *composed = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text.text, (utf8proc_ssize_t)text.length, &composed,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    return length >= 0 ? (char *)composed : strndup(text.text, text.length);
}
