#include "formats/recognise.h"

#include "gb_support.h"
#include "model/format.h"

#define XGBOOST_BINARY                                                                             \
    "it is in XGBoost's retired binary format; load it with XGBoost 3.0 or earlier and call "      \
    "save_model('model.json')"
#define PICKLE                                                                                     \
    "it is a Python pickle, which can run any code when it is read; if you trust it, unpickle it " \
    "in Python and pass the object to libgb.load"
#define DUMP                                                                                       \
    "it looks like an XGBoost dump, which lacks the intercept and the objective; write the model " \
    "with save_model('model.json')"
#define COMPRESSED "it is compressed; unpack it first, or if joblib wrote it, use joblib.load"
#define WIDE_TEXT "it is UTF-16 text; convert it to UTF-8"

static const struct {
    const char *opening, *reason;
} unread[] = {
    {"CBM1", "it is in CatBoost's binary .cbm format; load it with CatBoost and call "
             "save_model('model.json', format='json')"},
    {"binf", XGBOOST_BINARY},
    {"\x80\x02", PICKLE},
    {"\x80\x03", PICKLE},
    {"\x80\x04", PICKLE},
    {"\x80\x05", PICKLE},
    {"booster[", DUMP},
    {"[\n  { \"nodeid\"", DUMP},
    {"\x1f\x8b", COMPRESSED},
    {"\x78\x5e", COMPRESSED},
    {"\x78\x9c", COMPRESSED},
    {"PK\x03\x04", COMPRESSED},
    {"\xff\xfe", WIDE_TEXT},
    {"\xfe\xff", WIDE_TEXT},
};

static bool begins(gb_span content, const char *opening) {
    return content.bytes >= strlen(opening) && memcmp(content.data, opening, strlen(opening)) == 0;
}

static gb_span after(gb_span content, size_t count) {
    return (gb_span){(const char *)content.data + count, content.bytes - count};
}

static bool begins_with_any(gb_span content, const char *characters) {
    const char *const first = content.data;
    return content.bytes > 0 && *first != '\0' && strchr(characters, *first);
}

gb_span gb_skip_preamble(gb_span text) {
    if (begins(text, "\xef\xbb\xbf")) text = after(text, 3);
    while (begins_with_any(text, " \t\r\n"))
        text = after(text, 1);
    return text;
}

/* The format has no signature, so this is the last guess. A struct is followed by the objective and
 * the booster, each as a 64-bit length and that many characters. */
static bool is_xgboost_binary(gb_span content) {
    enum { STRUCT_BYTES = 136, LONGEST_OBJECTIVE = 64 };
    uint64_t length;
    if (content.bytes < STRUCT_BYTES + LONGEST_OBJECTIVE + 2 * sizeof length) return false;
    memcpy(&length, after(content, STRUCT_BYTES).data, sizeof length);
    if (length > LONGEST_OBJECTIVE) return false;
    const gb_span booster = after(content, STRUCT_BYTES + length + 2 * sizeof length);
    return begins(booster, "gbtree") || begins(booster, "gblinear") || begins(booster, "dart");
}

static gb_syntax syntax_of(gb_span content) {
    if (begins(content, "{") && begins_with_any(after(content, 1), "iUIlL$#"))
        return GB_SYNTAX_UBJSON;
    const gb_span text = gb_skip_preamble(content);
    if (begins(text, "{")) return GB_SYNTAX_JSON;
    return begins(text, "tree\n") || begins(text, "tree\r\n") ? GB_SYNTAX_LIGHTGBM : GB_SYNTAX_OWN;
}

gb_status gb_recognise(gb_span content, gb_syntax *syntax, gb_error *error) {
    content.bytes = GB_MIN(content.bytes, GB_RECOGNISED_BY);
    for (size_t i = 0; i < GB_COUNT_OF(unread); i++)
        if (begins(content, unread[i].opening))
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s", unread[i].reason);
    *syntax = syntax_of(content);
    if (*syntax != GB_SYNTAX_OWN || gb_format_is_own(content.data, content.bytes)) return GB_OK;
    return is_xgboost_binary(content) ? GB_FAIL(error, GB_ERROR_FORMAT, XGBOOST_BINARY) : GB_OK;
}
