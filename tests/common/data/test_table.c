// Tables as people save them, and the choice of their columns. Each case is a text and what loading gives:
// the names and values in one line, or a part of the error.
#include "common/base/macros.h"
#include "common/data/dataset.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define WORDS(...) ((TextList){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define CLEAN "a,b>y: 1.5 -2 3 4 0.25 6"
#define CLEAN_UNNAMED "0,1>2: 1.5 -2 3 4 0.25 6"

static void print_dataset(const Dataset *dataset, Buffer *outcome) {
    const Schema *schema = &dataset->schema;
    const Samples *samples = &dataset->samples;
    for (int i = 0; i < samples->input_count; i++)
        buffer_print(outcome, "%s%s", i ? "," : "", schema->input_names.items[i]);
    for (int i = 0; i < samples->target_count; i++)
        buffer_print(outcome, "%s%s", i ? "," : ">", schema->target_names.items[i]);
    buffer_print(outcome, ":");
    const float *input = samples->inputs[SPLIT_TRAIN], *target = samples->targets[SPLIT_TRAIN];
    for (int row = 0; row < samples->rows[SPLIT_TRAIN]; row++)
        for (int i = 0; i < samples->input_count + samples->target_count; i++)
            buffer_print(outcome, " %g", i < samples->input_count ? *input++ : *target++);
    if (*dataset->left_out)
        buffer_print(outcome, " [%s]", dataset->left_out);
}

// The last column is the target unless the spec says otherwise.
static void check_bytes(Reader bytes, DatasetSpec spec, bool loads, const char *expected) {
    static const char *const last_column[] = {"-1"};
    spec.targets = spec.targets.count ? spec.targets : (TextList){last_column, 1};
    spec.path = "t.csv";
    spec.bytes = &bytes;
    spec.train_rows = spec.shuffle_seed = NOT_GIVEN;
    for (DatasetKey key = 0; key < DATASET_KEY_COUNT; key++)
        spec.where[key] = "path";
    spec.where[DATASET_INPUTS] = "inputs";
    spec.where[DATASET_TARGETS] = "targets";
    Arena arena = {0};
    Dataset dataset;
    Error error = {""};
    Buffer outcome = {0};
    if (dataset_load(&spec, &arena, &dataset, &error) == STATUS_OK)
        print_dataset(&dataset, &outcome);
    if (loads ? strcmp(buffer_text(&outcome), expected) != 0 : outcome.size || !strstr(error.text, expected))
        fail_msg("%.200s\ngave: %s%s\nnot: %s", bytes.bytes, buffer_text(&outcome), error.text, expected);
    buffer_free(&outcome);
    arena_free(&arena);
}

static void check(const char *text, DatasetSpec spec, bool loads, const char *expected) {
    check_bytes((Reader){text, strlen(text), false}, spec, loads, expected);
}

static void gives(const char *text, const char *expected) {
    check(text, (DatasetSpec){0}, true, expected);
}

static void refuses(const char *text, const char *expected) {
    check(text, (DatasetSpec){0}, false, expected);
}

static void separators_and_quotes(void **state) {
    (void)state;
    gives("a,b,y\n1.5,-2,3\n4,0.25,6\n", CLEAN);
    gives("a\tb\ty\r\n1.5\t-2\t3\r\n4\t0.25\t6", CLEAN);
    gives("a|b|y\r1.5|-2|3\r4|0.25|6\r", CLEAN);
    gives("a;b;y\n1,5;-2;3\n4;0,25;6\n", CLEAN);
    gives("a\tb\ty\n1,5\t-2\t3\n4\t0,25\t6\n", CLEAN);
    gives("  a   b  y \n 1.5\t-2  3\n 4 0.25 6 \n", CLEAN);
    gives("a b y\n1,5 -2 3\n4 0,25 6\n", CLEAN);
    gives("a , b , y\n1.5, -2, 3\u00a0\n4, 0.25, 6\n", CLEAN);
    gives("\"a\",'b', \"y\"\n\"1,5\",\"-2\",3\n4,\"0,25\",6\n", CLEAN);
    gives("a,b,y,\n1.5,-2,3,\n4,0.25,6,\n", CLEAN);
    gives("a,b,y\n1.5,-2,3,\n4,0.25,6,\n", CLEAN);
    gives("a y\n6569,5 320\n4924,25 331\n", "a>y: 6569.5 320 4924.25 331");
    gives("a;y\n1,5;2,5\n3,5;4,5\n", "a>y: 1.5 2.5 3.5 4.5");
    gives("\"say \"\"a\"\", b\",\"two\r\nlines\"\n1,2\n", "say \"a\", b>two lines: 1 2");
}

