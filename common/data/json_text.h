// JSON takes only UTF-8, and a user's text, such as the name of an array, need not be that.
#ifndef UFM_DATA_JSON_TEXT_H
#define UFM_DATA_JSON_TEXT_H

#include "common/base/encoding.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static inline json_t *json_text(const char *text) {
    char *mended = strdup(text);
    if (mended)
        text_mend_utf8(mended);
    json_t *json = json_string(mended);
    free(mended);
    return json;
}

#endif
