#include "common/data/foreign.h"

#include "common/base/command.h"
#include "common/base/macros.h"
#include "common/data/signature.h"

#include <string.h>

#define CLASSIC_NETCDF "a classic netCDF file; convert it to netCDF-4 with nccopy -k nc4 IN OUT"
#define NEVER_READ "pickle, which is never read; save its arrays with numpy.savez"
#define CONVERT "python -m ufmsweep convert"

typedef struct {
    const char *bytes;
    size_t size;
    const char *what;
    bool is_convertible;
} ForeignFormat;

static const ForeignFormat by_start[] = {
    {SIGNATURE("PAR1\x15"), "a Parquet file", .is_convertible = true},
    {SIGNATURE("ARROW1\0"), "an Arrow file", .is_convertible = true},
    {SIGNATURE("\xff\xff\xff\xff"), "an Arrow stream", .is_convertible = true},
    {SIGNATURE("\xd0\xcf\x11\xe0"), "an Excel workbook", .is_convertible = true},
    {SIGNATURE("CDF\x01"), .what = CLASSIC_NETCDF},
    {SIGNATURE("CDF\x02"), .what = CLASSIC_NETCDF},
    {SIGNATURE("CDF\x05"), .what = CLASSIC_NETCDF},
    {SIGNATURE("\x0e\x03\x13\x01"), .what = "an HDF4 file; convert it with h4toh5"},
    {SIGNATURE("\x1f\x9d"), .what = "packed with compress; unpack it with gunzip"},
    {SIGNATURE("\x04\x22\x4d\x18"), .what = "packed with lz4; unpack it with lz4 -d"},
    {SIGNATURE("LZIP\x01"), .what = "packed with lzip; unpack it with lzip -d"},
    {SIGNATURE("7z\xbc\xaf\x27\x1c"), .what = "a 7-Zip archive; unpack it with 7z x"},
    {SIGNATURE("Rar!\x1a\x07"), .what = "a RAR archive; unpack it with unrar x"},
    {SIGNATURE("SQLite format 3\0"), .what = "an SQLite database; export the table as CSV"},
    {SIGNATURE("\x80\x02"), .what = "a Python " NEVER_READ},
    {SIGNATURE("\x80\x03"), .what = "a Python " NEVER_READ},
    {SIGNATURE("\x80\x04"), .what = "a Python " NEVER_READ},
    {SIGNATURE("\x80\x05"), .what = "a Python " NEVER_READ},
    {SIGNATURE("version https://git-lfs"),
     .what = "only a Git LFS pointer; fetch the data with git lfs pull"},
    {SIGNATURE("<!DOCTYPE"), .what = "a web page, perhaps from a failed download; fetch the raw file"},
};

static const ForeignFormat by_member[] = {
    {"workbook.xml", .what = "an Excel workbook", .is_convertible = true},
    {"content.xml", .what = "an OpenDocument workbook; save the sheet as CSV"},
    {"data.pkl", .what = "a PyTorch " NEVER_READ},
};

// The ending is added, not replaced, since a table of the same name often lies beside a workbook.
FilePath foreign_convert_advice(const char *path) {
    if (!path)
        return path_format("save it as a plain file, and convert that with: " CONVERT " IN OUT.csv");
    Buffer word = {0};
    shell_quote(path_format("%s%s", path[0] == '-' ? "./" : "", path).text, &word);
    FilePath advice =
        path_format("convert it with: " CONVERT " %s %s.csv", buffer_text(&word), buffer_text(&word));
    buffer_free(&word);
    return advice;
}

static Status refuse(const char *path, const ForeignFormat *format, Error *error) {
    return format->is_convertible
               ? FAIL(error, "this is %s; %s", format->what, foreign_convert_advice(path).text)
               : FAIL(error, "this is %s", format->what);
}

Status foreign_refuse(Reader file, const char *path, Error *error) {
    enum { TAR_SIGNATURE_AT = 257 };
    for (int i = 0; i < COUNT_OF(by_start); i++)
        if (has_bytes(file, 0, by_start[i].bytes, by_start[i].size))
            return refuse(path, &by_start[i], error);
    if (has_bytes(file, TAR_SIGNATURE_AT, SIGNATURE("ustar\0")) ||
        has_bytes(file, TAR_SIGNATURE_AT, SIGNATURE("ustar  \0")))
        return FAIL(error, "this is a tar archive; unpack it with tar -xf, and name the data file");
    return STATUS_OK;
}

Status foreign_refuse_member(const char *path, const char *member, Error *error) {
    for (int i = 0; i < COUNT_OF(by_member); i++)
        if (strcmp(path_file_name(member), by_member[i].bytes) == 0)
            return refuse(path, &by_member[i], error);
    return STATUS_OK;
}