static void text_columns_may_hold_anything(void **state) {
    (void)state;
    DatasetSpec spec = {.inputs = WORDS("a")};
    check("note,a,y\n\"one, two\nthree\",1,2\n\"open,3,4\nx,5,6\n\"shut\",7,8\n", spec, true,
          "a>y: 1 2 3 4 5 6 7 8");
    check("a;note;y\n0,5;x;7,5\n1,5;z;3,5\n", spec, true, "a>y: 0.5 7.5 1.5 3.5");
    check("note,a,y\nroom 1 2 3 4 b,1,2\nroom 5 6 7 8 c,3,4\n", spec, true, "a>y: 1 2 3 4");
    gives("note,a,y\nx,1,2\nz,3,4\n", "a>y: 1 2 3 4");
    refuses("a,note\n1,x\n3,z\n", "column 'note': 'x' is not a number; no row has a plain number there");
}

static void what_surrounds_the_data(void **state) {
    (void)state;
    gives("Results, 2024\n\na,b,y\n1.5,-2,3\n\n,,\n4,0.25,6\n\n", CLEAN);
    gives("My title,,\nVersion,,\n,,\na,b,y\n1.5,-2,3\n4,0.25,6\n", CLEAN);
    gives("sep=;\na;b;y\n1,5;-2;3\n4;0,25;6\n", CLEAN);
    gives("Run 3.5 of the test, again\na b y\n1.5 -2 3\n4 0.25 6\n", CLEAN);
    gives("# made by hand\na,b,y\n1.5,-2,3\n# later\n4,0.25,6\n\x1a", CLEAN);
    gives("# a b y\n1.5 -2 3\n4 0.25 6\n", CLEAN);
    gives("```csv\na,b,y\n1.5,-2,3\n4,0.25,6\n```\n", CLEAN);
    gives(",,a,,b,y\n,,1.5,,-2,3\n,,4,,0.25,6\n", CLEAN);
    gives("1.5,-2,3\n4,0.25,6\n", CLEAN_UNNAMED);
    gives("Source,lab\n\na,y\n1,2\n", "a>y: 1 2");
    gives("My data\na y\n0,524 24,5\n-0,671 127,25\n", "a>y: 0.524 24.5 -0.671 127.25");
    gives("Source,lab\n\"1.5\",\"-2\",\"3\"\n\"4\",\"0.25\",\"6\"\n", CLEAN_UNNAMED);
    gives("A title\n1.5,-2,3\n4,0.25,6\n", CLEAN_UNNAMED);
    gives("0,1,2\n3,4,5\n", "0,1>2: 0 1 2 3 4 5");
    gives("0,1,2\n0.5,1.5,2.5\n", "0,1>2: 0.5 1.5 2.5");
    gives("400,402.5,405,410,420,fat\n6,5,4,3,2,1\n", "400,402.5,405,410,420>fat: 6 5 4 3 2 1");
    gives("0,1,y\n1.5,-2,3\n4,0.25,6\n", "0,1>y: 1.5 -2 3 4 0.25 6");
}

static void an_index_is_no_column(void **state) {
    (void)state;
    gives(",a,b,y\n0,1.5,-2,3\n1,4,0.25,6\n", CLEAN);
    gives(",Unnamed: 0,a,b,y\n0,7,1.5,-2,3\n1,9,4,0.25,6\n", CLEAN);
    gives(",0,1,2\n0,1.5,-2,3\n1,4,0.25,6\n", CLEAN_UNNAMED);
    gives("\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 3\n\"2\" 4 0.25 6\n", CLEAN);
    check(",a,b,y\n0,1.5,-2,3\n1,4,0.25,6\n", (DatasetSpec){.targets = WORDS("2")}, true, CLEAN);
}

