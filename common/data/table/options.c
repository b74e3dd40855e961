#include "common/data/table/options.h"

#include "common/base/encoding.h"
#include "common/network/limits.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static Status parse_header(const char *text, int *header, Error *error) {
    bool present;
    double line;
    if (parse_truth(text, &present))
        *header = present ? HEADER_FIRST_ROW : HEADER_NONE;
    else if (parse_number(text, &line) && line == floor(line) && line >= 1 && line <= MAX_ROWS)
        *header = (int)line;
    else
        return BAD_INPUT(error, "it must be the header's line, counted from 1, or false; not '%s'", text);
    return STATUS_OK;
}

static Status parse_separator(const char *text, char *separator, Error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    else if (strcmp(text, "space") == 0)
        text = " ";
    unsigned char first = (unsigned char)text[0];
    if (strlen(text) != 1 || first >= 0x80 || isalnum(first) || strchr("\".+-\r\n", first))
        return BAD_INPUT(error,
                         "it must be tab, space, or one character that is no part of a number, in quotes, "
                         "such as ';'; not '%s'",
                         text);
    *separator = text[0];
    return STATUS_OK;
}

Status table_option_parse(TableOption option, const char *text, TableOptions *options, Error *error) {
    switch (option) {
    case TABLE_HEADER:
        return parse_header(text, &options->header, error);
    case TABLE_SEPARATOR:
        return parse_separator(text, &options->separator, error);
    case TABLE_DECIMAL:
        if (strcmp(text, ".") != 0 && strcmp(text, ",") != 0)
            return BAD_INPUT(error, "it must be '.' or ',', not '%s'", text);
        options->decimal = text[0];
        return STATUS_OK;
    default:
        if (!encoding_is_known(text))
            return BAD_INPUT(
                error, "'%s' is no encoding that iconv knows; `iconv -l` lists them, such as WINDOWS-1251",
                text);
        options->encoding = text;
        return STATUS_OK;
    }
}

ShortText table_option_format(TableOption option, const TableOptions *options) {
    ShortText form = {""};
    if (option == TABLE_HEADER && options->header > 0)
        return format_exact(options->header);
    if (option == TABLE_HEADER && options->header < 0)
        return options->header == HEADER_NONE ? (ShortText){"false"} : (ShortText){"true"};
    if (option == TABLE_SEPARATOR)
        form.text[0] = options->separator;
    if (option == TABLE_DECIMAL)
        form.text[0] = options->decimal;
    if (option == TABLE_ENCODING && options->encoding)
        snprintf(form.text, sizeof form.text, "%s", options->encoding);
    return form;
}
