#include "metadata.h"

#include <stdlib.h>
#include <string.h>

#include "json.h"

static bool is(const char *name, const char *wanted) { return strcmp(name, wanted) == 0; }

static bool add_zstd(codec_chain *chain, const cJSON *options, zarrplan_error *error) {
  const int level = (int)strtol(json_text(json_member(options, "level"), "0"), NULL, 10);
  return chain_add_zstd(chain, level, cJSON_IsTrue(json_member(options, "checksum")), error);
}

/* One-byte types name no byte order, and older writers left it out when it was little-endian. */
static bool parse_endian(const cJSON *options, dtype *type, zarrplan_error *error) {
  const cJSON *member = json_member(options, "endian");
  const char *endian = member ? json_text(member, "(not text)") : "little";
  type->big_endian = is(endian, "big");
  return type->big_endian || is(endian, "little") || fail(error, "unknown endian \"%s\"", endian);
}

/* A list is any transposes, then bytes or sharding_indexed, then any codecs from bytes to bytes. */
static bool parse_codecs(const cJSON *list, size_t level, metadata *out, zarrplan_error *error) {
  const bool sharded = level < out->shard_levels;
  bool serialized = false;
  const cJSON *entry;
  cJSON_ArrayForEach(entry, list) {
    const char *name = json_extension_name(entry);
    const cJSON *options = json_member(entry, "configuration");
    const bool serializes = is(name, "bytes") || is(name, "sharding_indexed");
    const bool takes_bytes = is(name, "zstd") || is(name, "crc32c");
    bool ok = true;
    if (!serializes && !takes_bytes && !is(name, "transpose")) {
      ok = fail(error, "unsupported codec \"%s\"", name);
    } else if (takes_bytes != serialized || (serializes && sharded == is(name, "bytes"))) {
      ok = fail(error, "the codec \"%s\" is out of place in its list", name);
    } else if (serializes) {
      serialized = true;
      ok = sharded ? parse_codecs(json_member(options, "codecs"), level + 1, out, error)
                   : parse_endian(options, &out->type, error);
    } else if (takes_bytes) {
      ok = is(name, "zstd") ? add_zstd(&out->chains[level], options, error)
                            : chain_add_crc32c(&out->chains[level], error);
    }
    if (!ok) return false;
  }
  return serialized || fail(error, "a list of codecs has neither bytes nor sharding_indexed");
}

/* `if_null` is what a null or missing value stands for. */
static bool parse_fill(const cJSON *root, const char *if_null, metadata *out,
                       zarrplan_error *error) {
  const cJSON *fill = json_member(root, "fill_value");
  const char *text = fill ? json_text(fill, "(a list or object)") : if_null;
  if (cJSON_IsBool(fill)) text = cJSON_IsTrue(fill) ? "1" : "0";
  return dtype_parse_item(&out->type, text, out->fill, error);
}

static bool parse_v3(const cJSON *root, metadata *out, zarrplan_error *error) {
  return dtype_from_v3(json_extension_name(json_member(root, "data_type")), &out->type, error) &&
         parse_codecs(json_member(root, "codecs"), 0, out, error) &&
         parse_fill(root, "null", out, error);
}

static const char *v2_codec_id(const cJSON *entry) {
  return json_text(json_member(entry, "id"), json_text(entry, "(no id)"));
}

static bool parse_v2(const cJSON *root, metadata *out, zarrplan_error *error) {
  const cJSON *filters = json_member(root, "filters");
  const cJSON *filter = cJSON_IsArray(filters) ? filters->child : filters;
  if (filter) return fail(error, "unsupported filter \"%s\"", v2_codec_id(filter));

  const cJSON *compressor = json_member(root, "compressor");
  if (compressor && !is(v2_codec_id(compressor), "zstd")) {
    return fail(error, "unsupported compressor \"%s\"", v2_codec_id(compressor));
  }
  const char *code = json_text(json_member(root, "dtype"), "(structured or missing)");
  return (!compressor || add_zstd(&out->chains[0], compressor, error)) &&
         dtype_from_v2(code, &out->type, error) && parse_fill(root, "0", out, error);
}

bool metadata_parse(const bytes *text, const zarrplan_layout *layout, metadata *out,
                    zarrplan_error *error) {
  out->shard_levels = zarrplan_layout_shard_levels(layout);
  out->chains = allocate(out->shard_levels + 1, sizeof *out->chains, error);
  cJSON *root = NULL;
  if (!out->chains || !json_parse(text, &root, error)) return false;
  const bool v2 = strtod(json_text(json_member(root, "zarr_format"), "3"), NULL) == 2;
  const bool ok = (v2 ? parse_v2 : parse_v3)(root, out, error);
  cJSON_Delete(root);
  return ok;
}

void metadata_free(metadata *self) {
  for (size_t level = 0; self->chains && level <= self->shard_levels; level++) {
    chain_free(&self->chains[level]);
  }
  free(self->chains);
}
