#include "common/job/architecture.h"

#include "common/base/text.h"
#include "common/job/hash.h"
#include "common/network/shape.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define RESNET18_NAME "resnet18"

Status architecture_add_layer(Architecture *architecture, double width, Error *error) {
    if (!(width >= 1 && width <= MAX_WIDTH) || width != floor(width))
        return BAD_INPUT(error, "a width is a whole number from 1 to %d, not %g", MAX_WIDTH, width);
    if (architecture->depth == MAX_DEPTH)
        return BAD_INPUT(error, "a network has at most %d hidden layers", MAX_DEPTH);
    architecture->widths[architecture->depth++] = (int)width;
    return STATUS_OK;
}

static bool take_digits(const char **cursor, double *value) {
    const char *start = *cursor + strspn(*cursor, " "), *end = start + strspn(start, "0123456789");
    *value = 0;
    for (const char *digit = start; digit < end; digit++)
        *value = 10 * *value + (*digit - '0');
    *cursor = end + strspn(end, " ");
    return end > start;
}

static Status misspelt(const char *text, Error *error) {
    return BAD_INPUT(
        error,
        "'%s' is no architecture; write WIDTHxDEPTH as in 256x3, or widths as in 128-64, or " RESNET18_NAME,
        text);
}

static Status parse_repeated(const char *text, double width, const char *rest, Architecture *architecture,
                             Error *error) {
    double depth;
    if (!take_digits(&rest, &depth) || *rest)
        return misspelt(text, error);
    if (depth < 1 || depth > MAX_DEPTH)
        return BAD_INPUT(error, "'%s' is WIDTHxDEPTH, and the depth is from 1 to %d", text, MAX_DEPTH);
    for (int i = 0; i < (int)depth; i++)
        TRY(architecture_add_layer(architecture, width, error));
    return STATUS_OK;
}

Status architecture_parse(const char *text, Architecture *architecture, Error *error) {
    if (strcasecmp(text, RESNET18_NAME) == 0) {
        *architecture = RESNET18;
        return STATUS_OK;
    }
    *architecture = (Architecture){0};
    const char *cursor = text;
    double width;
    if (!take_digits(&cursor, &width))
        return misspelt(text, error);
    if (!*cursor)
        return BAD_INPUT(error,
                         "the bare number %s could mean a network with one hidden layer (write %sx1), or one "
                         "layer of a deeper network (write %s-64, or nest the list: [[%s, 64]])",
                         text, text, text, text);
    if (*cursor == 'x' || *cursor == 'X')
        return parse_repeated(text, width, cursor + 1, architecture, error);
    TRY(architecture_add_layer(architecture, width, error));
    while (*cursor) {
        if (*cursor++ != '-' || !take_digits(&cursor, &width))
            return misspelt(text, error);
        TRY(architecture_add_layer(architecture, width, error));
    }
    return STATUS_OK;
}

ArchitectureName architecture_name(const Architecture *architecture) {
    if (architecture->kind == ARCHITECTURE_RESNET18)
        return (ArchitectureName){RESNET18_NAME};
    ArchitectureName name;
    bool uniform = true;
    size_t at = 0;
    for (int i = 0; i < architecture->depth; i++) {
        uniform &= architecture->widths[i] == architecture->widths[0];
        at += (size_t)snprintf(name.text + at, sizeof name.text - at, i ? "-%d" : "%d",
                               architecture->widths[i]);
    }
    if (uniform)
        snprintf(name.text, sizeof name.text, "%dx%d", architecture->widths[0], architecture->depth);
    return name;
}

bool architecture_equal(const Architecture *a, const Architecture *b) {
    return a->kind == b->kind && a->depth == b->depth &&
           memcmp(a->widths, b->widths, sizeof(int) * a->depth) == 0;
}

uint64_t architecture_hash(uint64_t seed, const Architecture *architecture) {
    if (architecture->kind == ARCHITECTURE_RESNET18)
        return hash_bytes(seed, RESNET18_NAME, strlen(RESNET18_NAME));
    return hash_bytes(seed, architecture->widths, sizeof(int) * architecture->depth);
}

// Stored as its name.
void architecture_encode(const Architecture *architecture, Buffer *out) {
    buffer_put_text(out, architecture_name(architecture).text);
}

void architecture_decode(Reader *in, Architecture *architecture) {
    Error ignored;
    in->failed |= architecture_parse(read_text(in), architecture, &ignored) != STATUS_OK;
}
