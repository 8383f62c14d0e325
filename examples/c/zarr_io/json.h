/* Zarr metadata through cJSON. */
#ifndef ZARR_IO_JSON_H
#define ZARR_IO_JSON_H

#include <cjson/cJSON.h>

#include "bytes.h"

/* Every number arrives as a string of its own spelling. cJSON would round it to a double, which
 * cannot hold each int64, and would refuse the bare NaN and Infinity that Python writes. */
bool json_parse(const bytes *text, cJSON **out, zarrplan_error *error);

/* NULL if `object` is NULL, or if the member is missing or null. */
const cJSON *json_member(const cJSON *object, const char *name);

/* A string or number as text, or `otherwise` for any other value. */
const char *json_text(const cJSON *value, const char *otherwise);

/* The name of a v3 extension, which is an object with a name, or the bare name. */
const char *json_extension_name(const cJSON *extension);

#endif
