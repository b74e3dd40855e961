// A schema as JSON, which is how manifests and model files hold it:
//   {"inputs": [COLUMN, ...], "targets": [COLUMN, ...], "features": [FEATURE, ...],
//    "missing_words": ["unknown"], "samples_in_columns": false}
// A COLUMN has "name", and whichever of these differ from the default shown:
//   "kind": "number" | "category" | "date", "offset": 0, "levels": [], "has_gaps": false,
//   "is_logarithmic": false, "missing": [], "date_order": "none" | "dmy" | "mdy" | "ymd", "array_width": 0
// A FEATURE is {"kind": "value" | "sine" | "cosine" | "level" | "gap", "column": 0, "parameter": 0.0}.
#ifndef UFM_DATA_SCHEMA_JSON_H
#define UFM_DATA_SCHEMA_JSON_H

#include "common/base/buffer.h"
#include "common/data/schema.h"

struct json_t;

// A new reference, or NULL when memory runs out.
struct json_t *schema_to_json(const Schema *schema);

// Everything is checked, and copied into the arena. A fault is STATUS_BAD_INPUT.
Status schema_from_json(const struct json_t *json, Arena *arena, Schema *schema, Error *error);

// The same JSON, as one text among others in a buffer.
void schema_encode(const Schema *schema, Buffer *out);
void schema_decode(Reader *in, Arena *arena, Schema *schema);

// A copy that shares no memory with the original.
Status schema_copy(const Schema *schema, Arena *arena, Schema *copy, Error *error);

#endif
