#include "text/span.h"

#include <ctype.h>

bool span_is_among(span text, const char *const *words) {
    for (; *words; words++)
        if (span_equals_any_case(text, span_of(*words))) return true;
    return false;
}

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

excerpt excerpt_of(span text) {
    static const char ellipsis[] = "...";
    excerpt shown = {{0}};
    size_t length = text.length;
    if (length >= sizeof shown.text) {
        length = sizeof shown.text - sizeof ellipsis;
        while (length > 0 && continues_character(text.text[length]))
            length--;
        memcpy(shown.text + length, ellipsis, sizeof ellipsis);
    }
    memcpy(shown.text, text.text, length);
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)shown.text[i])) shown.text[i] = ' ';
    return shown;
}
