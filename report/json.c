#include "report/json.h"

#include "common/base/encoding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_figure(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_count(double value) {
    return json_integer((json_int_t)fmin(value, 9e18));
}

Status json_print(json_t *value, Error *error) {
    if (!value)
        return NO_MEMORY(error);
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
    return STATUS_OK;
}
