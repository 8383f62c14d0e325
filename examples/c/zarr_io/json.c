#include "json.h"

#include <ctype.h>

static bool starts_number(uint8_t c) { return isdigit(c) || c == '-' || c == 'N' || c == 'I'; }
static bool continues_number(uint8_t c) { return isalnum(c) || c == '-' || c == '+' || c == '.'; }

static bool adapt_for_cjson(const bytes *text, bytes *out, zarrplan_error *error) {
  bool ok = true, in_string = false, escaped = false, in_number = false;
  for (size_t i = 0; ok && i < text->size; i++) {
    uint8_t c = text->data[i];
    if (in_string) {
      /* cJSON refuses half a surrogate pair, which attributes may hold; no name we read has one. */
      if (escaped && c == 'u' && i + 1 < text->size && tolower(text->data[i + 1]) == 'd') c = '/';
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (in_number ? !continues_number(c) : starts_number(c)) {
      in_number = !in_number;
      ok = bytes_append(out, "\"", 1, error);
    } else {
      in_string = c == '"';
    }
    ok = ok && bytes_append(out, &c, 1, error);
  }
  return ok;
}

bool json_parse(const bytes *text, cJSON **out, zarrplan_error *error) {
  bytes adapted = {0};
  bool ok = adapt_for_cjson(text, &adapted, error);
  if (ok) *out = cJSON_ParseWithLength((const char *)adapted.data, adapted.size);
  bytes_free(&adapted);
  return ok && (*out || fail(error, "cJSON cannot parse the metadata"));
}

const cJSON *json_member(const cJSON *object, const char *name) {
  const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
  return cJSON_IsNull(member) ? NULL : member;
}

const char *json_text(const cJSON *value, const char *otherwise) {
  return cJSON_IsString(value) ? value->valuestring : otherwise;
}

const char *json_extension_name(const cJSON *extension) {
  return json_text(extension, json_text(json_member(extension, "name"), "(no name)"));
}
