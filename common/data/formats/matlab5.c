// MATLAB's files of versions 4 to 7, through matio. It notices neither a file that is cut short nor a wrong
// checksum, and gives wrong numbers for both, so each variable's length and checksum are checked here.
#include "common/data/formats/matlab.h"
#include "common/data/numpy/array.h"
#include "common/data/unpack.h"

#include <byteswap.h>
#include <matio.h>

#define DAMAGED "is it cut short or damaged?"

enum { VERSION_AT = 124, HEADER_SIZE = 128, DEEPEST_STRUCT = 8, LARGEST_DEFLATE_RATIO = 1032 };

typedef struct MatVariable {
    matvar_t *matio;
    Reader stored;
    bool unchecked; // it is compressed, and its checksum has not been compared
    struct MatVariable *earlier;
} MatVariable;

// A variable, or a field of one.
typedef struct {
    MatVariable *variable;
    matvar_t *matio;
} NamedMatrix;

typedef struct {
    mat_t *file;
    MatVariable *last;
    NamedMatrix *matrices; // for each of the source's names
    bool samples_in_rows;
} Matlab5File;

static bool is_big_endian(const Source *source) {
    return has_bytes(source->bytes, VERSION_AT, SIGNATURE("\1\0MI"));
}

// A variable of version 4 has no signature, but a header of five numbers and a name. Gives the size of the
// whole variable, or 0 if this is none.
static uint64_t size_in_version_4(Reader rest) {
    static const int item_sizes[] = {8, 4, 4, 2, 2, 1};
    enum { TYPE, ROWS, COLUMNS, IS_COMPLEX, NAME_SIZE, FIELDS, BIG_ENDIAN_TYPES = 1000 };
    uint32_t header[FIELDS];
    read_into(&rest, header, sizeof header);
    if (bswap_32(header[TYPE]) / BIG_ENDIAN_TYPES == 1) {
        for (int i = 0; i < FIELDS; i++)
            header[i] = bswap_32(header[i]);
        header[TYPE] -= BIG_ENDIAN_TYPES;
    }
    const char *name = read_bytes(&rest, header[NAME_SIZE]);
    if (!name || header[NAME_SIZE] < 2 || strnlen(name, header[NAME_SIZE]) != header[NAME_SIZE] - 1 ||
        header[TYPE] / 10 >= COUNT_OF(item_sizes) || header[TYPE] % 10 > 2 || header[IS_COMPLEX] > 1)
        return 0;
    uint64_t values = MIN((uint64_t)header[ROWS] * header[COLUMNS], (uint64_t)MAX_VALUES);
    return sizeof header + header[NAME_SIZE] +
           values * item_sizes[header[TYPE] / 10] * (1 + header[IS_COMPLEX]);
}

static bool has_version_5(const Source *source) {
    return is_big_endian(source) || has_bytes(source->bytes, VERSION_AT, SIGNATURE("\0\1IM"));
}

// Other programs put a text of their own before the version.
static bool recognises(const Source *source) {
    return has_bytes(source->bytes, 0, SIGNATURE("MATLAB 5.0 MAT")) || has_version_5(source) ||
           size_in_version_4(source->bytes) > 0;
}

// The kind of number, as NumPy names it, or zero.
static char kind_of(const matvar_t *matrix) {
    static const char kinds[] = {
        [MAT_C_DOUBLE] = 'f', [MAT_C_SINGLE] = 'f', [MAT_C_INT8] = 'i',  [MAT_C_UINT8] = 'u',
        [MAT_C_INT16] = 'i',  [MAT_C_UINT16] = 'u', [MAT_C_INT32] = 'i', [MAT_C_UINT32] = 'u',
        [MAT_C_INT64] = 'i',  [MAT_C_UINT64] = 'u'};
    bool is_real = (size_t)matrix->class_type < sizeof kinds && !matrix->isComplex && matrix->dims;
    return (char)(is_real ? kinds[matrix->class_type] : 0);
}

static Sides sides_of(const Source *source, int array, const void *matrices) {
    (void)source;
    const matvar_t *matrix = ((const NamedMatrix *)matrices)[array].matio;
    return kind_of(matrix) && matrix->rank == 2 ? (Sides){(double)matrix->dims[0], (double)matrix->dims[1]}
                                                : (Sides){0};
}

static Status add_name(Source *source, const char *name, NamedMatrix matrix, Error *error) {
    Matlab5File *matlab = source->state;
    size_t count = (size_t)source->names.count;
    const char **names = arena_grow(&source->arena, (void *)source->names.items, count, sizeof name);
    matlab->matrices = arena_grow(&source->arena, matlab->matrices, count, sizeof matrix);
    if (!name || !names || !matlab->matrices)
        return NO_MEMORY(error);
    names[count] = name;
    matlab->matrices[count] = matrix;
    source->names = (TextList){names, source->names.count + 1};
    return STATUS_OK;
}

// A struct's fields are named "struct/field", as in version 7.3.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_STRUCT
static Status list_matrices(Source *source, const char *name, NamedMatrix matrix, int depth, Error *error) {
    matvar_t *whole = matrix.matio;
    if (!name || whole->class_type != MAT_C_STRUCT || whole->rank != 2 || !whole->dims || !whole->data ||
        whole->dims[0] != 1 || whole->dims[1] != 1 || depth == DEEPEST_STRUCT)
        return add_name(source, name, matrix, error);
    char *const *fields = Mat_VarGetStructFieldnames(whole);
    for (unsigned i = 0; fields && i < Mat_VarGetNumberOfFields(whole); i++) {
        matrix.matio = Mat_VarGetStructFieldByIndex(whole, i, 0);
        if (matrix.matio && fields[i])
            TRY(list_matrices(source, arena_format(&source->arena, "%s/%s", name, fields[i]), matrix,
                              depth + 1, error));
    }
    return STATUS_OK;
}

