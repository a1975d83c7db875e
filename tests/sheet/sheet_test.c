#include "sheet/sheet.h"

#include "proto/param.h"
#include "tests/unit.h"

typedef struct {
    const char *table;
    const char *columns;
    const char *outcome; /* the value, or a part of the error */
    DecimalMark mark;
} Case;

static char *outcome_of(const char *data, size_t size, SheetRequest request) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) found = sheet_read(data, size, request, &error);
    assert_true(!found != !error);
    return error ? g_strdup(error->message) : param_value_text(json_object_get(found, "value"));
}

static void check(const Case *cases) {
    int failures = 0;
    for (const Case *c = cases; c->table; c++) {
        g_autofree char *outcome =
            outcome_of(c->table, strlen(c->table), (SheetRequest){c->columns, c->mark});
        if (*c->outcome == '[' ? !g_str_equal(outcome, c->outcome) : !strstr(outcome, c->outcome)) {
            print_error("%s\ngave %s\nand not %s\n\n", c->table, outcome, c->outcome);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

#define CASE(text, choice, ...) {.table = text, .columns = choice, .outcome = __VA_ARGS__}
#define CHECK(...) check((const Case[]){__VA_ARGS__, {}})
#define ALL nullptr

TEST(each_way_of_saving_a_column_gives_its_numbers) {
    static const char *const tables[] = {
        "paid\n1234.5\n-7\n0.25\n",
        "paid\r1234.5\r-7\r0.25",
        "\xef\xbb\xbfpaid\r\n1234.5\r\n-7\r\n0.25\r\n\r\n",
        "paid\n1234,5\n-7\n0,25\n",
        "paid\n1.234,50\n-7,00\n0,25\n",
        "paid\n1 234.5\n-7\n0.25\n",
        "# paid\n1.2345e+03\n# checked\n-7e0\n2.5E-01\n",
        "who;PAID\na;1234,5\nb;-7\nc;0,25\n",
        "sep=;\r\nwho;paid\r\na;1234,5\r\nb;-7\r\nc;,25\r\n",
        "who\t Paid \na, b\t1234.5\nb\t\u22127\nc\t25%\n",
        "who|paid\na|1'234.5\nb|7-\nc|+.25\n",
        "who   paid\n  a 1234.5\n  b     -7\n  c   0.25\n",
        "who,paid\na,\"$1,234.50\"\nb,($7.00)\nc, $0.25 \n",
        "who,paid\n\"a\nb\",\"1234,5\"\n5\" pipe,-7\n\"\"\"c\"\"\",\"0,25\"\n",
        "who;paid\na;1\u202f234,50\u00a0€\nb;-7,00 €\nc;0,25 €\n",
        "Z\xe4hler;paid\na;1\xa0\x32\x33\x34,5 \x80\nb;-7\nc;0,25\n",
        "Paid; by 2024, all lines\n\nwho,paid\n,\na,1234.5\n\nb,-7\n,\nc,0.25\n,\n",
        "paid,\nwho,paid\n,EUR\na,1234.5\nb,-7\nc,0.25\nTotal,1227.75\n\nSource: ledger,\n",
        "Year,2024,\n,,\nday,who,paid\n1.2.2024,a,1234.5\n2024-02-02,b,-7\n2/3/24,c,0.25\n",
        ",,\n,who,paid\n,a,1234.5\n,b,-7\n,c,0.25\n",
        ",paid\n0,1234.5\n1,-7.0\n2,0.25\n",
        "\"\",\"paid\"\n\"1\",1234.5\n\"2\",-7\n\"3\",0.25\n",
        "who,paid,note\n,-,-\na,1234.5\nb,-7\nc,0.25\n",
        "paid\n1234.5\n-7\n0.25\nExported by the ledger\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        CHECK(CASE(tables[i], ALL, "[1234.5, -7, 0.25]"),
              CASE(tables[i], "paid", "[1234.5, -7, 0.25]"));
    }
}

TEST(utf16_is_read) {
    size_t size = 0;
    g_autofree char *wide =
        g_convert("µ\tb\r\n1\t2,5\r\n3\t4\r\n", -1, "UTF-16", "UTF-8", nullptr, &size, nullptr);
    g_autofree char *outcome = outcome_of(wide, size, (SheetRequest){.columns = "μ"});
    assert_string_equal(outcome, "[1, 3]");
}

TEST(several_columns_make_a_matrix) {
    const char *matrix = "[[1, 0.5], [0.5, 1]]";
    CHECK(CASE("1,0.5\n0.5,1\n", ALL, matrix), CASE("1;0,5\n0,5;1\n", ALL, matrix),
          CASE("# a b\n1.0 0.5\n0.5 1.0\n", "a,b", matrix),
          CASE(",a,b\na,1,0.5\nb,0.5,1\n", ALL, matrix),
          CASE(",0,1\n0,1,0.5\n1,0.5,1\n", ALL, matrix),
          CASE("Title\nline,2020,2021\na,1,0.5\nb,0.5,1\n", ALL, matrix),
          CASE("a,1,0.5\nb,0.5,1\n", ALL, matrix),
          CASE("a,b,c\n0.5,9,1\n1,9,0.5\n", "c, 1", matrix),
          CASE("a,b\n1,5\n2,7\n", ALL, "[[1, 5], [2, 7]]"), CASE("1,2,3\n", ALL, "[1, 2, 3]"));
}

TEST(a_column_is_chosen_by_heading_or_number) {
    CHECK(CASE("2,3.5\n4,5.5\n", "2", "[3.5, 5.5]"),
          CASE("line,2020,2021\na,1,2\nb,3,4\n", "2021", "[2, 4]"),
          CASE("\"loss, net\",b\n1.5,2\n3,4\n", "Loss,  net", "[1.5, 3]"),
          CASE("t,T\n1.5,2\n3,4\n", "T", "[2, 4]"), CASE("a,b\n1.5,2\n3,4\n5,\n", "b", "[2, 4]"),
          CASE("Year,2024\nwho,paid\na,1.5\nb,2\n", "paid", "[1.5, 2]"),
          CASE("a,a\n1.5,2\n", "a", "cell B1, \"a\", repeats a heading"),
          CASE("a,b\n1.5,2\n", "c", "no column \"c\"; row 1 has \"a\", \"b\""),
          CASE("1.5,2\n", "3", "give a number from 1 to 2"));
}

TEST(what_could_be_read_in_two_ways_is_refused_until_the_mark_is_named) {
    CHECK(CASE("a;b\nx;1.234\n", ALL, "cell B2, \"1.234\", could have decimals or thousands"),
          CASE("a;b\nx;1.234\n", ALL, "[1234]", MARK_COMMA),
          CASE("a;b\nx;1.234\n", ALL, "[1.234]", MARK_POINT),
          CASE("a;b\n0,5;1.234\n", "b", "[1234]"), CASE("a,b\nx,\"1,234\"\n", ALL, "cell B2"),
          CASE("a\n1.234\n987\n", ALL, "cell A2"),
          CASE("100.021\n100.023\n", ALL, "[100.021, 100.023]"),
          CASE("1,5\n2,7\n", ALL, "cell A1, \"1,5\", could be one number or several"),
          CASE("1,5\n2,7\n", ALL, "[1.5, 2.7]", MARK_COMMA),
          CASE("1,5\n2,7\n", ALL, "[[1, 5], [2, 7]]", MARK_POINT),
          CASE("1,5\n2\n", ALL, "[1.5, 2]"), CASE("100 200\n300 400\n", ALL, "cell A1"),
          CASE("a;b\nx;1.5\ny;2,5\n", ALL, "cell B3, \"2,5\", is written for a decimal comma"),
          CASE("a\n1.5\n", ALL, "cell A2", MARK_COMMA));
}

TEST(a_bad_cell_is_named) {
    CHECK(CASE("a,b\r\n\r\n1,2.5\r\n3,\r\n5,6\r\n", "b", "cell B4 is empty"),
          CASE("a\n1\noops\n3\n", ALL, "cell A3, \"oops\", is not a number"),
          CASE("a\nN/A\n2\n", ALL, "cell A2"), CASE("a\n#DIV/0!\n2\n", "a", "cell A2"),
          CASE("a\nabout 1\n2\n", ALL, "cell A2"), CASE("a\nabout 1\n2\n", "a", "cell A2"),
          CASE("a\n１２\n2\n", ALL, "cell A2"), CASE("1O.5\n2\n", ALL, "cell A1"),
          CASE("a\n1\nNaN\n", ALL, "cell A3"), CASE("a\n1\n<0.05\n", ALL, "cell A3"),
          CASE("a\n1\n2 kg\n", ALL, "cell A3"), CASE("a\n1\n1e999\n", ALL, "cell A3"),
          CASE("a,b\nx,oops\ny,2.5\n", "b", "cell B2"),
          CASE("a,b\nx,oops\ny,2.5\n", ALL, "cell B2"), CASE("a,b\nx,\ny,2.5\n", "b", "cell B2"),
          CASE("a,b\nx,1,234.5\ny,2.5\n", "b", "cell C2, \"234.5\", lies beyond"),
          CASE("a\tb\nx\t1\t2\ny\t3\t4\n", "b", "cell C2"),
          CASE("a,b\nx,1.5\n\"y,2\nz,3\n", "b", "cell A3 opens a quote"),
          CASE("a,b\nx,1.5\nSubtotal,1.5\ny,2\n", "b", "cell B3"),
          CASE("a,b\nx,1.5\ny,2\n,3.5\n", "b", "cell B4, \"3.5\", is the sum"),
          CASE("a,b\nx,1\ny,2\nz,6\nMean,3\n", "b", "cell B5"), CASE("", ALL, "no cell"),
          CASE("a,b\n", ALL, "no cell"), CASE("PK\3\4", ALL, "save it as CSV"));
}

TEST(decimals_are_rounded_as_in_a_job) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 100000; trial++) {
        g_autofree char *text =
            g_strdup_printf("%.*f", trial % 18, exp(g_rand_double_range(random, -12, 36)));
        double number = 0;
        assert_true(numeral_read(text, MARK_POINT, &number));
        assert_near(number, g_ascii_strtod(text, nullptr), 0);
    }
}

