#include "formats/json/ubjson.h"

#include "base/memory.h"
#include "formats/json/weight.h"
#include "gb_math.h"

typedef struct reader {
    const unsigned char *start, *next, *end;
    gb_error *error;
    uint64_t weight; /* Of the values so far. */
} reader;

/* What the opening of an array or an object says of its items. */
typedef struct container {
    char type;    /* Zero if each has its own. */
    char closing; /* Zero if they are counted. */
    size_t count;
} container;

/* The user data of an array that is left in the content. Its one element stands for each in turn.
 */
typedef struct packed_array {
    const unsigned char *items;
    size_t count;
    char type;
} packed_array;

/* Zero for a type that is not a number. */
static int number_bytes(char type) {
    switch (type) {
    case 'i':
    case 'U': return 1;
    case 'I': return 2;
    case 'l':
    case 'd': return 4;
    case 'L':
    case 'D': return 8;
    default: return 0;
    }
}

static bool is_real(char type) {
    return type == 'd' || type == 'D';
}

static uint64_t decode_bits(const unsigned char *text, char type) {
    uint64_t bits = 0;
    for (int byte = 0; byte < number_bytes(type); byte++)
        bits = bits << 8 | text[byte];
    return bits;
}

static int64_t decode_integer(const unsigned char *text, char type) {
    const uint64_t sign = type == 'U' ? 0 : (uint64_t)1 << (8 * GB_MAX(number_bytes(type), 1) - 1);
    return (int64_t)((decode_bits(text, type) ^ sign) - sign);
}

static double decode_real(const unsigned char *text, char type) {
    const uint64_t bits = decode_bits(text, type);
    return type == 'd' ? gb_bits_float((uint32_t)bits) : gb_bits_double(bits);
}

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

static gb_status read_marker(reader *self, char *marker) {
    *marker = 0;
    if (self->next == self->end) return cut_short(self);
    *marker = (char)*self->next++;
    return GB_OK;
}

/* Moves past `count` numbers, and gives the first one's text. */
static gb_status skip_numbers(reader *self, char type, size_t count, const unsigned char **text) {
    const size_t bytes = (size_t)number_bytes(type);
    *text = self->next;
    if (bytes == 0) return damaged(self);
    if ((size_t)(self->end - self->next) / bytes < count) return cut_short(self);
    self->next += count * bytes;
    return GB_OK;
}

/* A count of things that take at least a byte each, so that it cannot exceed what is left. */
static gb_status read_count(reader *self, size_t *count) {
    char type;
    const unsigned char *text;
    GB_TRY(read_marker(self, &type));
    if (is_real(type)) return damaged(self);
    GB_TRY(skip_numbers(self, type, 1, &text));
    const int64_t integer = decode_integer(text, type);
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

static void release_packed(json_object *array, void *packed) {
    (void)array;
    gb_release(packed);
}

static gb_status pack_array(reader *self, container items, json_object *array) {
    packed_array *const packed = gb_allocate(1, sizeof *packed);
    if (!packed) return GB_OUT_OF_MEMORY(self->error);
    json_object_set_userdata(array, packed, release_packed);
    *packed = (packed_array){.count = items.count, .type = items.type};
    GB_TRY(skip_numbers(self, items.type, items.count, &packed->items));
    json_object *const element =
        is_real(items.type) ? json_object_new_double(0) : json_object_new_int64(0);
    if (element && json_object_array_add(array, element) == 0) return GB_OK;
    json_object_put(element);
    return GB_OUT_OF_MEMORY(self->error);
}

static gb_status fill_array(reader *self, int depth, json_object *array) {
    container items;
    GB_TRY(open_container(self, ']', &items));
    if (items.type && strchr("ZTF", items.type)) return damaged(self); /* They take no bytes. */
    if (number_bytes(items.type) > 0) return pack_array(self, items, array);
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
    const unsigned char *number;
    gb_span text;
    *value = NULL;
    if (!type) GB_TRY(read_marker(self, &type));
    self->weight += 1 + GB_LIST_WEIGHT * (type == '[') + GB_OBJECT_WEIGHT * (type == '{');
    GB_TRY(gb_weight_check(self->weight, (uint64_t)(self->next - self->start), self->error));
    switch (type) {
    case '[':
    case '{': return read_container(self, type == '[', depth, value);
    case 'Z': return GB_OK;
    case 'T':
    case 'F': *value = json_object_new_boolean(type == 'T'); break;
    case 'S':
        GB_TRY(read_text(self, &text));
        *value = json_object_new_string_len(text.data, (int)text.bytes);
        break;
    default:
        GB_TRY(skip_numbers(self, type, 1, &number));
        *value = is_real(type) ? json_object_new_double(decode_real(number, type))
                               : json_object_new_int64(decode_integer(number, type));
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

size_t gb_ubjson_length(json_object *array) {
    const packed_array *const packed = json_object_get_userdata(array);
    return packed ? packed->count : json_object_array_length(array);
}

json_object *gb_ubjson_item(json_object *array, size_t index) {
    const packed_array *const packed = json_object_get_userdata(array);
    if (!packed) return json_object_array_get_idx(array, index);
    if (index >= packed->count) return NULL;
    json_object *const element = json_object_array_get_idx(array, 0);
    const unsigned char *const text = packed->items + index * (size_t)number_bytes(packed->type);
    if (is_real(packed->type))
        json_object_set_double(element, decode_real(text, packed->type));
    else
        json_object_set_int64(element, decode_integer(text, packed->type));
    return element;
}
