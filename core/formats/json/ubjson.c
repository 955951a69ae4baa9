#include "formats/json/ubjson.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_math.h"

typedef struct reader {
    const unsigned char *start, *next, *end;
    gb_error *error;
} reader;

/* What the opening of an array or an object says of its items. */
typedef struct container {
    char type;    /* Zero if each has its own. */
    char closing; /* Zero if they are counted. */
    size_t count;
} container;

static gb_status cut_short(const reader *self) {
    return GB_FAIL(self->error, GB_ERROR_FORMAT, "it is cut short");
}

static gb_status damaged(const reader *self) {
    return GB_FAIL(self->error, GB_ERROR_FORMAT, "its UBJSON is damaged at byte %td",
                   self->next - self->start);
}

static bool accept(reader *self, char marker) {
    const bool found = self->next < self->end && *self->next == (unsigned char)marker;
    self->next += found;
    return found;
}

static gb_status read_bits(reader *self, int bytes, uint64_t *bits) {
    *bits = 0;
    if (self->end - self->next < bytes) return cut_short(self);
    while (bytes-- > 0)
        *bits = *bits << 8 | *self->next++;
    return GB_OK;
}

static gb_status read_marker(reader *self, char *marker) {
    uint64_t bits;
    GB_TRY(read_bits(self, 1, &bits));
    *marker = (char)bits;
    return GB_OK;
}

static gb_status read_integer(reader *self, char type, int64_t *integer) {
    const int bytes = type == 'i' || type == 'U' ? 1 : type == 'I' ? 2 : type == 'l' ? 4 : 8;
    if (bytes == 8 && type != 'L') return damaged(self);
    uint64_t bits;
    GB_TRY(read_bits(self, bytes, &bits));
    const uint64_t sign = type == 'U' ? 0 : (uint64_t)1 << (8 * bytes - 1);
    *integer = (int64_t)((bits ^ sign) - sign);
    return GB_OK;
}

/* A count of things that take at least a byte each, so that it cannot exceed what is left. */
static gb_status read_count(reader *self, size_t *count) {
    char type;
    int64_t integer;
    GB_TRY(read_marker(self, &type));
    GB_TRY(read_integer(self, type, &integer));
    if (integer < 0) return damaged(self);
    if (integer > self->end - self->next) return cut_short(self);
    *count = (size_t)integer;
    return GB_OK;
}

static gb_status read_text(reader *self, gb_span *text) {
    GB_TRY(read_count(self, &text->bytes));
    text->data = self->next;
    self->next += text->bytes;
    return GB_OK;
}

static gb_status open_container(reader *self, char closing, container *items) {
    *items = (container){0};
    const bool typed = accept(self, '$');
    if (typed) GB_TRY(read_marker(self, &items->type));
    if (accept(self, '#')) return read_count(self, &items->count);
    items->closing = closing;
    if (!typed) return GB_OK;
    return self->next == self->end ? cut_short(self) : damaged(self);
}

static bool has_more(reader *self, container *items) {
    return items->closing ? !accept(self, items->closing) : items->count-- > 0;
}

static gb_status read_value(reader *self, char type, int depth, json_object **value);

/* Adds `item`, or releases it. */
static gb_status add_member(json_object *object, gb_span key, json_object *item, gb_error *error) {
    char *const name = gb_allocate(key.bytes + 1, 1);
    const bool added =
        name && json_object_object_add(object, memcpy(name, key.data, key.bytes), item) == 0;
    gb_release(name);
    if (added) return GB_OK;
    json_object_put(item);
    return GB_OUT_OF_MEMORY(error);
}

static gb_status fill_object(reader *self, int depth, json_object *object) {
    container items;
    GB_TRY(open_container(self, '}', &items));
    while (has_more(self, &items)) {
        gb_span key;
        json_object *item;
        GB_TRY(read_text(self, &key));
        GB_TRY(read_value(self, items.type, depth, &item));
        GB_TRY(add_member(object, key, item, self->error));
    }
    return GB_OK;
}

static gb_status fill_array(reader *self, int depth, json_object *array) {
    container items;
    GB_TRY(open_container(self, ']', &items));
    if (items.type && strchr("ZTF", items.type)) return damaged(self); /* They take no bytes. */
    while (has_more(self, &items)) {
        json_object *item;
        GB_TRY(read_value(self, items.type, depth, &item));
        if (json_object_array_add(array, item) == 0) continue;
        json_object_put(item);
        return GB_OUT_OF_MEMORY(self->error);
    }
    return GB_OK;
}

static gb_status read_container(reader *self, bool is_array, int depth, json_object **value) {
    if (depth >= GB_MOST_NESTING)
        return GB_FAIL(self->error, GB_ERROR_FORMAT, "it is nested more than %d deep",
                       GB_MOST_NESTING);
    *value = is_array ? json_object_new_array() : json_object_new_object();
    if (!*value) return GB_OUT_OF_MEMORY(self->error);
    const gb_status status = (is_array ? fill_array : fill_object)(self, depth + 1, *value);
    if (status != GB_OK) json_object_put(*value);
    return status;
}

/* `type` is zero if the value begins with its own. */
static gb_status read_value(reader *self, char type, int depth, json_object **value) {
    uint64_t bits;
    int64_t integer;
    gb_span text;
    *value = NULL;
    if (!type) GB_TRY(read_marker(self, &type));
    switch (type) {
    case '[':
    case '{': return read_container(self, type == '[', depth, value);
    case 'Z': return GB_OK;
    case 'T':
    case 'F': *value = json_object_new_boolean(type == 'T'); break;
    case 'd':
        GB_TRY(read_bits(self, sizeof(float), &bits));
        *value = json_object_new_double(gb_bits_float((uint32_t)bits));
        break;
    case 'D':
        GB_TRY(read_bits(self, sizeof(double), &bits));
        *value = json_object_new_double(gb_bits_double(bits));
        break;
    case 'S':
        GB_TRY(read_text(self, &text));
        *value = json_object_new_string_len(text.data, (int)text.bytes);
        break;
    default: GB_TRY(read_integer(self, type, &integer)); *value = json_object_new_int64(integer);
    }
    return *value ? GB_OK : GB_OUT_OF_MEMORY(self->error);
}

gb_status gb_ubjson_parse(gb_span content, json_object **value, gb_error *error) {
    const unsigned char *const start = content.data;
    reader self = {start, start, start + content.bytes, error};
    GB_TRY(read_value(&self, 0, 0, value));
    if (self.next == self.end) return GB_OK;
    json_object_put(*value);
    return damaged(&self);
}
