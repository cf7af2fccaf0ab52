#include "base/secrets.h"

#include "base/path.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define SPACES " \t\r\n"
#define PEM_DASHES "-----"
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

enum {
    NAME_LIMIT = 128,
    VALUE_LIMIT = 256,
    COUNT_DIGITS = 4,  /* A longer number may be a password. */
    INDEX_DIGITS = 10, /* A longer number may be a key. */
    SHORTEST_PASSWORD = 7,
    SHORTEST_TOKEN = 20, /* With its prefix. */
    RANDOM_RUN = 16,     /* A token has so many letters and digits in a row. */
    COMMAND_REACH = 256, /* How far back a flag's command is looked for. */
};

/* Part of a string. */
struct slice {
    const char *start;
    size_t length;
};

static struct slice slice_of(const char *string) { return (struct slice){string, strlen(string)}; }

static bool slice_is(struct slice slice, const char *string) {
    return slice.length == strlen(string) && strncasecmp(slice.start, string, slice.length) == 0;
}

static bool has_only(struct slice slice, const char *characters) {
    return strspn(slice.start, characters) >= slice.length;
}

static struct slice without_quotes(struct slice value) {
    bool is_quoted = value.length >= 2 && strchr("\"'", *value.start) &&
                     value.start[value.length - 1] == *value.start;
    return is_quoted ? (struct slice){value.start + 1, value.length - 2} : value;
}

/* As in --pass=2, --low-pass=0.25 or --auth=false. */
static bool is_quantity_or_switch(struct slice value) {
    static const char *const switches[] = {"true", "false", "yes", "no", "on", "off", "none"};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (slice_is(value, switches[i]))
            return true;
    }

    if (has_only(value, DIGITS))
        return value.length <= COUNT_DIGITS;
    return has_only(value, DIGITS ".e+-") && memchr(value.start, '.', value.length);
}

static bool is_index(struct slice value) {
    return value.length <= INDEX_DIGITS && has_only(value, DIGITS);
}

/* A key in base64 may begin with a slash too, but capitals soon follow. */
static bool is_path(struct slice value) {
    if (has_prefix(value.start, "./") || has_prefix(value.start, "~/"))
        return true;
    if (*value.start != '/')
        return false;

    size_t top_length = 1 + strspn(value.start + 1, LOWER_CASE DIGITS);
    return top_length >= value.length || value.start[top_length] == '/';
}

/* What a name says of its value. */
enum name_kind {
    NAME_HARMLESS,
    NAME_SECRET,   /* Whatever the value. */
    NAME_PASSWORD, /* Or a pass over data, a switch or a file. A plain word may be a password. */
    NAME_TOKEN,    /* Or the number of a language model's token. */
    NAME_HINT,     /* Mentions one of those, so a value that looks random is a secret. */
    NAME_USER,     /* With a password after a colon. */
};

/* A name in lower case, with one space around each word: dbPassword gives " db password ". */
struct words {
    char text[2 * NAME_LIMIT + 3];
    size_t length;
};

static void end_word(struct words *words) {
    if (words->text[words->length - 1] != ' ')
        words->text[words->length++] = ' ';
}

static struct words split_words(struct slice name) {
    const unsigned char *letters = (const unsigned char *)name.start;
    size_t first = name.length > NAME_LIMIT ? name.length - NAME_LIMIT : 0;
    struct words words = {" ", 1};

    for (size_t i = first; i < name.length; i++) {
        if (!isalpha(letters[i]) || (i && isupper(letters[i]) && islower(letters[i - 1])))
            end_word(&words);
        if (isalpha(letters[i]))
            words.text[words.length++] = (char)tolower(letters[i]);
    }

    end_word(&words);
    return words;
}

/* These take a list that ends with NULL. A space in an entry stands for the edge of a word. */

static bool contains_any(const struct words *words, const char *const *list) {
    while (*list && !strstr(words->text, *list))
        list++;
    return *list != NULL;
}