// From version 5 on, each variable is stored as its type, its size and that many bytes.
static Status take_variable(Source *source, Reader *rest, Error *error) {
    Matlab5File *matlab = source->state;
    uint32_t tag[2] = {0};
    if (has_version_5(source))
        read_into(rest, tag, sizeof tag);
    for (int i = 0; i < 2 && is_big_endian(source); i++)
        tag[i] = bswap_32(tag[i]);
    size_t size = has_version_5(source) ? tag[1] : size_in_version_4(*rest);
    rest->failed |= size == 0 && !has_version_5(source);
    Reader stored = {read_bytes(rest, size), size, false};
    MatVariable *variable = ARENA_NEW(&source->arena, MatVariable, 1);
    if (!variable)
        return NO_MEMORY(error);
    *variable = (MatVariable){rest->failed ? NULL : Mat_VarReadNextInfo(matlab->file), stored,
                              tag[0] == MAT_T_COMPRESSED, matlab->last};
    if (!variable->matio)
        return FAIL(error, "its variables cannot be listed; " DAMAGED);
    matlab->last = variable;
    const char *name = variable->matio->name;
    return name && *name ? list_matrices(source, name, (NamedMatrix){variable, variable->matio}, 0, error)
                         : STATUS_OK;
}

static Status open_file(Source *source, Error *error) {
    Matlab5File *matlab = source->state = ARENA_NEW(&source->arena, Matlab5File, 1);
    if (!matlab)
        return NO_MEMORY(error);
    if (!source_plain_path(source))
        return BAD_INPUT(error,
                         "MATLAB's files are not read from a pipe or a compressed file; name the plain file");
    if (has_version_5(source) || size_in_version_4(source->bytes) > 0)
        matlab->file = Mat_Open(source->path, MAT_ACC_RDONLY);
    if (!matlab->file)
        return FAIL(error, "it does not open as a MATLAB file; " DAMAGED);
    Reader rest = source->bytes;
    for (read_bytes(&rest, has_version_5(source) ? HEADER_SIZE : 0); rest.size > 0;)
        TRY(take_variable(source, &rest, error));
    matlab->samples_in_rows = matlab_samples_in_rows(source, sides_of, matlab->matrices);
    return source->names.count > 0 ? STATUS_OK : FAIL(error, "this MATLAB file holds no matrices");
}

static void close_file(Source *source) {
    const Matlab5File *matlab = source->state;
    if (!matlab || !matlab->file)
        return;
    for (const MatVariable *variable = matlab->last; variable; variable = variable->earlier)
        Mat_VarFree(variable->matio);
    Mat_Close(matlab->file);
}

static Status measure(Source *source, int array, ArrayShape *shape, Error *error) {
    const Matlab5File *matlab = source->state;
    const matvar_t *matrix = matlab->matrices[array].matio;
    const char *name = source->names.items[array];
    if (!kind_of(matrix))
        return BAD_INPUT(error, "'%s' does not hold real numbers; save it as a plain, full matrix", name);
    if (matrix->rank != 2)
        return BAD_INPUT(error, "'%s' has %d dimensions; reshape it to one row a sample", name, matrix->rank);
    bool turn = !matlab->samples_in_rows;
    TRY(source_shape_of(name, 2, (uint64_t[]){matrix->dims[turn], matrix->dims[!turn]}, false, shape, error));
    uint64_t most_values = matlab->matrices[array].variable->stored.size * (uint64_t)LARGEST_DEFLATE_RATIO;
    uint64_t values = (uint64_t)(shape->rows * shape->columns);
    if (values > most_values)
        return FAIL(error, "'%s' has more values than its bytes can hold; " DAMAGED, name);
    uint64_t size = values * Mat_SizeOfClass(matrix->class_type);
    if (unpack_is_bomb(size, source->bytes.size))
        return BAD_INPUT(error,
                         "'%s' unpacks to %s, which is past the limit for a file of %s; if it is sound, save "
                         "it with -v6 or -v7.3",
                         name, format_bytes((double)size).text,
                         format_bytes((double)source->bytes.size).text);
    return STATUS_OK;
}

static Status read_matrix(Source *source, const ReadRequest *request, Error *error) {
    const Matlab5File *matlab = source->state;
    MatVariable *variable = matlab->matrices[request->array].variable;
    matvar_t *matrix = matlab->matrices[request->array].matio;
    NpyHeader header = {kind_of(matrix), .by_columns = matlab->samples_in_rows};
    TRY(measure(source, request->array, &header.shape, error));
    if ((variable->unchecked && !unpack_is_sound(variable->stored, UINT32_MAX)) ||
        (!matrix->data && Mat_VarReadDataAll(matlab->file, matrix) != 0) || !matrix->data)
        return FAIL(error, "'%s' cannot be read; " DAMAGED, source->names.items[request->array]);
    variable->unchecked = false;
    header.item_size = Mat_SizeOfClass(matrix->class_type);
    Reader values = {matrix->data, matrix->nbytes, false};
    return npy_read_values(byte_stream_of(&values), &header, request, error);
}

const Format matlab5_format = {.recognises = recognises,
                               .open = open_file,
                               .measure = measure,
                               .read = read_matrix,
                               .close = close_file};
