#include "profile/file_calls.h"

#include "base/compiler.h"
#include "base/patterns.h"
#include "profile/system_calls.h"

#include <fnmatch.h>
#include <string.h>

/* Only entry points are listed: what lies beneath fprintf also serves snprintf. */
/* clang-format off */
static const char *const *const patterns[FILE_ON_FOLDERS] = {
    [FILE_OPENING] = (const char *const[]){
        "open", "open64", "openat", "creat", "close", "fopen", "fopen64", "fclose", "stat",
        "stat64", "fstatat*", "lstat*", "access", "unlink*", "remove", "rename", "ftruncate*",
        "H5Fcreate", "H5Fopen", "H5Fclose", NULL},
    [FILE_INPUT] = (const char *const[]){
        "read", "readv", "pread*", "__read_chk", "fread*", "__fread*_chk", "fgets*", "__fgets*_chk",
        "getline", "getdelim", "H5Dread", "nc_get_var*", "READ", NULL},
    [FILE_TEXT_INPUT] = (const char *const[]){
        "fscanf", "scanf", "__isoc*_fscanf", "__isoc*_scanf", "*std::istream::_M_extract<*",
        "std::istream::operator>>*", "loadtxt", "genfromtxt", "json.load", "read_csv",
        "formatted READ", NULL},
    [FILE_OUTPUT] = (const char *const[]){
        "write", "writev", "pwrite*", "sendfile*", "fwrite*", "fputs*", "fputc*", "putc", "puts",
        "fflush*", "std::ostream::flush*", "H5Dwrite", "nc_put_var*", "WRITE",
        "savez_compressed", "gzip.write", "write_table", NULL},
    [FILE_TEXT_OUTPUT] = (const char *const[]){
        "fprintf", "printf", "vfprintf", "__fprintf_chk", "__printf_chk", "__vfprintf_chk",
        "*std::ostream::_M_insert<*", "std::ostream::operator<<*", "savetxt", "json.dump",
        "to_csv", "*fmt::*print*(std::*ostream*", "formatted WRITE", NULL},
    [FILE_SYNC] = (const char *const[]){"fsync", "fdatasync", "sync", "syncfs", "msync", NULL},
};
/* clang-format on */

enum file_use file_use_of(const char *function) {
    for (enum file_use use = FILE_OPENING; use < FILE_ON_FOLDERS; use++) {
        if (patterns_match(patterns[use], function))
            return use;
    }

    return system_use_of(function) == SYSTEM_ON_FOLDERS ? FILE_ON_FOLDERS : FILE_UNUSED;
}

const char *file_python_call(const char *function, const char *location) {
    static const struct {
        const char *source, *function, *name;
    } calls[] = {
        {"*/numpy/*", "loadtxt", "loadtxt"},
        {"*/numpy/*", "genfromtxt", "genfromtxt"},
        {"*/numpy/*", "savetxt", "savetxt"},
        {"*/json/__init__.py*", "load", "json.load"},
        {"*/json/__init__.py*", "dump", "json.dump"},
        {"*/pandas/*", "read_csv", "read_csv"},
        {"*/pandas/*", "*to_csv", "to_csv"},
        {"*/numpy/*", "savez_compressed", "savez_compressed"},
        {"*/gzip.py*", "*write", "gzip.write"},
        {"*/pyarrow/*", "*write_table", "write_table"},
        {"*/shutil.py*", "rmtree", "shutil.rmtree"},
    };

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (fnmatch(calls[i].function, function, 0) == 0 &&
            fnmatch(calls[i].source, location, 0) == 0)
            return calls[i].name;
    }

    return NULL;
}

const char *file_fortran_statement(const char *libc_function) {
    static const char *const statements[][2] = {{"*snprintf*", "formatted WRITE"},
                                                {"*strto[df]*", "formatted READ"},
                                                {"write", "WRITE"},
                                                {"read", "READ"}};

    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (fnmatch(statements[i][0], libc_function, 0) == 0)
            return statements[i][1];
    }

    return NULL;
}

bool file_is_fortran_statement(const char *function) {
    return strstr(function, "WRITE") || strstr(function, "READ");
}

enum file_language file_language_at(const char *location) {
    const char *source = basename(location);
    if (fnmatch("*.py:*", source, 0) == 0)
        return LANGUAGE_PYTHON;
    if (fnmatch("*.[fF]*:*", source, 0) == 0)
        return LANGUAGE_FORTRAN;
    return fnmatch("*.[ch][cpx]*:*", source, 0) == 0 ? LANGUAGE_CXX : LANGUAGE_C;
}

const char *file_array_call(enum file_language language, bool is_input) {
    static const char *const calls[][2] = {
        [LANGUAGE_C] = {"fwrite", "fread"},
        [LANGUAGE_CXX] = {"ostream::write", "istream::read"},
        [LANGUAGE_FORTRAN] = {"one unformatted WRITE", "one unformatted READ"},
        [LANGUAGE_PYTHON] = {"numpy.save", "numpy.load"}};
    return calls[language][is_input];
}
