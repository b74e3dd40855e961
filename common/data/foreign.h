// Formats that are well known but not read, and advice on converting them.
// `path` is NULL for a file that came through a pipe or was unpacked.
#ifndef UFM_DATA_FOREIGN_H
#define UFM_DATA_FOREIGN_H

#include "common/base/files.h"

// Fails if the file starts like one of them.
Status foreign_refuse(Reader file, const char *path, Error *error);

// Fails if a zip archive's member of this name shows the archive to be one of them.
Status foreign_refuse_member(const char *path, const char *member, Error *error);

// "convert it with: python -m ufmsweep convert …", ready for a shell.
FilePath foreign_convert_advice(const char *path);

#endif