static void unquoted_row_names_keep_their_number(void **state) {
    (void)state;
    const char *text = "a\tb\ty\n1\t1.5\t-2\t3\n2\t4\t0.25\t6\n";
    check(text, (DatasetSpec){.targets = WORDS("y")}, true, CLEAN);
    check(text, (DatasetSpec){.inputs = WORDS("1:3"), .targets = WORDS("3")}, true, CLEAN);
    check("a b y\nfirst 1.5 -2 3\nlast 4 0.25 6\n", (DatasetSpec){.targets = WORDS("y")}, true, CLEAN);
    check("a,y\n7,1,2\n9,3,4\n", (DatasetSpec){.targets = WORDS("y")}, false, "cannot be the header");
}

static void a_comment_mark_is_no_part_of_a_name(void **state) {
    (void)state;
    gives("#a,b,y\n1.5,-2,3\n4,0.25,6\n", CLEAN);
    check("#a,y\n1,2\n", (DatasetSpec){.targets = WORDS("#a")}, true, "y>a: 2 1");
    gives("#rooms,#baths\n1,2\n", "#rooms>#baths: 1 2");
    gives("#\"a\",\"b\",\"y\"\n1.5,-2,3\n4,0.25,6\n", CLEAN);
    gives("#\"a,1\",\"y\"\n1,2\n", "a,1>y: 1 2");
    gives("#,y\n1,2\n", "#>y: 1 2");
}

static void encodings(void **state) {
    (void)state;
    gives("\ufeffa,b,y\n1.5,-2,3\n4,0.25,6\n", CLEAN);
    gives("\x80,caf\xe9\n1,2\n", "€>café: 1 2");
    gives("€,caf\xe9\n1,2\n", "€>café: 1 2");
    check("\xe2\xe5\xf1,y\n1,2\n", (DatasetSpec){.targets = WORDS("вес")}, false, "or give `encoding`");
    static const uint16_t little[] = u"\ufeff€\t\U0001f600\r\n1\t2\r\n";
    char big[sizeof little];
    for (size_t i = 0; i < sizeof little; i++)
        big[i] = ((const char *)little)[i ^ 1];
    const char *expected = "€>\U0001f600: 1 2";
    check_bytes((Reader){(const char *)little, sizeof little - 2, false}, (DatasetSpec){0}, true, expected);
    check_bytes((Reader){big, sizeof big - 2, false}, (DatasetSpec){0}, true, expected);
    check_bytes((Reader){(const char *)u"a,y\n1,2", 14, false}, (DatasetSpec){0}, true, "a>y: 1 2");
}

static void doubtful_marks(void **state) {
    (void)state;
    gives("a,y\n1.234,5\n2,6\n", "a>y: 1.234 5 2 6");
    gives("a;y\n1,234;5\n", "a>y: 1.234 5");
    gives("a;y\n1.234;0.5\n2;6\n", "a>y: 1.234 0.5 2 6");
    gives("a,y\n\"1,234\",0.5\n", "a>y: 1234 0.5");
    gives("a;y\n1.234;0,5\n987;2\n", "a>y: 1234 0.5 987 2");
    refuses("a,y\n\"1,234\",5\n", "line 2, column 'a': '1,234' is ambiguous");
    refuses("a;y\n1.234;0,5\n", "'1.234' is ambiguous");
    check("a;y\n987;2\n1.234;5\n", (DatasetSpec){.drop_bad_rows = true}, false,
          "line 3, column 'a': '1.234' is ambiguous");
}

static void unchosen_columns_do_not_overrule_marks(void **state) {
    (void)state;
    const char *prices = "pos;a;y\n1.1;2,5;850\n1.2;3,5;1.200\n";
    check(prices, (DatasetSpec){.inputs = WORDS("a")}, true, "a>y: 2.5 850 3.5 1200");
    check(prices, (DatasetSpec){.targets_only = true}, false, "'1.200' is ambiguous");
    refuses(prices, "give `decimal`");
    check("codes;a;y\n1,2;3;1.250\n4;5;2\n", (DatasetSpec){.inputs = WORDS("a")}, false,
          "'1.250' is ambiguous");
    check("codes;a;y\n1,2;0.5;1.250\n4;5;2\n", (DatasetSpec){.inputs = WORDS("a")}, true,
          "a>y: 0.5 1.25 5 2");
    gives("a;y\n0.5;1.200\n2;7,5\n", "a>y: 0.5 1200 2 7.5");
    gives("x;prix\n2,5;850\n3,5;1\xa0"
          "200\n",
          "x>prix: 2.5 850 3.5 1200");
}

