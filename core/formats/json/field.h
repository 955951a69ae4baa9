/* Typed reading of a JSON document that cannot be trusted.
 *
 * Any path may be followed, and leads to an absent field if it is not there. Reading a field that
 * is absent or of the wrong type gives a harmless value and notes a fault, so that a reader can
 * take many fields and then ask gb_field_check once. */
#ifndef GB_FORMATS_JSON_FIELD_H
#define GB_FORMATS_JSON_FIELD_H

#include "gb_types.h"

#include <json_object.h>

/* The first fault in a document. All zeros is none. */
typedef struct gb_field_fault {
    const char *name, *problem;
} gb_field_fault;

typedef struct gb_field {
    json_object *value; /* NULL if absent. */
    const char *name;   /* Its key, or that of its list. */
    gb_field_fault *fault;
} gb_field;

gb_field gb_field_member(gb_field object, const char *name);

/* Read an item before taking the next of its list: see gb_ubjson_item. */
gb_field gb_field_item(gb_field list, size_t index);

bool gb_field_is_list(gb_field field);
bool gb_field_is_number(gb_field field);

/* Zero, and no fault, if the list is absent. */
size_t gb_field_length(gb_field list);

/* Takes booleans and digits in quotes too. Gives `least` after a fault. */
int64_t gb_field_integer(gb_field field, int64_t least, int64_t most);

double gb_field_double(gb_field field);

/* Rounds the number's text once; by way of float64 it could be one unit off. */
float gb_field_float(gb_field field);

/* Gives "" after a fault. */
const char *gb_field_text(gb_field field);

/* A string, number or boolean as Python would print it, for the name of a category or a class. */
const char *gb_field_label(gb_field field);

/* Notes a fault of the caller's finding. `problem` follows the field's name in the message. */
void gb_field_reject(gb_field field, const char *problem);

/* Fails if there has been a fault anywhere in the field's document. */
GB_MUST_USE gb_status gb_field_check(gb_field field, gb_error *error);

#endif
