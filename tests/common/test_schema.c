// A schema comes from model files, so whatever its JSON says must be checked.
#include "common/base/macros.h"
#include "common/data/schema_json.h"
#include "tests/unit.h"

#define INPUTS                                                                                               \
    "\"inputs\":[{\"name\":\"x\",\"offset\":0.5,\"has_gaps\":true,\"missing\":[-999.0],\"array_width\":3},"  \
    "{\"name\":\"c\",\"kind\":\"category\",\"levels\":[\"é\",\"1\"]},"                                      \
    "{\"name\":\"d\",\"kind\":\"date\",\"date_order\":\"mdy\"}]"
#define TARGETS "\"targets\":[{\"name\":\"y\",\"is_logarithmic\":true}]"
#define FEATURE(kind, column, parameter)                                                                     \
    "{\"kind\":\"" kind "\",\"column\":" #column ",\"parameter\":" #parameter "}"
#define WITH_FEATURES(list)                                                                                  \
    "{" INPUTS "," TARGETS ",\"features\":[" list "],\"missing_words\":[\"ND\"],\"samples_in_columns\":"     \
    "true}"

// Whether the text is a sound schema, which must then be written as the same text.
static bool is_read(const char *text) {
    Arena arena = {0};
    Buffer stored = {0}, again = {0};
    buffer_put_text(&stored, text);
    Reader in = buffer_reader(&stored);
    Schema schema;
    schema_decode(&in, &arena, &schema);
    if (!in.failed) {
        schema_encode(&schema, &again);
        Reader written = buffer_reader(&again);
        assert_string_equal(read_text(&written), text);
    }
    buffer_free(&stored);
    buffer_free(&again);
    arena_free(&arena);
    return !in.failed;
}

TEST(every_field_comes_back) {
    assert_true(is_read(WITH_FEATURES(
        FEATURE("value", 0, 0.0) "," FEATURE("level", 1, 1.0) "," FEATURE("sine", 2, 86400.0))));
}

TEST(what_does_not_fit_is_refused) {
    static const char *const texts[] = {
        "[]",
        "{\"inputs\":[{}],\"targets\":[],\"features\":[]}",
        "{\"inputs\":7,\"targets\":[],\"features\":[]}",
        WITH_FEATURES(""),
        WITH_FEATURES(FEATURE("value", 3, 0.0)),
        WITH_FEATURES(FEATURE("value", 1, 0.0)),
        WITH_FEATURES(FEATURE("level", 1, 2.0)),
        WITH_FEATURES(FEATURE("sine", 2, 0.0)),
        WITH_FEATURES(FEATURE("square", 0, 0.0)),
        WITH_FEATURES(FEATURE("gap", 0, 0.0) "," FEATURE("value", 0, 0.0)),
    };
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_false(is_read(texts[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
