#include "unit.h"

#include "base/secrets.h"

#include <stdlib.h>
#include <string.h>

static void assert_masked(const char *text, const char *expected) {
    struct text masked = {0};
    secrets_add_masked(&masked, text);
    assert_string_equal(text_string(&masked), expected);
    text_free(&masked);
}

static void secrets_are_masked(void **state) {
    static const char *const cases[][2] = {
        {"--password=a1 -n 4", "--password=*** -n 4"},
        {"--api-key a1 --steps 9", "--api-key *** --steps 9"},
        {"[app,--token,a1,in.dat]", "[app,--token,***,in.dat]"},
        {"AWS_SECRET_ACCESS_KEY=a/1+ dbPassword='a 1'", "AWS_SECRET_ACCESS_KEY=*** dbPassword=***"},
        {"{\"authToken\": \"a1\", \"n\": 4}", "{\"authToken\": ***, \"n\": 4}"},
        {"Authorization: Bearer a1", "Authorization: ***"},
        {"pg://me:a@1@db/x?key=a1&n=4", "pg://***@db/x?key=***&n=4"},
        {"spot(metadata(secret=a1),profile.mpi)", "spot(metadata(secret=***),profile.mpi)"},
        {"metadata(token=a&1,key=a;1,pw=a\\,1,secret=a'1)",
         "metadata(token=***,key=***,pw=***,secret=***)"},
        {"https://me:a/1@host me:a1@host/db", "https://***@host ***@host/db"},
        {"--authkey=a1 --dbpass=a1", "--authkey=*** --dbpass=***"},
        {"with AKIA0000000000000000 here", "with *** here"}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked(cases[i][0], cases[i][1]);
}

static void ordinary_settings_stay(void **state) {
    static const char *const cases[] = {
        "--max-tokens=512 --pass=2 --auth=false --key-length=64000",
        "keys=a,b monkey=7b bypass=fast --token-file /a/b",
        "https://host/a@b https://host:80/a@b me@host:dir hf_water_dimer_basis.inp",
        "--password --verbose",
        "the secret of speed",
        "key="};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked(cases[i], cases[i]);
}

static void masking_twice_changes_nothing_and_no_secret_stays(void **state) {
    static const char *const pieces[] = {"a", "--n 4", "x=y", "://", "-",
                                         "(", "key",   "@",   ":",   "\xc3\xa9"};
    unsigned seed = 16;
    (void)state;

    for (int round = 0; round < 2000; round++) {
        struct text text = {0}, once = {0};
        for (int i = rand_r(&seed) % 6; i > 0; i--)
            text_add(&text, pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
        text_add(&text, " end --password=HUNTER tail");

        secrets_add_masked(&once, text_string(&text));
        assert_null(strstr(text_string(&once), "HUNTER"));
        assert_masked(text_string(&once), text_string(&once));
        text_free(&text);
        text_free(&once);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked), cmocka_unit_test(ordinary_settings_stay),
        cmocka_unit_test(masking_twice_changes_nothing_and_no_secret_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
