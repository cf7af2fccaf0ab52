# Writes one generated file. It is given the other .awk files too, and then rules.txt,
# watch_rules.txt and the preprocessed mpi.h. The variable `part` names the file:
#
#   mpi_functions.h    a number for each function, and the list as a macro; needs no mpi.h
#   mpi_wrappers.h     prototypes of the wrappers
#   mpi_entries.c      the exported MPI_* symbols
#   mpi_wrappers.c     the wrappers that record
#
# read.awk reads those inputs into tables. entries.awk and wrappers.awk write the two C files, with
# the help of labels.awk and watch.awk. As is usual in awk, the parameters after a wide gap are a
# function's local variables.

function fail(message) {
    print "generate.awk: " message | "cat 1>&2"
    failed = 1
    exit 1
}

function write_list(    i) {
    print "#pragma once\n\n#define MPI_FUNCTIONS(X) \\"
    for (i = 1; i <= function_count; i++)
        print "    X(" functions[i] ", " kind(functions[i]) ") \\"
    print "\nenum mpi_function {"
    for (i = 1; i <= function_count; i++)
        print "    FUNCTION_" functions[i] ","
    print "    FUNCTION_COUNT\n};"
    write_handle_type()
}

function write_prototypes(    i, name) {
    print "#pragma once\n"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        print returns[name] " wrap_" name "(" typed[name] ");"
        if (counts(name))
            print "int count_" name "(" typed[name] ");"
        if (is_watched(name))
            print "int watch_" name "(" typed[name] ");"
        # Open MPI has calls of later standards than its MPI_VERSION says.
        if (kind(name) ~ /BY_HAND|LIFECYCLE/)
            print "#define HAS_" name
    }
}

function write_table(declaration, prefix,    i) {
    print declaration "[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++)
        print "    (any_function)" prefix functions[i] ","
    print "};"
}

function write_includes(headers,    names, count, i) {
    count = split(headers, names, " ")
    for (i = 1; i <= count; i++)
        print "#include \"job/mpi/" names[i] ".h\""
    print ""
}

# The lines of rules.txt.
FILENAME == ARGV[1] {
    if ($0 !~ /^[ \t]*(#|$)/)
        read_rule($0)
    next
}

# Those of watch_rules.txt.
FILENAME == ARGV[2] {
    if ($0 !~ /^[ \t]*(#|$)/)
        read_watch_rule($0)
    next
}

# The lines of mpi.h. A declaration may span several, so they are joined and split at semicolons.
/^[ \t]*#/ { next }

{
    gsub(/"([^"\\]|\\.)*"/, "")
    gsub(/[ \t]+/, " ")
    pending = pending " " $0
    while ((end = index(pending, ";")) > 0) {
        declaration = substr(pending, 1, end - 1)
        pending = substr(pending, end + 1)
        gsub(/ +/, " ", declaration)
        read_declaration(declaration)
    }
}

END {
    if (failed)
        exit 1
    if (!("Init" in returns))
        fail("mpi.h declares no PMPI_Init")

    print "/* Generated from mpi.h and lib/job/mpi/rules.txt. */"
    if (part == "mpi_functions.h")
        write_list()
    else if (part == "mpi_wrappers.h")
        write_prototypes()
    else if (part == "mpi_entries.c")
        write_entries()
    else
        write_wrappers()
}
