// JSON on standard output.
#ifndef UFM_REPORT_JSON_H
#define UFM_REPORT_JSON_H

#include "common/base/error.h"
#include "common/data/json_text.h"

#include <jansson.h>

// null if it is not finite.
json_t *json_figure(double value);

// A count that was kept in a double, as a whole number.
json_t *json_count(double value);

// Prints and releases the value; NULL, as a failed json_pack gives, is an error.
Status json_print(json_t *value, Error *error);

#endif
