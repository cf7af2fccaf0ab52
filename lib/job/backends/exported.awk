# Writes the exported MPI_ functions that exported.h describes. Its input is exported.txt, sorted as
# strcmp does.

function write_function(head, target, count,    words, arguments, i) {
    for (i = 1; i <= count; i++) {
        words = words (i > 1 ? ", " : "") "word a" i
        arguments = arguments (i > 1 ? ", " : "") "a" i
    }
    if (count == 0)
        words = "void"

    if (head ~ /^EXPORT/)
        print head "(" words ");"
    print head "(" words ") {"
    if (head ~ /^EXPORT/)
        print "    ENTRY_NOTE_CALLER();"
    print "    return ((" type " (*)(" words "))" target ")(" arguments ");\n}\n"
}

BEGIN {
    print "/* Generated from lib/job/backends/exported.txt. */"
    print "#include \"job/backends/exported.h\"\n"
}

/^MPI_/ {
    number = count++
    type = $3 == "" ? "word" : $3
    write_function("EXPORT " type " " $1, "SHARED_LOAD(exported_targets[" number "])", $2)
    write_function("__attribute__((cold)) static " type " ask_" $1, "exported_choose_target(" number ")", $2)

    names = names "    \"" $1 "\",\n"
    askers = askers "    (any_function)ask_" $1 ",\n"
}

END {
    print "const size_t exported_count = " count ";"
    print "const char *const exported_names[] = {\n" names "};"
    print "any_function exported_targets[] = {\n" askers "};"
}
