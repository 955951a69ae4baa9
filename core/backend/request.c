#include "backend/request.h"

#include "backend/registry.h"
#include "base/error.h"
#include "gb_support.h"

#include <stdlib.h>

static const char *effective(const char *text) {
    if (!text || !*text) text = secure_getenv("GB_BACKEND");
    return text && *text ? text : "auto";
}

static gb_scope scope_of(const char *text) {
    if (strcmp(text, "auto") == 0) return GB_SCOPE_AUTO;
    if (strcmp(text, "cpu") == 0) return GB_SCOPE_CPU;
    return strcmp(text, "gpu") == 0 ? GB_SCOPE_GPU : GB_SCOPE_NAMED;
}

bool gb_request_is_automatic(const char *text) {
    return scope_of(effective(text)) == GB_SCOPE_AUTO;
}

bool gb_request_is_reserved(const char *name) {
    return scope_of(name) != GB_SCOPE_NAMED || strchr(name, ':');
}

/* Gives the length of the text without its ":ORDINAL", if it ends in one. */
static size_t split_ordinal(const char *text, int32_t *ordinal) {
    enum { MOST_DIGITS = 9 };
    const char *const colon = strrchr(text, ':');
    const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (digits == 0 || digits > MOST_DIGITS || colon[1 + digits] != '\0') return strlen(text);
    *ordinal = (int32_t)strtol(colon + 1, NULL, 10);
    return (size_t)(colon - text);
}

static gb_status fail_unknown(const char *text, const gb_modules *modules, gb_error *error) {
    const gb_status status =
        GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown backend '%.200s'; use auto, cpu, gpu, ", text);
    for (size_t index = 0; index < modules->count; index++)
        gb_error_append(error, "%s, ", modules->items[index]->name);
    gb_error_append(error, "or a plugin's absolute path");
    return status;
}

gb_status gb_request_parse(const char *text, gb_request *request, gb_error *error) {
    text = effective(text);
    *request = (gb_request){scope_of(text), NULL, GB_ANY_ORDINAL};
    if (request->scope != GB_SCOPE_NAMED) return GB_OK;

    const size_t length = split_ordinal(text, &request->ordinal);
    if (text[0] == '/') return gb_registry_at(text, length, &request->module, error);
    const gb_modules *modules;
    GB_TRY(gb_registry_found(&modules, error));
    request->module = gb_modules_find(modules, text, length);
    return request->module ? GB_OK : fail_unknown(text, modules, error);
}