static bool ends_with_any(const struct words *words, const char *const *list) {
    while (*list && !path_has_suffix(words->text, *list))
        list++;
    return *list != NULL;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static enum name_kind classify(struct slice name) {
    struct words words = split_words(name);
    if (ends_with_any(&words, LIST(" file ", " path ", " dir ", " stdin ", " no password ")))
        return NAME_HARMLESS;

    if (contains_any(&words, LIST("password", "passwd", "passphrase", "passcode", "dbpass",
                                  "secret ", "secrets ", "credential", "authorization")) ||
        contains_any(&words, LIST("apikey", "accesskey", "privatekey", "licensekey", "authkey",
                                  "secretkey")) ||
        ends_with_any(&words, LIST("api key ", "api keys ", "access key ", "private key ",
                                   "license key ", "auth key ", "encryption key ", "master key ")))
        return NAME_SECRET;

    /* These say more as the last word: --token-count and --key-length are harmless. */
    if (ends_with_any(&words, LIST(" pass ", " sshpass ", " pwd ", " pw ", " key ", " auth ",
                                   " sig ", " signature ", " creds ", " cred ")))
        return NAME_PASSWORD;
    if (ends_with_any(&words, LIST("token ", " bearer ", " cookie ", " jwt ")))
        return NAME_TOKEN;
    if (ends_with_any(&words, LIST(" user ")))
        return NAME_USER;

    if (contains_any(&words, LIST(" key ", " keys ", " token ", " tokens ", " pass ", " pwd ",
                                  " pw ", " auth ", " creds ", " jwt ", " bearer ", " cookie ")))
        return NAME_HINT;
    return NAME_HARMLESS;
}

/* USER:PASSWORD, but not the UID:GID of a container. */
static bool has_password(struct slice value) {
    return memchr(value.start, ':', value.length) && !has_only(value, DIGITS ":");
}

/* -p may give a password, but it may as well give a grid such as 16x16x4, a file or a word. */
static bool looks_like_password(struct slice value) {
    bool has_letter = false, has_other = false;
    for (const char *at = value.start; at < value.start + value.length; at++) {
        if (strchr("./,:=_- ", *at))
            return false;

        has_letter |= isalpha((unsigned char)*at) && tolower((unsigned char)*at) != 'x';
        has_other |= !isalpha((unsigned char)*at);
    }

    return value.length >= SHORTEST_PASSWORD && has_letter && has_other;
}

/* It has a run in which digits, small letters and capitals alternate, unlike uint64 or sha256sum.
 */
static bool looks_random(struct slice value) {
    enum { LEAST_RUN = 8, LEAST_CHANGES = 3 };
    size_t run = 0, changes = 0;

    for (const char *at = value.start; at < value.start + value.length; at++) {
        if (!isalnum((unsigned char)*at)) {
            run = changes = 0;
            continue;
        }

        unsigned char now = (unsigned char)*at, before = run ? (unsigned char)at[-1] : now;
        changes += !isdigit(now) != !isdigit(before) || (isupper(now) && islower(before));
        if (++run >= LEAST_RUN && changes >= LEAST_CHANGES)
            return true;
    }

    return false;
}

static bool is_secret(struct slice name, struct slice value) {
    value = without_quotes(value);
    if (!value.length)
        return false;
    if (name.length == 2 && has_prefix(name.start, "-p"))
        return looks_like_password(value);

    switch (classify(name)) {
    case NAME_SECRET:
        return true;
    case NAME_PASSWORD:
        return !is_quantity_or_switch(value) && !is_path(value);
    case NAME_TOKEN:
        return !is_quantity_or_switch(value) && !is_index(value);
    case NAME_HINT:
        return looks_random(value) && !is_path(value);
    case NAME_USER:
        return has_password(value);
    default:
        return false;
    }
}

bool secrets_is_name(const char *name) { return classify(slice_of(name)) == NAME_SECRET; }

bool secrets_is_setting(const char *name, const char *value) {
    return is_secret(slice_of(name), slice_of(value));
}

/* A file's name, such as hf_water_dimer_basis.inp, has no long run of random characters. */
static bool begins_randomly(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length >= RANDOM_RUN && !has_only((struct slice){text, length}, LOWER_CASE);
}

static bool is_known_token(struct slice word) {
    static const char *const certain[] = {
        "ghp_",     "gho_",     "ghs_",      "ghu_",  "ghr_",     "github_pat_",
        "glpat-",   "xoxb-",    "xoxp-",     "xapp-", "sk-proj-", "sk-ant-",
        "sk_live_", "pypi-AgE", "dckr_pat_", "AIza",  "ya29."};
    static const char *const likely[] = {"hf_", "sk-", "npm_", "AKIA", "ASIA", "eyJ"};
    if (word.length < SHORTEST_TOKEN)
        return false;

    for (size_t i = 0; i < COUNT_OF(certain); i++) {
        if (has_prefix(word.start, certain[i]))
            return true;
    }

    for (size_t i = 0; i < COUNT_OF(likely); i++) {
        if (has_prefix(word.start, likely[i]) && begins_randomly(word.start + strlen(likely[i])))
            return true;
    }

    return false;
}

/* What lies between a name and its value, or 0 bytes if no value follows. */
static size_t separator_length(const char *name, const char *after) {
    const char *at = after + (*after == '"' || *after == '\'');
    if (*at == '=' || (*at == ':' && at[1] != '/'))
        return (size_t)(at + 1 - after) + strspn(at + 1, " ");

    size_t spaces = strspn(after, " ,"); /* A list of arguments has commas. */
    bool takes_value =
        *name == '-' || (has_prefix(name, "Bearer") && after == name + strlen("Bearer"));
    return takes_value && after[spaces] != '-' ? spaces : 0;
}

/* A password may hold any of these marks, so they end it only where what follows agrees. */
static bool ends_value(const char *at) {
    if (*at == '&' || *at == ';')
        return at[1 + strspn(at + 1, NAME_CHARACTERS)] == '=';
    return strchr(SPACES ",", at[strspn(at, ")]}\"'")]) != NULL;
}

static size_t value_length(const char *value) {
    if (*value == '"' || *value == '\'') {
        const char *close = strchr(value + 1, *value);
        return close ? (size_t)(close + 1 - value) : strlen(value);
    }

    size_t length = 0;
    if (has_prefix_any_case(value, "Bearer ") || has_prefix_any_case(value, "Basic ") ||
        has_prefix_any_case(value, "Token "))
        length = strcspn(value, " ") + 1;

    while (length < VALUE_LIMIT && !ends_value(value + length))
        length += value[length] == '\\' && value[length + 1] ? 2 : 1;
    return length < VALUE_LIMIT ? length : length + strcspn(value + length, SPACES);
}

/* The '@' of USER:PASSWORD@HOST, or NULL. A password may hold '/'; HOST:PORT/ is not one. */
static const char *find_host_mark(const char *user) {
    const char *colon = user + strspn(user, NAME_CHARACTERS "%+");
    if (*colon != ':' || colon[1] == '/' || colon[1 + strspn(colon + 1, DIGITS)] == '/')
        return NULL;

    size_t length = 0;
    while (length < VALUE_LIMIT && !strchr(SPACES ",", colon[length]))
        length++;
    return memrchr(colon, '@', length);
}

/* One-letter flags that give a password only to certain commands: elsewhere -p 4 is harmless. */
struct password_flag {
    const char *command, *flag;
    bool takes_next; /* Its value may be the next argument. */
};

static bool mentions_command(const struct text *so_far, const char *command) {
    const char *text = text_string(so_far);
    const char *at = text + (so_far->length > COMMAND_REACH ? so_far->length - COMMAND_REACH : 0);

    for (; (at = strstr(at, command)); at++) {
        bool begins_word = at == text || !strchr(NAME_CHARACTERS, at[-1]);
        if (begins_word && strchr(" ,", at[strlen(command)]))
            return true;
    }

    return false;
}

/* The flag that `word` begins with, if the text so far has named its command; or NULL. */
static const struct password_flag *find_password_flag(const struct text *so_far, const char *word) {
    static const struct password_flag flags[] = {
        {"mysql", "-p", false},  {"mysqldump", "-p", false}, {"mariadb", "-p", false},
        {"sshpass", "-p", true}, {"login", "-p", true},      {"mongosh", "-p", true},
        {"curl", "-u", true},    {"redis-cli", "-a", true},
    };

    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (has_prefix(word, flags[i].flag) && mentions_command(so_far, flags[i].command))
            return &flags[i];
    }

    return NULL;
}

