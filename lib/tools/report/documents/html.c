/* The self-contained page: a JSON document, with the script and styles of share/page to draw it. */
#include "tools/report/documents/html.h"

#include "mode_list.h"
#include "tools/report/render.h"

#define INCLUDE_SCRIPT(path) ".incbin \"" path "\"\n"

/* The files become part of the command, so an installed tree can move. The makefile lists them. */
/* clang-format off */
__asm__(".pushsection .rodata\n"
        ".globl html_head, html_tail\n"
        ".hidden html_head, html_tail\n"
        "html_head:\n"
        ".incbin \"share/page/head.html\"\n"
        ".ascii \"<style>\"\n"
        ".incbin \"share/page/page.css\"\n"
        ".asciz \"</style>\\n<script id=data type=application/json>\"\n"
        "html_tail:\n"
        ".ascii \"</script>\\n<script>\"\n"
        ".incbin \"share/page/parts.js\"\n"
        ".incbin \"share/page/charts.js\"\n"
        ".incbin \"share/page/tree.js\"\n"
        ".incbin \"share/page/ranks.js\"\n"
        ".incbin \"share/page/sheets.js\"\n"
        ".incbin \"share/page/run.js\"\n"
        ".incbin \"share/page/compare.js\"\n"
        ".incbin \"share/page/replay.js\"\n"
        EACH_PAGE_SCRIPT(INCLUDE_SCRIPT)
        ".incbin \"share/page/main.js\"\n"
        ".asciz \"</script>\\n\"\n"
        ".popsection");
/* clang-format on */
extern const char html_head[] INTERNAL, html_tail[] INTERNAL;

/* JSON has '<' only inside strings, where its escape means the same and cannot begin a tag. */
static ssize_t write_escaped(void *out, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(bytes[i], out);
    }

    return (ssize_t)length;
}

static FILE *open_data(FILE *out) {
    return fopencookie(out, "w", (cookie_io_functions_t){.write = write_escaped});
}

static bool close_data(FILE *data, bool done) { return data && fclose(data) == 0 && done; }

static bool write_begin(FILE *out, const struct render_options *options) {
    fputs(html_head, out);
    return render_json.begin(out, options);
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    struct render_options for_page = *options;
    for_page.for_page = true;
    FILE *data = open_data(out);
    return close_data(data, data && render_json.run(data, run, index, &for_page));
}

static bool write_end(FILE *out, const struct ensemble *ensemble, const struct summary *across,
                      const struct render_options *options) {
    (void)ensemble;
    (void)across;
    bool done = render_json.end(out, NULL, NULL, options);
    fputs(html_tail, out);
    return done;
}

const struct renderer render_html = {
    .name = "html", .begin = write_begin, .run = write_run, .end = write_end};

bool html_write_page(FILE *out, html_document_writer *write_document, const void *source) {
    fputs(html_head, out);
    FILE *data = open_data(out);
    bool done = close_data(data, data && write_document(data, source));
    fputs(html_tail, out);
    return done;
}
