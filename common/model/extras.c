#include "common/model/extras.h"

#include "common/base/macros.h"

#include <string.h>

enum { MOST_ARRAYS = 8, VECTOR = 0 };

typedef struct {
    const char *name;
    double **values;
    int rows, columns; // VECTOR in place of rows, for a tensor of one dimension
} NamedArray;

// Arrays that are all there, or all missing.
typedef struct {
    NamedArray arrays[MOST_ARRAYS + 1];
} Part;

static Part intervals_part(const Schema *schema, Intervals *intervals) {
    int targets = schema->target_names.count;
    return (Part){{{"intervals.levels", &intervals->levels, VECTOR, intervals->level_count},
                   {"intervals.factors", &intervals->factors, targets, intervals->level_count},
                   {"intervals.rows", &intervals->rows, VECTOR, targets},
                   {"intervals.least", &intervals->least, VECTOR, targets},
                   {"intervals.spread_floor", &intervals->spread_floor, VECTOR, targets},
                   {"intervals.spread_power", &intervals->spread_power, VECTOR, targets},
                   {"intervals.value_floor", &intervals->value_floor, VECTOR, targets},
                   {"intervals.value_power", &intervals->value_power, VECTOR, targets}}};
}

static Part domain_part(const Schema *schema, Domain *domain) {
    int inputs = schema->input_names.count;
    return (Part){{{"domain.least", &domain->least, VECTOR, inputs},
                   {"domain.most", &domain->most, VECTOR, inputs},
                   {"domain.low", &domain->low, VECTOR, inputs},
                   {"domain.high", &domain->high, VECTOR, inputs},
                   {"domain.takes_gaps", &domain->takes_gaps, VECTOR, inputs}}};
}

static Part cloud_part(Cloud *cloud) {
    int columns = cloud->column_count;
    return (Part){{{"cloud.columns", &cloud->columns, VECTOR, columns},
                   {"cloud.mean", &cloud->mean, VECTOR, columns},
                   {"cloud.whitening", &cloud->whitening, columns, columns},
                   {"cloud.centres", &cloud->centres, cloud->centre_count, columns},
                   {"cloud.radius", &cloud->radius, VECTOR, 1}}};
}

static Part importance_part(const Schema *schema, double **importance) {
    return (Part){{{"importance", importance, VECTOR, schema->input_names.count}}};
}

static size_t count_values(const NamedArray *array) {
    return (size_t)MAX(array->rows, 1) * array->columns;
}

static Status start_part(Part part, Arena *arena, Error *error) {
    for (const NamedArray *array = part.arrays; array->name; array++) {
        if (!(*array->values = ARENA_NEW(arena, double, count_values(array))))
            return NO_MEMORY(error);
    }
    return STATUS_OK;
}

Status intervals_start(const Schema *schema, Arena *arena, Intervals *intervals, Error *error) {
    return start_part(intervals_part(schema, intervals), arena, error);
}

Status domain_start(const Schema *schema, Arena *arena, Domain *domain, Error *error) {
    return start_part(domain_part(schema, domain), arena, error);
}

Status cloud_start(Arena *arena, Cloud *cloud, Error *error) {
    return start_part(cloud_part(cloud), arena, error);
}

static void write_part(Part part, FileBuilder *builder) {
    for (const NamedArray *array = part.arrays; array->name; array++) {
        size_t rows = (size_t)array->rows, columns = (size_t)array->columns;
        StoredTensor vector = {array->name, TENSOR_F64, 1, {columns}, *array->values};
        StoredTensor matrix = {array->name, TENSOR_F64, 2, {rows, columns}, *array->values};
        if (*array->values)
            builder_add_tensor(builder, rows == VECTOR ? vector : matrix);
    }
}

void extras_write(const Extras *extras, const Schema *schema, FileBuilder *builder) {
    Extras copy = *extras;
    write_part(intervals_part(schema, &copy.intervals), builder);
    write_part(domain_part(schema, &copy.domain), builder);
    write_part(cloud_part(&copy.domain.cloud), builder);
    write_part(importance_part(schema, &copy.importance), builder);
}

static Status read_part(const TensorFile *file, Part part, Arena *arena, Error *error) {
    if (!tensor_find(file, part.arrays[0].name))
        return STATUS_OK;
    for (const NamedArray *array = part.arrays; array->name; array++) {
        const StoredTensor *tensor = tensor_find(file, array->name);
        size_t count = count_values(array);
        if (!tensor || tensor->type != TENSOR_F64 || count == 0 || tensor_item_count(tensor) != count)
            return BAD_INPUT(error, "its tensor %s is missing, or does not fit its columns", array->name);
        if (!(*array->values = ARENA_NEW(arena, double, count)))
            return NO_MEMORY(error);
        memcpy(*array->values, tensor->data, sizeof(double) * count);
    }
    return STATUS_OK;
}

static int first_dimension(const TensorFile *file, const char *name) {
    const size_t beyond_any = 1 << 20;
    const StoredTensor *tensor = tensor_find(file, name);
    return tensor && tensor->rank > 0 ? (int)MIN(tensor->shape[0], beyond_any) : 0;
}

Status extras_read(const TensorFile *file, const Schema *schema, Arena *arena, Extras *extras, Error *error) {
    *extras = (Extras){.intervals.level_count = first_dimension(file, "intervals.levels")};
    Cloud *cloud = &extras->domain.cloud;
    cloud->column_count = first_dimension(file, "cloud.columns");
    cloud->centre_count = first_dimension(file, "cloud.centres");
    TRY(read_part(file, intervals_part(schema, &extras->intervals), arena, error));
    TRY(read_part(file, domain_part(schema, &extras->domain), arena, error));
    TRY(read_part(file, cloud_part(cloud), arena, error));
    for (int i = 0; i < cloud->column_count; i++)
        if (!(cloud->columns[i] >= 0 && cloud->columns[i] < schema->input_names.count))
            return BAD_INPUT(error, "its tensor cloud.columns names an input that it does not have");
    return read_part(file, importance_part(schema, &extras->importance), arena, error);
}
