// An output folder, as the source of what its finished jobs have kept.
#ifndef UFM_ANSWER_SOURCE_H
#define UFM_ANSWER_SOURCE_H

#include "common/folder/journal.h"
#include "common/model/model.h"

typedef struct {
    const Manifest *manifest; // NULL where there is only a results file
    const Journal *journal;
} JobSource;

// A folder that is opened only to be read. A zeroed one is closed.
typedef struct {
    Manifest manifest;
    Journal journal;
    JobSource source;
} ReadFolder;

// Close it after a failure too.
Status read_folder_open(const char *path, ReadFolder *folder, Error *error);
void read_folder_close(ReadFolder *folder);

Status source_find_job(JobSource source, const char *id, Job *job, Error *error);

// From its state or else its model file. Where neither is left, the error says how to get them back.
Status source_job_model(JobSource source, const Job *job, Arena *arena, Model *model, Error *error);

// [its validation rows][outputs], as cells; NULL if they were not kept.
Status source_job_validation(JobSource source, const Job *job, Arena *arena, const float **predictions,
                             Error *error);

#endif
