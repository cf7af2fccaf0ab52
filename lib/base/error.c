#include "base/error.h"

#include "base/file_write.h"
#include "base/streams.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

void error_format(struct error *error, const char *format, ...) {
    struct error formatted; /* An argument may be the error's own earlier text. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.text, sizeof formatted.text, format, arguments);
    va_end(arguments);
    *error = formatted;
}

void message_print(const char *format, ...) {
    struct text raw = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&raw, format, arguments);
    va_end(arguments);

    text_add(&line, "ranktap: ");
    text_add_printable(&line, text_string(&raw));
    text_add_char(&line, '\n');

    /* Not stdio: its lock and buffer belong to the program. A failure can be reported nowhere. */
    if (streams_is_intact(STDERR_FILENO))
        (void)!file_write_all(STDERR_FILENO, text_string(&line), line.length);

    text_free(&raw);
    text_free(&line);
}

void message_await_reader(void) {
    struct stat status;
    if (!streams_is_intact(STDERR_FILENO) || fstat(STDERR_FILENO, &status) != 0 ||
        !S_ISFIFO(status.st_mode))
        return;

    for (int ms = 0, unread = 1; unread && ms < 500; ms++) {
        if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0)
            return;
        usleep(1000);
    }
}
