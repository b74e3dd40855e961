// How an architecture is spelt and stored.
#ifndef UFM_JOB_ARCHITECTURE_H
#define UFM_JOB_ARCHITECTURE_H

#include "common/base/buffer.h"
#include "common/network/shape.h"

typedef struct {
    char text[6 * MAX_DEPTH + 1];
} ArchitectureName;

// "256x3", "128-64" or "resnet18".
Status architecture_parse(const char *text, Architecture *architecture, Error *error);
Status architecture_add_layer(Architecture *architecture, double width, Error *error);

// The canonical spelling: WIDTHxDEPTH whenever all widths are equal.
ArchitectureName architecture_name(const Architecture *architecture);
bool architecture_equal(const Architecture *a, const Architecture *b);

// Job ids depend on this.
uint64_t architecture_hash(uint64_t seed, const Architecture *architecture);

void architecture_encode(const Architecture *architecture, Buffer *out);
void architecture_decode(Reader *in, Architecture *architecture);

#endif
