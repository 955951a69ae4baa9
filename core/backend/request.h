/* The meaning of a `backend` argument. */
#ifndef GB_BACKEND_REQUEST_H
#define GB_BACKEND_REQUEST_H

#include "backend/module.h"

typedef enum gb_scope { GB_SCOPE_AUTO, GB_SCOPE_CPU, GB_SCOPE_GPU, GB_SCOPE_NAMED } gb_scope;

typedef struct gb_request {
    gb_scope scope;
    gb_module *module; /* With GB_SCOPE_NAMED. It may not be loaded yet. */
    int32_t ordinal;   /* Or GB_ANY_ORDINAL. */
} gb_request;

/* NULL or an empty `text` stands for GB_BACKEND as it is now. */
GB_MUST_USE gb_status gb_request_parse(const char *text, gb_request *request, gb_error *error);

bool gb_request_is_automatic(const char *text);

/* Whether a request with this text would mean something other than a plugin of that name. */
bool gb_request_is_reserved(const char *name);

#endif
