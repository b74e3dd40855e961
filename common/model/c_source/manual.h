// The comment that opens an exported C file, and the numbers that it tells a caller to pass.
#ifndef UFM_MODEL_C_SOURCE_MANUAL_H
#define UFM_MODEL_C_SOURCE_MANUAL_H

#include "common/base/buffer.h"
#include "common/data/schema.h"

// True of a column of numbers, and of a category whose levels are all numbers: it is passed as it stands.
bool column_holds_numbers(const SchemaColumn *column);

// What is passed for a level: the number that it is if the column holds numbers, and else its position.
double level_code(const SchemaColumn *column, int level);

void put_manual(const Schema *schema, const char *function, double stack_bytes, Buffer *out);

#endif