/* The secret value that `word` is the flag or the name of. It is empty if there is none. */
static struct slice find_value(const struct text *so_far, struct slice word) {
    const char *after = word.start + word.length;
    size_t gap = separator_length(word.start, after);

    const struct password_flag *flag = find_password_flag(so_far, word.start);
    if (flag) {
        const char *start = word.start + strlen(flag->flag);
        if (start == after && flag->takes_next)
            start += gap;

        struct slice value = {start, value_length(start)};
        return is_quantity_or_switch(value) ? slice_of("") : value;
    }

    struct slice value = {after + gap, gap ? value_length(after + gap) : 0};
    return is_secret(word, value) ? value : slice_of("");
}

/* Each of these adds what it recognises at `at`, and returns where that ends. */

static const char *add_word(struct text *masked, const char *at) {
    struct slice word = {at, strspn(at, NAME_CHARACTERS)};
    if (is_known_token(word)) {
        text_add(masked, SECRETS_MASK);
        return at + word.length;
    }

    const char *host_mark = at[word.length] == ':' ? find_host_mark(at) : NULL;
    if (host_mark) {
        text_add(masked, SECRETS_MASK);
        return host_mark;
    }

    struct slice value = find_value(masked, word);
    if (!value.length) {
        text_add_bytes(masked, at, word.length);
        return at + word.length;
    }

    text_add_bytes(masked, at, (size_t)(value.start - at));
    text_add(masked, SECRETS_MASK);
    return value.start + value.length;
}

