// In parallel HDF5 every rank must create every group, dataset and attribute, with the same values. So the
// arrays' descriptions and the attributes are broadcast, and only the rows are shared out.
#include "common/results/file.h"

#include "common/base/buffer.h"
#include "common/results/writer.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

static void choose_driver(hid_t file_access, hid_t transfer) {
    H5Pset_fapl_mpio(file_access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
}

static bool all_agree(bool worked) {
    int everywhere = worked;
    MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return worked && everywhere;
}

static bool scatter_and_write(const Writer *writer, const Array *array, hid_t dataset) {
    size_t row_size = array_row_size(array);
    int *counts = calloc(2 * (size_t)writer->size, sizeof(int));
    void *rows = malloc((array->shape[0] / (size_t)writer->size + 1) * row_size);
    bool worked = all_agree(counts && rows);
    if (worked && counts) {
        int *starts = counts + writer->size;
        for (int rank = 0; rank < writer->size; rank++) {
            starts[rank] = (int)writer_first_row(writer, array, rank);
            counts[rank] = (int)writer_first_row(writer, array, rank + 1) - starts[rank];
        }
        MPI_Datatype row;
        MPI_Type_contiguous((int)row_size, MPI_BYTE, &row);
        MPI_Type_commit(&row);
        MPI_Scatterv(array->data, counts, starts, row, rows, counts[writer->rank], row, 0, MPI_COMM_WORLD);
        MPI_Type_free(&row);
        worked = writer_write_rows(writer, array, dataset, rows);
    }
    free(counts);
    free(rows);
    return worked;
}

// All ranks run the same program, so the structs travel as they are, followed by what they point to.
static void encode_outline(const char *path, const Results *results, Buffer *out) {
    buffer_put_text(out, path);
    buffer_put_count(out, (uint64_t)results->count);
    for (int i = 0; i < results->count; i++) {
        Array array = results->arrays[i];
        Arena scratch = {0};
        if (array_expand(&array, &scratch))
            array.digest = array_digest(&array);
        else
            out->failed = true;
        arena_free(&scratch);
        buffer_put(out, &array, sizeof array);
    }
    for (const Array *array = results->arrays; array < results->arrays + results->count; array++) {
        buffer_put_text(out, array->group);
        buffer_put_text(out, array->name);
        if (array->role == ROLE_ATTRIBUTE)
            buffer_put(out, array->data, array_size(array));
    }
}

static const char *decode_outline(Reader *in, Results *outline) {
    const char *path = read_text(in);
    outline->count = read_int(in, INT_MAX);
    outline->arrays = read_array(in, &outline->arena, (size_t)outline->count, sizeof(Array));
    for (int i = 0; i < outline->count && !in->failed; i++) {
        Array *array = &outline->arrays[i];
        array->group = read_text(in);
        array->name = read_text(in);
        array->data =
            array->role == ROLE_ATTRIBUTE ? read_array(in, &outline->arena, 1, array_size(array)) : NULL;
    }
    return path;
}

Status results_write_together(const char *path, const Results *results, Error *error) {
    static const Teamwork team = {choose_driver, all_agree, scatter_and_write};
    Writer writer = {.team = &team};
    MPI_Comm_rank(MPI_COMM_WORLD, &writer.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &writer.size);
    Buffer encoded = {0};
    Results outline = {0};
    if (results)
        encode_outline(path, results, &encoded);
    int size = (int)encoded.size;
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    buffer_extend(&encoded, (size_t)size - encoded.size);
    bool ready = all_agree(!encoded.failed);
    if (ready) {
        MPI_Bcast(encoded.bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
        Reader in = buffer_reader(&encoded);
        path = decode_outline(&in, &outline);
        ready = all_agree(!in.failed);
    }
    Status status =
        ready ? writer_write_file(&writer, path, results ? results : &outline, error) : NO_MEMORY(error);
    results_free(&outline);
    buffer_free(&encoded);
    return status;
}
