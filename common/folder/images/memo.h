// Remembers what was learnt by reading a file, for as long as its size, inode and times stay the same.
// A memo only saves time, so one that is damaged or cannot be written is no error.
#ifndef UFM_FOLDER_IMAGES_MEMO_H
#define UFM_FOLDER_IMAGES_MEMO_H

#include "common/base/files.h"

typedef struct {
    FilePath path;
    uint64_t identity; // of the file; zero if a later change to it might go unnoticed
} Memo;

// Call it before reading the file, so that a change meanwhile makes the memo stale.
Memo memo_about(const char *cache, const char *file, const char *topic);

// False unless exactly `size` bytes are remembered.
bool memo_recall(const Memo *memo, void *content, size_t size);
void memo_keep(const Memo *memo, const void *content, size_t size);
void memo_forget(const Memo *memo);

#endif