/* In the PEM format. Certificates, which look alike, are of no use in a profile either. */
static const char *add_armoured_key(struct text *masked, const char *at) {
    const char *footer = strstr(at, PEM_DASHES "END ");
    const char *end = footer ? strstr(footer + strlen(PEM_DASHES), PEM_DASHES) : NULL;

    text_add(masked, SECRETS_MASK);
    return end ? end + strlen(PEM_DASHES) : at + strlen(at);
}

static const char *add_credentials(struct text *masked, const char *at) {
    const char *host = at + strlen("://");
    const char *end = memrchr(host, '@', strcspn(host, "/" SPACES));
    if (!end)
        end = find_host_mark(host);
    text_add(masked, end ? "://" SECRETS_MASK : "://");
    return end ? end : host;
}

void secrets_add_masked(struct text *masked, const char *text) {
    while (*text) {
        if (has_prefix(text, PEM_DASHES "BEGIN "))
            text = add_armoured_key(masked, text);
        else if (strchr(NAME_CHARACTERS, *text))
            text = add_word(masked, text);
        else if (has_prefix(text, "://"))
            text = add_credentials(masked, text);
        else
            text_add_char(masked, *text++);
    }
}

/* Whether an argument names the next, as --token does, or `password` in LAMMPS's -var password X.
 */
static bool names_next_secret(const struct text *so_far, const char *name, const char *value) {
    if (!has_only(slice_of(name), NAME_CHARACTERS) || has_prefix(value, "--"))
        return false;

    const struct password_flag *flag = find_password_flag(so_far, name);
    if (flag && strcmp(name, flag->flag) == 0)
        return flag->takes_next && !is_quantity_or_switch(slice_of(value));

    struct words words = split_words(slice_of(name));
    bool is_name = *name == '-' || ends_with_any(&words, LIST("password ", "passwd ", "secret ",
                                                              "token ", " bearer "));
    return is_name && secrets_is_setting(name, value);
}

void secrets_add_argument(struct text *masked, const char *argument, const char *before) {
    struct slice name = {argument, strspn(argument, NAME_CHARACTERS)};
    const char *after = argument + name.length;

    if (names_next_secret(masked, before, argument)) {
        text_add(masked, SECRETS_MASK);
    } else if (*after == '=' && is_secret(name, slice_of(after + 1))) {
        text_add_bytes(masked, argument, name.length + 1);
        text_add(masked, SECRETS_MASK);
    } else {
        secrets_add_masked(masked, argument);
    }
}
