// Applies trained networks to rows, and averages their predictions. Each runs on the engine that trained it,
// as a pack of one that never steps.
#ifndef UFM_CLI_ENSEMBLE_H
#define UFM_CLI_ENSEMBLE_H

#include "answer/answer.h"
#include "common/folder/journal.h"
#include "common/model/model.h"

// A folder, opened to read its models. A zeroed one is closed.
typedef struct {
    Manifest manifest;
    Journal journal;
    bool is_open;
} ModelSource;

// Close it after a failure too.
Status model_source_open(const char *folder, ModelSource *source, Error *error);

// Ranks a folder or a results file, and opens the source if it is a whole folder. Free both in any case.
Status model_source_load(const char *folder_or_file, ModelSource *source, Answers *answers, Error *error);
void model_source_close(ModelSource *source);
Status model_source_get(const ModelSource *source, const char *id, Arena *arena, Model *model, Error *error);

// NULL if the sweep has none of that name.
const DatasetInfo *model_source_dataset(const ModelSource *source, const char *name);

// In the data file's units.
typedef struct {
    int rows, width;
    const float *inputs; // [rows][width], unless there are images
    ImageList images;
} PredictionInputs;

// Adds `weight` times the model's predictions to the first of the `width` columns of `sums`.
Status model_add_predictions(const Model *model, const PredictionInputs *inputs, double weight, double *sums,
                             int width, Error *error);

// predicted [rows][targets]: single-task networks side by side, and the repeats averaged.
Status ensemble_predict(const ModelSource *source, const RatedSetting *rated, const PredictionInputs *inputs,
                        Arena *arena, double **predicted, Error *error);

#endif
