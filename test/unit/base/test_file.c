#include "unit.h"

#include "base/file.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];
static struct error error;

static int enter_folder(void **state) {
    (void)state;
    char name[] = P_tmpdir "/ranktap-test-XXXXXX";
    return !mkdtemp(name) || !realpath(name, folder) || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)status, (void)kind, (void)at;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool replace(const char *path, char *content) {
    return file_replace(path, &(struct text){.bytes = content, .length = strlen(content)}, &error);
}

static void assert_content(const char *path, const char *expected) {
    struct text content = {0};
    glob_t temporaries;
    assert_true(file_read(path, 100, &content, &error));
    assert_string_equal(text_string(&content), expected);
    assert_int_equal(glob(".ranktap*", 0, NULL, &temporaries), GLOB_NOMATCH);
    text_free(&content);
}

TEST(replacing_makes_folders_and_keeps_links) {
    struct stat status;
    assert_true(replace("a/b/real", "old"));
    assert_int_equal(symlink("a/b/real", "link"), 0);
    assert_true(replace("link", "new"));
    assert_content("a/b/real", "new");
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
}

TEST(a_failed_write_leaves_the_old_file) {
    struct rlimit old;
    assert_true(replace("kept", "old"));
    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, old.rlim_max});
    bool replaced = replace("kept", "too long");
    setrlimit(RLIMIT_FSIZE, &old);
    assert_false(replaced);
    assert_holds(error.text, "too large");
    assert_false(file_replace("kept", &(struct text){.failed = true}, &error));
    assert_content("kept", "old");
}

TEST(checking_writes_nothing) {
    assert_true(file_check_writable("new", &error));
    assert_int_not_equal(access("new", F_OK), 0);
    assert_true(replace("plain", "x"));
    assert_false(file_check_writable("plain/beneath", &error));
    assert_false(file_check_writable(".", &error));
    assert_false(file_check_writable("folder/", &error));
    assert_content("plain", "x");
}

TEST(reading_stops_at_the_limit) {
    struct text content = {0};
    assert_true(replace("five", "12345"));
    assert_false(file_read("five", 4, &content, &error));
    assert_holds(error.text, "limit of 4 bytes");
    assert_true(file_read("five", 5, &content, &error));
    assert_false(file_read("/dev/zero", 100000, &content, &error));
    text_free(&content);
}

TEST(paths_are_resolved_as_far_as_they_exist) {
    static const char *const cases[][2] = {
        {"x", "x"}, {"./here/../x", "x"}, {"alias/x", "here/x"}, {"alias/no/x", "here/no/x"}};
    assert_true(mkdir("here", 0700) == 0 && symlink("here", "alias") == 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text path = {0}, expected = {0};
        path_add_absolute(&path, cases[i][0]);
        text_printf(&expected, "%s/%s", folder, cases[i][1]);
        assert_string_equal(text_string(&path), text_string(&expected));
        text_free(&path);
        text_free(&expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replacing_makes_folders_and_keeps_links),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(checking_writes_nothing),
        cmocka_unit_test(reading_stops_at_the_limit),
        cmocka_unit_test(paths_are_resolved_as_far_as_they_exist),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