static void check_given(const char *text, TableOptions options, bool loads, const char *expected) {
    check(text, (DatasetSpec){.table = options}, loads, expected);
}

static void what_is_given_replaces_the_guess(void **state) {
    (void)state;
    check_given("my,own,title\na,b,y\n1.5,-2,3\n4,0.25,6\n", (TableOptions){.header = 2}, true, CLEAN);
    check_given("# notes\n# a b y\n1.5 -2 3\n4 0.25 6\n", (TableOptions){.header = 2}, true, CLEAN);
    check_given("\n7,8\n1,2\n", (TableOptions){.header = HEADER_FIRST_ROW}, true, "7>8: 1 2");
    check_given("0,1,2\n0.5,1.5,2.5\n", (TableOptions){.header = HEADER_NONE}, true,
                "0,1>2: 0 1 2 0.5 1.5 2.5");
    check_given("a,y\n1,2\n", (TableOptions){.header = 9}, false,
                "`header` is 9, but that line is past the end");
    check_given("\na,y\n1,2\n", (TableOptions){.header = 1}, false, "that line is empty");
    check_given("a,y\n1,2\n", (TableOptions){.header = 2}, false, "no rows below its header");
    check_given("a:b:y\n1.5:-2:3\n4:0.25:6\n", (TableOptions){.separator = ':'}, true, CLEAN);
    check_given("a,y\n1,2\n", (TableOptions){.separator = '|', .decimal = '.'}, false, "none as an input");
    check_given("a;y\n1.200;1,200\n", (TableOptions){.decimal = ','}, true, "a>y: 1200 1.2");
    check_given("a;y\n1.200;1,200\n", (TableOptions){.decimal = '.'}, true, "a>y: 1.2 1200");
    check_given("a;y\n1;2\n3;0.5\n", (TableOptions){.decimal = ','}, false, "'0.5' has another decimal mark");
    check_given("\xe2\xe5\xf1,y\n1,2\n", (TableOptions){.encoding = "windows-1251"}, true, "вес>y: 1 2");
    check_given("a,\xe9\n1,2\n", (TableOptions){.encoding = "UTF-8"}, false, "byte 3 is not valid UTF-8");
}

static void bad_rows(void **state) {
    (void)state;
    refuses("a,y\r\n1,2\r\n\r\n3,1.2 kg\r\n",
            "path: t.csv: line 4, column 'y': '1.2 kg' is not a number; mend it, or set drop_bad_rows");
    refuses("a,y\n1,inf\n3,4\n", "line 2, column 'y': 'inf' is not a number");
    refuses("a,y\n1,2\n#DIV/0!,4\n", "line 3, column 'a': '#DIV/0!' is not a number");
    refuses("a,y\n1,2\n3,3.5e38\n", "'3.5e38' is too large for float32");
    refuses("a,y\nm,kg\n1,2\n3,4\n", "line 2, column 'a': 'm' is not a number");
    refuses("a,b,y\n1,2,3\n4,5,6\n7,8", "line 4 has 2 cells where the table has 3");
    refuses("a,y\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells where the table has 2");
    refuses("1.5,oops,3\n4,5,6\n7,8,9\n", "line 1, column '1': 'oops'");
    gives("1,,3\n4,5,6\n", "0,1>2: 1 nan 3 4 5 6");
    check("id,a,y\nx,1,2\nz,3,4\nTotal,4,6\n", (DatasetSpec){.inputs = WORDS("a")}, false,
          "line 4 holds totals");
    check("a,y\n1,2\n3,NA\n5\n-0,1e-60\n", (DatasetSpec){.drop_bad_rows = true}, true,
          "a>y: 1 2 0 0 [dropped 2 bad rows of t.csv (first: line 3, column 'y': 'NA' is not a number)]");
}