TEST(a_million_values_are_the_limit) {
    g_autoptr(GString) table = g_string_new(nullptr);
    for (int i = 0; i < MOST_PARAM_VALUES; i++) {
        g_string_append(table, "7\n");
    }
    CHECK(CASE(table->str, ALL, "(1000000 values)"));
    g_string_append(table, "7\n");
    CHECK(CASE(table->str, ALL, "row 1000001 takes the table past the limit"));
}

TEST(any_text_gives_a_value_or_an_error) {
    static const char *const pieces[] = {"1",  "234", "0",  ",", ";",    ".",    "\n",
                                         "\n", "\r",  "\"", "a", " ",    "#",    "-",
                                         "%",  "\t",  "€",  "e", "\xff", "Total"};
    static const char *const choices[] = {ALL, "a", "1", "2,a", ",", "234"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 30000; trial++) {
        g_autoptr(GString) table = g_string_new(nullptr);
        for (int i = g_rand_int_range(random, 0, 24); i > 0; i--) {
            g_string_append(table, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        SheetRequest request = {choices[trial % G_N_ELEMENTS(choices)], trial / 7 % 3};
        g_autofree char *outcome = outcome_of(table->str, table->len, request);
        assert_true(g_utf8_validate(outcome, -1, nullptr));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_of_saving_a_column_gives_its_numbers),
        cmocka_unit_test(utf16_is_read),
        cmocka_unit_test(several_columns_make_a_matrix),
        cmocka_unit_test(a_column_is_chosen_by_heading_or_number),
        cmocka_unit_test(what_could_be_read_in_two_ways_is_refused_until_the_mark_is_named),
        cmocka_unit_test(a_bad_cell_is_named),
        cmocka_unit_test(decimals_are_rounded_as_in_a_job),
        cmocka_unit_test(a_million_values_are_the_limit),
        cmocka_unit_test(any_text_gives_a_value_or_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
