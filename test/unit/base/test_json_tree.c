#include "unit.h"

#include "base/json_tree.h"

#include <jansson.h>

static void assert_refused(const char *text, const char *reason) {
    struct arena arena = {0};
    struct error error;
    assert_null(json_tree_read(text, &arena, &error));
    assert_holds(error.text, reason);
    arena_free(&arena);
}

TEST(takes_what_caliper_takes) {
    struct arena arena = {0};
    struct error error;
    const struct json_tree *top =
        json_tree_read("{name: first, \"list\": [a, \"b c\",], name: last,}", &arena, &error);
    assert_that(top);
    assert_string_equal(json_tree_text(top, "name"), "last");
    assert_string_equal(json_tree_text(top, "absent"), "");

    struct text seen = {0};
    JSON_TREE_EACH(item, json_tree_member(top, "list")) { text_printf(&seen, "<%s>", item->text); }
    JSON_TREE_EACH(item, json_tree_member(top, "name")) { text_printf(&seen, "<%s>", item->text); }
    JSON_TREE_EACH(item, json_tree_member(top, "absent")) { text_add(&seen, "?"); }
    assert_string_equal(text_string(&seen), "<a><b c><last>");

    text_free(&seen);
    arena_free(&arena);
}

TEST(says_what_is_wrong) {
    assert_refused("", "expected a name or a value");
    assert_refused("{\n\"a\" 1}", "line 2: not valid JSON: expected ':'");
    assert_refused("[1 2]", "expected ',' or ']'");
    assert_refused("[1,,2]", "expected a name or a value");
    assert_refused("{} x", "more text follows");
    assert_refused("\"open", "never closed");
    assert_refused("\"\\", "bad escape");
    assert_refused("\"\\u0000\"", "bad escape");
    assert_refused("\"\\ud83d\"", "bad escape");
    assert_refused("\"\\ude00\"", "bad escape");

    char deep[10000] = "";
    memset(deep, '[', sizeof deep - 1);
    assert_refused(deep, "too deeply");
}

static json_t *random_string(uint64_t *seed) {
    static const char *const pieces[] = {"a", " ", "\"", "\\", "\n", "\t", "/", "é", "€", "😀", "]"};
    struct text text = {0};
    for (uint32_t left = random_below(seed, 6); left; left--)
        text_add(&text, RANDOM_OF(seed, pieces));

    json_t *string = json_string(text_string(&text));
    text_free(&text);
    return string;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is at most 4. */
static json_t *random_value(uint64_t *seed, unsigned depth) {
    uint32_t kind = random_below(seed, depth < 4 ? 4 : 2);
    if (kind == 0)
        return random_string(seed);
    if (kind == 1)
        return json_integer((json_int_t)random_next(seed));

    json_t *parent = kind == 2 ? json_array() : json_object();
    for (uint32_t left = random_below(seed, 4); left; left--) {
        json_t *key = random_string(seed), *child = random_value(seed, depth + 1);
        if (kind == 2)
            json_array_append_new(parent, child);
        else
            json_object_set_new(parent, json_string_value(key), child);
        json_decref(key);
    }
    return parent;
}

static void assert_same(const struct json_tree *ours, json_t *theirs) {
    size_t count = 0;
    assert_that(theirs);
    if (json_is_string(theirs))
        assert_string_equal(ours->text, json_string_value(theirs));
    if (json_is_integer(theirs))
        assert_true(strtoll(ours->text, NULL, 10) == json_integer_value(theirs));

    for (const struct json_tree *child = ours->first; child; child = child->next, count++)
        assert_same(child, ours->kind == JSON_KIND_LIST ? json_array_get(theirs, count)
                                                        : json_object_get(theirs, child->key));
    assert_int_equal(count, json_array_size(theirs) + json_object_size(theirs));
}
/* NOLINTEND(misc-no-recursion) */

TEST(reads_what_jansson_writes) {
    uint64_t seed = 21;
    for (int round = 0; round < 2000; round++) {
        json_t *value = random_value(&seed, 0);
        size_t flags = JSON_ENCODE_ANY | (round % 2 ? JSON_ENSURE_ASCII : 0);
        char *spaced = json_dumps(value, flags | JSON_INDENT(2));
        char *compact = json_dumps(value, flags | JSON_COMPACT);

        struct arena arena = {0};
        struct text again = {0};
        struct error error;
        const struct json_tree *top = json_tree_read(spaced, &arena, &error);
        assert_that(top);
        assert_same(top, value);
        json_tree_add_compact(&again, top);
        assert_string_equal(text_string(&again), compact);

        /* Only a number is still whole when it is cut short. */
        spaced[random_below(&seed, strlen(spaced))] = '\0';
        assert_true(json_is_integer(value) || !json_tree_read(spaced, &arena, &error));

        text_free(&again);
        arena_free(&arena);
        free(spaced);
        free(compact);
        json_decref(value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_what_caliper_takes),
        cmocka_unit_test(says_what_is_wrong),
        cmocka_unit_test(reads_what_jansson_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