static void choosing_columns(void **state) {
    (void)state;
    const char *text = "x_0,x_1,Heat Load,3,f [N]\n10,11,12,13,14\n";
    check(text, (DatasetSpec){.targets = WORDS("x_*")}, true, "Heat Load,3,f [N]>x_0,x_1: 12 13 14 10 11");
    check(text, (DatasetSpec){.inputs = WORDS("1", "0"), .targets = WORDS("f [N]", "heat_load")}, true,
          "x_1,x_0>f [N],Heat Load: 11 10 14 12");
    check(text, (DatasetSpec){.inputs = WORDS(":2"), .targets = WORDS("*_LOAD")}, true,
          "x_0,x_1>Heat Load: 10 11 12");
    check("3,a,b,c\n1,2,3,4\n", (DatasetSpec){.targets = WORDS("3")}, true, "a,b,c>3: 2 3 4 1");
    check("a,A\n1,2\n", (DatasetSpec){.targets = WORDS("a")}, true, "A>a: 2 1");
    check(text, (DatasetSpec){.targets = WORDS("Heat Lod")}, false,
          "targets: t.csv: no column is named 'Heat Lod'; did you mean 'Heat Load'?");
    check(text, (DatasetSpec){.inputs = WORDS("z*")}, false, "inputs: t.csv: no column matches 'z*'");
    check(text, (DatasetSpec){.targets = WORDS("5")}, false,
          "no column 5; the columns are numbered from 0 to 4");
    check(text, (DatasetSpec){.targets = WORDS("1-2")}, false, "not a list of column numbers");
    check(text, (DatasetSpec){.targets = WORDS("x_0", "0")}, false, "'x_0' is chosen twice");
    check(text, (DatasetSpec){.inputs = WORDS("*")}, false, "'f [N]' is both an input and a target");
    check(text, (DatasetSpec){.targets = WORDS("*")}, false, "leaves none as an input");
    check("a,b,a\n1,2,3\n", (DatasetSpec){.targets = WORDS("a")}, false,
          "columns 0 and 2 are both named 'a'");
    check("1,2\n3,4\n", (DatasetSpec){.targets = WORDS("y")}, false, "the table has no header");
    check("a,y\n1,2,3,4\n", (DatasetSpec){.targets = WORDS("y")}, false,
          "line 1, with 2 cells, cannot be the header");
}

static void other_files_get_advice(void **state) {
    (void)state;
    refuses("", "the file is empty");
    refuses("a,b\n", "no rows of numbers");
    refuses("CDF\x01", "a classic netCDF file; convert it to netCDF-4 with nccopy");
    const char *arff = "% notes\n@RELATION r\n@attribute a real\n@attribute y {2,4}\n@data\n1,2\n3,4\n";
    check(arff, (DatasetSpec){.targets = WORDS("y")}, false, "python -m ufmsweep convert t.csv t.csv.csv");
    gives(arff, "0>1: 1 2 3 4");
    refuses("PAR1\x15\x04", "Parquet");
    refuses("\x1f\x8b\x08", "cut short");
    refuses("\xd0\xcf\x11\xe0", "an Excel workbook; convert it with");
    refuses("\x80\x04\x95", "pickle");
    refuses("version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull");
}

static void limits(void **state) {
    (void)state;
    Buffer text = {0};
    for (int i = 0; i < 65538; i++)
        buffer_print(&text, "1,");
    refuses(buffer_text(&text), "limit of 65,536 inputs");
    check(buffer_text(&text), (DatasetSpec){.targets = WORDS(":1025")}, false, "limit of 1,024 targets");
    for (int i = 0; i < 1000; i++)
        buffer_print(&text, "\n1");
    refuses(buffer_text(&text), "only 1 of its 1,001 rows");
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_and_quotes),
        cmocka_unit_test(text_columns_may_hold_anything),
        cmocka_unit_test(what_surrounds_the_data),
        cmocka_unit_test(an_index_is_no_column),
        cmocka_unit_test(unquoted_row_names_keep_their_number),
        cmocka_unit_test(a_comment_mark_is_no_part_of_a_name),
        cmocka_unit_test(encodings),
        cmocka_unit_test(doubtful_marks),
        cmocka_unit_test(unchosen_columns_do_not_overrule_marks),
        cmocka_unit_test(what_is_given_replaces_the_guess),
        cmocka_unit_test(bad_rows),
        cmocka_unit_test(choosing_columns),
        cmocka_unit_test(other_files_get_advice),
        cmocka_unit_test(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
