// The readers of a sweep file's parts.
#ifndef UFM_SWEEP_PARTS_H
#define UFM_SWEEP_PARTS_H

#include "common/sweep/sweep.h"
#include "common/sweep/tree.h"

// Replaces or adds the key that "KEY=VALUE" names, in a copy of the tree.
Status apply_override(const char *option, Arena *arena, const Node **root, Error *error);

extern const char *const DATASET_KEY_NAMES[DATASET_KEY_COUNT];

Status read_datasets(Sweep *sweep, const Node *datasets, Error *error);
Status read_slurm(Sweep *sweep, const Node *slurm, Error *error);

// After the grid and the rules. `search` may be NULL.
Status read_search(Sweep *sweep, const Node *search, Error *error);

// Needs the datasets. Adds the architectures and init files that it meets to the sweep.
Status read_axes(Sweep *sweep, const Node *mapping, const char *context, Axes *axes, Error *error);
Status find_architecture(Sweep *sweep, const Architecture *architecture, double *position, Error *error);

// The numbers of {logspace: [...]} and its kin.
Status read_range(const Node *node, const char *context, Arena *arena, double **numbers, int *count,
                  Error *error);

// Expands ~ and variables. A relative path is taken from the sweep file's folder.
Status read_path(Sweep *sweep, const Node *node, const char *context, const char **path, Error *error);

// A name becomes a folder or an HDF5 group.
Status check_name(const Node *node, const char *context, Error *error);

#endif
