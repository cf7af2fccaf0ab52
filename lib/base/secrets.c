#include "base/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define SPACES " \t\r\n"

enum { NAME_LIMIT = 128, SHORT_NUMBER_DIGITS = 4, SHORTEST_TOKEN = 20, VALUE_LIMIT = 256 };

/* In lower case, with a space around each word: dbPassword and DB_PASSWORD give " db password ". */
static void split_words(char words[2 * NAME_LIMIT + 3], const char *name, size_t length) {
    const unsigned char *start = (const unsigned char *)name;
    if (length > NAME_LIMIT) {
        start += length - NAME_LIMIT;
        length = NAME_LIMIT;
    }

    *words++ = ' ';
    for (size_t i = 0; i < length; i++) {
        if (i && isupper(start[i]) && islower(start[i - 1]))
            *words++ = ' ';
        *words++ = isalpha(start[i]) ? (char)tolower(start[i]) : ' ';
    }
    memcpy(words, " ", 2);
}

/* As in --pass=2 or --auth=false. */
static bool is_count_or_switch(const char *value, size_t length) {
    static const char *const switches[] = {"true", "false", "yes", "no", "on", "off", "none"};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (length == strlen(switches[i]) && strncasecmp(value, switches[i], length) == 0)
            return true;
    }
    return length <= SHORT_NUMBER_DIGITS && strspn(value, "0123456789") >= length;
}

static bool is_secret(const char *name, size_t name_length, const char *value, size_t length) {
    static const char *const certain[] = {"password",   "passwd",        "passphrase", "secret",
                                          "credential", "apikey",        "accesskey",  "privatekey",
                                          "licensekey", "authorization", "authkey",    "dbpass"};
    /* These count only as the name's last word: --token-file and --key-length are harmless. */
    static const char *const last_words[] = {"token ", " key ", " pass ",
                                             " pwd ",  " pw ",  " auth "};
    char words[2 * NAME_LIMIT + 3];
    split_words(words, name, name_length);

    for (size_t i = 0; length && i < COUNT_OF(certain); i++) {
        if (strstr(words, certain[i]))
            return true;
    }

    size_t end = strlen(words);
    while (end > 1 && words[end - 2] == ' ')
        words[--end] = '\0';
    for (size_t i = 0; i < COUNT_OF(last_words); i++) {
        size_t word_length = strlen(last_words[i]);
        if (end >= word_length && strcmp(words + end - word_length, last_words[i]) == 0)
            return !is_count_or_switch(value, length);
    }
    return false;
}

bool secrets_is_setting(const char *name, const char *value) {
    return is_secret(name, strlen(name), value, strlen(value));
}

static bool is_known_token(const char *word, size_t length) {
    static const char *const prefixes[] = {"ghp_",   "gho_", "ghs_", "github_pat_",
                                           "glpat-", "hf_",  "sk-",  "xoxb-",
                                           "xoxp-",  "AKIA", "ASIA", "eyJ"};

    for (size_t i = 0; length >= SHORTEST_TOKEN && i < COUNT_OF(prefixes); i++) {
        size_t prefix = strlen(prefixes[i]);
        /* A file's name, such as hf_water_dimer_basis.inp, has no long run of random characters. */
        if (strncmp(word, prefixes[i], prefix) == 0 &&
            (strcspn(word + prefix, "_-. ") >= SHORTEST_TOKEN - 4 || *word == 'x' || *word == 'g' ||
             strncmp(word, "sk-proj-", 8) == 0 || strncmp(word, "sk-ant-", 7) == 0))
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
    return *name == '-' && after[spaces] != '-' ? spaces : 0;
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
    if (strncasecmp(value, "Bearer ", 7) == 0 || strncasecmp(value, "Basic ", 6) == 0)
        length = strcspn(value, " ") + 1;
    while (length < VALUE_LIMIT && !ends_value(value + length))
        length += value[length] == '\\' && value[length + 1] ? 2 : 1;
    return length < VALUE_LIMIT ? length : length + strcspn(value + length, SPACES);
}

/* Finds the '@' of USER:PASSWORD@HOST, or gives NULL. A password may hold '/', and a port is none.
 */
static const char *find_host_mark(const char *user) {
    const char *colon = user + strspn(user, NAME_CHARACTERS "%+");
    if (*colon != ':' || colon[1] == '/' || colon[1 + strspn(colon + 1, "0123456789")] == '/')
        return NULL;

    size_t length = 0;
    while (length < VALUE_LIMIT && !strchr(SPACES ",", colon[length]))
        length++;
    return memrchr(colon, '@', length);
}

/* Each of these adds what it recognises at `at`, and returns where that ends. */

static const char *add_word(struct text *masked, const char *at) {
    size_t length = strspn(at, NAME_CHARACTERS), gap = separator_length(at, at + length);
    const char *value = at + length + gap;
    if (is_known_token(at, length)) {
        text_add(masked, SECRETS_MASK);
        return at + length;
    }
    const char *host_mark = at[length] == ':' ? find_host_mark(at) : NULL;
    if (host_mark) {
        text_add(masked, SECRETS_MASK);
        return host_mark;
    }
    if (!gap || !is_secret(at, length, value, value_length(value))) {
        text_add_bytes(masked, at, length);
        return at + length;
    }

    text_add_bytes(masked, at, length + gap);
    text_add(masked, SECRETS_MASK);
    return value + value_length(value);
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
        if (strchr(NAME_CHARACTERS, *text))
            text = add_word(masked, text);
        else if (strncmp(text, "://", strlen("://")) == 0)
            text = add_credentials(masked, text);
        else
            text_add_char(masked, *text++);
    }
}

/* Whether an argument names the next one: --token, or the `password` of LAMMPS's -var password X.
 */
static bool names_next_secret(const char *name, const char *value) {
    static const char *const bare_endings[] = {"password", "passwd", "secret", "token"};
    size_t length = strlen(name);
    if (name[strspn(name, NAME_CHARACTERS)] || strncmp(value, "--", 2) == 0)
        return false;
    if (strcmp(name, "--user") == 0)
        return strchr(value, ':') != NULL;

    bool is_name = *name == '-';
    for (size_t i = 0; i < COUNT_OF(bare_endings); i++) {
        size_t ending = strlen(bare_endings[i]);
        is_name |= length >= ending && strcasecmp(name + length - ending, bare_endings[i]) == 0;
    }
    return is_name && secrets_is_setting(name, value);
}

void secrets_add_argument(struct text *masked, const char *argument, const char *before) {
    size_t name_length = strspn(argument, NAME_CHARACTERS);
    const char *value = argument + name_length + 1;

    if (names_next_secret(before, argument)) {
        text_add(masked, SECRETS_MASK);
    } else if (argument[name_length] == '=' &&
               is_secret(argument, name_length, value, strlen(value))) {
        text_add_bytes(masked, argument, name_length + 1);
        text_add(masked, SECRETS_MASK);
    } else {
        secrets_add_masked(masked, argument);
    }
}
