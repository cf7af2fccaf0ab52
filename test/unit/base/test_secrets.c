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
        {"mysql -uroot -pa1 -P3306 db", "mysql -uroot -p*** -P3306 db"},
        {"[/bin/sshpass,-p,a1,ssh,-p,22]", "[/bin/sshpass,-p,***,ssh,-p,22]"},
        {"curl -u me:a1 --user=me:a1 host", "curl -u *** --user=*** host"},
        {"Authorization: token a1, Bearer a1 next", "Authorization: ***, Bearer *** next"},
        {"api_key=word --pass word key=QmFzZQ", "api_key=*** --pass *** key=***"},
        {"--key hunter auth=swordfish key=123456", "--key *** auth=*** key=***"},
        {"API_KEY_PROD=9f8a7c21 --jwt=a1 --creds=me:a1", "API_KEY_PROD=*** --jwt=*** --creds=***"},
        {"--token-value=QxTrbWnpLs --key-type=uint64_t", "--token-value=*** --key-type=uint64_t"},
        {"--auth-user=me:a1", "--auth-user=***"},
        {"x?sv=2&sig=a%2B1&n=4", "x?sv=2&sig=***&n=4"},
        {"a -----BEGIN KEY-----\nQm\n-----END KEY----- b", "a *** b"},
        {"AIza0000000000-000000000 npm_A000000000000000", "*** ***"},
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
        "-p 4 -pc_type lu -u 1:10 mysql -p db",
        "--keys 1000 --key ./id_rsa",
        "--low-pass=0.25 secretion_rate=2.5e-3 sig=3.405 --eos-token 50256",
        "--password-file /a/b --no-password in.dat PWD=/home/me --user 1000:1000",
        "hf_benzenedimerstacked.inp",
        "--password --verbose",
        "the secret of speed",
        "key="};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked(cases[i], cases[i]);
}

static void arguments_are_masked_whole(void **state) {
    static const struct {
        const char *arguments[7], *expected;
    } cases[] = {
        {{"app", "--password", "two words", "-p", "4"}, "app --password *** -p 4 "},
        {{"app", "--token=two words", "-p", "jacobi"}, "app --token=*** -p jacobi "},
        {{"lmp", "-var", "password", "a1", "key", "a1"}, "lmp -var password *** key a1 "},
        {{"app", "-p", "hunter2", "-p", "16x16x16"}, "app -p *** -p 16x16x16 "},
        {{"app", "-p", "Tr0ub4dor&3", "-p", "water2.top"}, "app -p *** -p water2.top "},
        {{"sh", "-c", "app -p hunter2 -p sedov_3d"}, "sh -c app -p *** -p sedov_3d "},
        {{"mysql", "-pa1", "-p", "db"}, "mysql -p*** -p db "},
        {{"sshpass", "-p", "two words", "ssh"}, "sshpass -p *** ssh "},
        {{"app", "-H", "Authorization: Bearer a1", "Bearer", "a1"},
         "app -H Authorization: *** Bearer *** "},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text command = {0};
        const char *before = "";
        for (const char *const *argument = cases[i].arguments; *argument; before = *argument++) {
            secrets_add_argument(&command, *argument, before);
            text_add_char(&command, ' ');
        }

        assert_string_equal(text_string(&command), cases[i].expected);
        assert_masked(cases[i].expected, cases[i].expected);
        text_free(&command);
    }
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
        cmocka_unit_test(arguments_are_masked_whole),
        cmocka_unit_test(masking_twice_changes_nothing_and_no_secret_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
