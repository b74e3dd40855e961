// One model as a safetensors file, or as a part of one.
#ifndef UFM_MODEL_FILE_H
#define UFM_MODEL_FILE_H

#include "common/base/files.h"
#include "common/job/job.h"
#include "common/model/metadata.h"
#include "common/model/model.h"

// The schema's targets are the model's own. Without a schema, the weights alone are written.
Status model_save(const char *path, const Schema *schema, const Model *model, Error *error);

// Keeps only the job's own targets of the dataset's schema.
Status model_save_job(const char *path, const Job *job, const DatasetInfo *dataset, const Model *model,
                      Error *error);

// The shape is read off the tensors. Everything lives in the arena, and every fault is STATUS_BAD_INPUT.
// A ResNet whose last layer is missing, or wider than any job's, has no outputs.
Status model_load(const char *path, Arena *arena, Model *model, Error *error);

// Writes a job's model anew if the dataset's columns have other names than it says. The numbers decide a
// job's id, so they may have changed since.
Status model_follow_names(const char *path, const Job *job, const DatasetInfo *dataset, Error *error);

// False for a file that cannot be read or is of a newer format, since it may be sound.
bool model_is_damaged(const char *path);

// The parts of those, which a predictor's file shares.
void model_file_begin(const Schema *schema, FileBuilder *builder);
void model_file_add(const Model *model, FileBuilder *builder);
Status model_file_parse(Reader bytes, Arena *arena, TensorFile *file, Error *error);
Status model_file_read(const TensorFile *file, Arena *arena, Model *model, Error *error);

#define SCHEMA_KEY "schema"
#define MEMBERS_KEY "members"

#endif
