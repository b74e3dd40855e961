// An encoder as metadata: an array for each field of its rules.
#ifndef UFM_MODEL_ENCODER_METADATA_H
#define UFM_MODEL_ENCODER_METADATA_H

#include "common/model/encoder.h"
#include "common/model/metadata.h"

// With `as_matrix`, the outputs' scales are written as `target_inverse` even if they do not mix.
void encoder_write(const Encoder *encoder, bool as_matrix, FileBuilder *builder);

// Into one from encoder_start. What the metadata lacks stays as it is.
Status encoder_read(const TensorFile *file, Arena *arena, Encoder *encoder, Error *error);

#endif
