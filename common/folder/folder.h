// Where things are in an output folder, and its copy of the resolved sweep.
#ifndef UFM_FOLDER_FOLDER_H
#define UFM_FOLDER_FOLDER_H

#include "common/base/files.h"
#include "common/job/manifest.h"

#define FOLDER_MANIFEST "manifest"
#define FOLDER_RESULTS "results.h5"
#define FOLDER_PREDICTOR "model.safetensors"
#define FOLDER_JOURNAL "journal"
#define FOLDER_LEASE "lease"
#define FOLDER_INPUTS "inputs"
#define FOLDER_STATES "states"
#define FOLDER_MODELS "models"
#define MODEL_ENDING ".safetensors"

FilePath folder_path(const char *folder, const char *part);
FilePath folder_samples_path(const char *folder, uint64_t digest);
FilePath folder_init_path(const char *folder, uint64_t digest);
FilePath folder_model_path(const char *folder, uint64_t id);

// The first of results-1.h5, results-2.h5, … that does not exist yet.
FilePath folder_free_results_path(const char *folder);

// One of those, or results.h5.
bool folder_is_results_name(const char *name);

// For a path that should name a sweep's output, and names the sweep itself.
Status folder_refuse_sweep_file(const char *path, Error *error);

bool folder_has_manifest(const char *folder);
Status folder_save_manifest(const char *folder, const Manifest *manifest, Error *error);

// Refuses a manifest that must not be replaced: one of a newer format, or a user's own file of that name.
Status folder_check_manifest(const char *folder, Error *error);

// The caller frees the manifest, after a failure too.
Status folder_load_manifest(const char *folder, Manifest *manifest, Error *error);

#endif
