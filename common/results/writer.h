// What write.c, which lays out the file, shares with write_together.c, which lets all ranks take part.
#ifndef UFM_RESULTS_WRITER_H
#define UFM_RESULTS_WRITER_H

#include "common/results/hdf5.h"

typedef struct Writer Writer;

// Each of these is collective.
typedef struct {
    void (*choose_driver)(hid_t file_access, hid_t transfer);
    bool (*all_agree)(bool worked);
    bool (*scatter_and_write)(const Writer *writer, const Array *array, hid_t dataset);
} Teamwork;

struct Writer {
    const Teamwork *team; // NULL for a process that writes alone
    int rank, size;
    hid_t file, transfer;
};

// Where a rank's share of the rows begins.
size_t writer_first_row(const Writer *writer, const Array *array, int rank);

// `rows` are this rank's share.
bool writer_write_rows(const Writer *writer, const Array *array, hid_t dataset, const void *rows);

Status writer_write_file(Writer *writer, const char *path, const Results *results, Error *error);

#endif
