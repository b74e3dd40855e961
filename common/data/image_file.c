#include "common/data/image_file.h"

#include "common/data/source.h"

static Status read_open_file(Source *source, const char *name, ImageSize size, ImageSink sink, Error *error) {
    int array = source->is_table ? -1 : text_find(source->names, name);
    ArrayShape shape = {0};
    if (array >= 0)
        TRY(source_measure(source, array, &shape, error));
    if (!image_size_equal(shape.image, size))
        return BAD_INPUT(error, IMAGES_CHANGED);
    return source->format->read_images(source, array, sink, error);
}

Status image_file_read(ImageFile file, ImageSize size, ImageSink sink, Error *error) {
    Source source;
    Status status = source_open(file.path, (TableOptions){0}, &source, error);
    if (status == STATUS_OK) {
        status = read_open_file(&source, file.array, size, sink, error);
        if (status != STATUS_OK)
            error_add_context(error, "%s", file.path);
    }
    source_close(&source);
    return status;
}
