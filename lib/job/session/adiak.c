#include "job/session/adiak.h"

#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

/* Adiak's binary interface for tools, as far as we use it. */
enum adiak_kind {
    ADIAK_UNSET,
    ADIAK_LONG,
    ADIAK_ULONG,
    ADIAK_INT,
    ADIAK_UINT,
    ADIAK_DOUBLE,
    ADIAK_DATE,
    ADIAK_TIMEVAL,
    ADIAK_VERSION,
    ADIAK_STRING,
    ADIAK_CATEGORY_STRING,
    ADIAK_PATH,
    ADIAK_RANGE,
    ADIAK_SET,
    ADIAK_LIST,
    ADIAK_TUPLE,
    ADIAK_LONG_LONG,
    ADIAK_ULONG_LONG,
    ADIAK_JSON,
};
enum { ADIAK_TOOL_VERSION = 1, ADIAK_CONTROL_CATEGORY = 4 };

struct adiak_type {
    enum adiak_kind kind; /* More members follow, which differ between releases. */
};

union adiak_value {
    int as_int;
    long as_long;
    long long as_long_long;
    double as_double;
    const void *address;
};

typedef void adiak_visitor(const char *name, int category, const char *subcategory,
                           const union adiak_value *value, const struct adiak_type *type,
                           void *context);

/* Not dlsym: only a reference makes the linker export a static Adiak from the program. */
#define IF_PRESENT EXPORT __attribute__((weak))
IF_PRESENT void adiak_list_namevals(int version, int category, adiak_visitor *visit, void *context);
IF_PRESENT char *adiak_type_to_string(const struct adiak_type *type, int long_form);
IF_PRESENT int adiak_num_subvals(const struct adiak_type *type);
IF_PRESENT int adiak_get_subval(const struct adiak_type *type, const union adiak_value *value,
                                int index, const struct adiak_type **item_type,
                                union adiak_value *item);

static bool add_value(struct text *text, const union adiak_value *value,
                      const struct adiak_type *type);

/* `marks` holds the opening, separating and closing characters. A space means none. */
static bool add_items(struct text *text, const union adiak_value *value,
                      const struct adiak_type *type, const char marks[3]) {
    if (!adiak_num_subvals || !adiak_get_subval)
        return false;

    if (marks[0] != ' ')
        text_add_char(text, marks[0]);

    for (int i = 0; i < adiak_num_subvals(type); i++) {
        const struct adiak_type *item_type;
        union adiak_value item;
        if (i > 0)
            text_add_char(text, marks[1]);

        if (adiak_get_subval(type, value, i, &item_type, &item) != 0 ||
            !add_value(text, &item, item_type))
            return false;
    }

    if (marks[2] != ' ')
        text_add_char(text, marks[2]);
    return true;
}

/* Returns false for what cannot be read. */
static bool add_value(struct text *text, const union adiak_value *value,
                      const struct adiak_type *type) {
    const struct timeval *time = value->address;

    switch (type->kind) {
    case ADIAK_INT:
        text_printf(text, "%d", value->as_int);
        return true;

    case ADIAK_UINT:
        text_add_u64(text, (unsigned)value->as_int);
        return true;

    case ADIAK_LONG:
    case ADIAK_LONG_LONG:
        text_printf(text, "%lld", type->kind == ADIAK_LONG ? value->as_long : value->as_long_long);
        return true;

    case ADIAK_ULONG:
    case ADIAK_DATE:
        text_add_u64(text, (unsigned long)value->as_long);
        return true;

    case ADIAK_ULONG_LONG:
        text_add_u64(text, (uint64_t)value->as_long_long);
        return true;

    case ADIAK_DOUBLE:
        text_printf(text, "%.15g", value->as_double);
        return true;

    case ADIAK_TIMEVAL:
        text_printf(text, "%.6f", (double)time->tv_sec + (double)time->tv_usec / 1e6);
        return true;

    case ADIAK_VERSION:
    case ADIAK_STRING:
    case ADIAK_CATEGORY_STRING:
    case ADIAK_PATH:
    case ADIAK_JSON:
        text_add(text, value->address ? value->address : "");
        return true;

    case ADIAK_RANGE:
        return add_items(text, value, type, " - ");
    case ADIAK_SET:
        return add_items(text, value, type, "[,]");
    case ADIAK_LIST:
        return add_items(text, value, type, "{,}");
    case ADIAK_TUPLE:
        return add_items(text, value, type, "(,)");

    default:
        return false;
    }
}

static enum profile_type global_type(enum adiak_kind kind) {
    switch (kind) {
    case ADIAK_INT:
    case ADIAK_LONG:
    case ADIAK_LONG_LONG:
        return PROFILE_INT;

    case ADIAK_UINT:
    case ADIAK_ULONG:
    case ADIAK_ULONG_LONG:
    case ADIAK_DATE:
        return PROFILE_UINT;

    case ADIAK_DOUBLE:
    case ADIAK_TIMEVAL:
        return PROFILE_DOUBLE;

    default:
        return PROFILE_STRING;
    }
}

static void warn(struct profile *profile, const struct error *problem) {
    profile_add_warning(profile, &(struct profile_warning){.text = problem->text});
}

static void import_value(const char *name, int category, const char *subcategory,
                         const union adiak_value *value, const struct adiak_type *type,
                         void *profile) {
    struct text text = {0};
    struct error problem;
    if (category == ADIAK_CONTROL_CATEGORY || type->kind == ADIAK_UNSET)
        return;

    char *type_name = adiak_type_to_string(type, true);
    if (type_name && add_value(&text, value, type)) {
        struct profile_global global = {name,
                                        text_string(&text),
                                        global_type(type->kind),
                                        type_name,
                                        subcategory && *subcategory ? subcategory : "none",
                                        category};
        profile_set_global(profile, &global);
    } else {
        error_format(&problem, "Adiak's value '%.200s' is of a type that ranktap cannot read",
                     name);
        warn(profile, &problem);
    }

    free(type_name);
    text_free(&text);
}

void adiak_import(struct profile *profile, const char *categories) {
    static const char separators[] = ", \t\r\n\"";
    struct error problem;
    if (!adiak_list_namevals || !adiak_type_to_string)
        return;

    for (const char *at = categories; *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators);
        if (strspn(at, "0123456789") == length && length < 10) {
            adiak_list_namevals(ADIAK_TOOL_VERSION, (int)strtol(at, NULL, 10), import_value,
                                profile);
        } else {
            error_format(&problem, "adiak.import_categories takes numbers, so '%.*s' is ignored",
                         (int)length, at);
            warn(profile, &problem);
        }

        at += length;
    }
}
