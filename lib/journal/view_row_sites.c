#include "journal/view_row_sites.h"

#include "journal/row_sites.h"
#include "profile/user_code.h"

#include <string.h>

/* How well a frame tells the user where to look. */
enum merit { NO_FRAME, OF_A_LIBRARY, USERS_WITHOUT_NAME, USERS };

struct choice {
    enum merit merit;
    struct text name;
};

static enum merit merit_of(const char *module, const char *function, const char *line) {
    if (!module || !code_is_users(code_file_path(module), function, line))
        return OF_A_LIBRARY;
    return code_has_symbol(function) && !code_is_inlined_lambda(function) ? USERS
                                                                          : USERS_WITHOUT_NAME;
}

static void offer_frames(struct choice *choice, const struct code_notes *notes, uint64_t code) {
    const char *module = code_module(notes, code);
    struct text frames = {0};
    code_add_frames(&frames, module, code);

    for (char *rest = frames.bytes, *line; (line = strsep(&rest, "\n")) && rest;) {
        const char *function = strsep(&line, "\t");
        enum merit merit = merit_of(module, function, line ? line : "");
        if (merit <= choice->merit)
            continue;

        choice->merit = merit;
        text_truncate(&choice->name, 0);
        text_printf(&choice->name, "%s\t%s", function, line ? line : "");
        if (module && !(line && *line))
            code_add_offset(&choice->name, module, code);
    }

    choice->name.failed |= frames.failed;
    text_free(&frames);
}

void view_name_row_site(struct text *text, const struct code_notes *notes, const char *name) {
    uint64_t codes[ROW_SITE_DEPTH];
    uint32_t count = row_site_read_codes(name, codes);
    struct choice choice = {NO_FRAME, {0}};
    for (uint32_t i = 0; i < count && choice.merit != USERS; i++)
        offer_frames(&choice, notes, codes[i]);

    text_add(text, choice.merit == NO_FRAME ? "\t" : text_string(&choice.name));
    text_add(text, strchrnul(name, '\t'));
    text->failed |= choice.name.failed;
    text_free(&choice.name);
}
