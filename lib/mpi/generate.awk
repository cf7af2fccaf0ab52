# Writes one generated file: awk -v part=PART -f generate.awk rules.txt PREPROCESSED_MPI_H
#
#   mpi_functions.h    a number for each function, and the list as a macro; needs no mpi.h
#   mpi_wrappers.h     prototypes of the wrappers
#   mpi_entries.c      the exported MPI_* symbols
#   mpi_wrappers.c     the wrappers that record

function fail(message) {
    print "generate.awk: " message | "cat 1>&2"
    failed = 1
    exit 1
}

function trim(text) {
    gsub(/^[ \t]+|[ \t]+$/, "", text)
    return text
}

function read_rule(line,    fields, names, count, i, name, after) {
    split(line, fields, /[|]/)
    after = trim(fields[2])
    count = split(fields[1], names, " ")
    for (i = 1; i <= count; i++) {
        name = names[i]
        if (after == "unwrapped") {
            gsub(/[*]/, ".*", name)
            unwrapped = unwrapped (unwrapped == "" ? "" : "|") "^" name "$"
        } else if (after ~ /^collective /) {
            rule[name] = "collective_now(&call, " substr(after, 12) ")"
            rule["I" tolower(substr(name, 1, 1)) substr(name, 2)] = rule[name]
            rule[name "_init"] = "collective_init(" substr(after, 12) ", *$LAST)"
        } else {
            rule[name] = after
            before[name] = trim(fields[3])
        }
    }
}

function without_attributes(text,    start, at, depth, character) {
    while ((start = index(text, "__attribute__")) > 0) {
        depth = 0
        for (at = start + 13; at <= length(text); at++) {
            character = substr(text, at, 1)
            depth += (character == "(") - (character == ")")
            if (character == ")" && depth == 0)
                break
        }
        text = substr(text, 1, start - 1) " " substr(text, at + 1)
    }
    return text
}

# Parameters are renamed by position: MPIs differ in their names, and some leave them out.
function renamed(parameter, position, name,    brackets, type) {
    brackets = ""
    if (match(parameter, /\[.*$/)) {
        brackets = substr(parameter, RSTART)
        parameter = trim(substr(parameter, 1, RSTART - 1))
    }
    type = parameter
    sub(/[A-Za-z_][A-Za-z0-9_]*$/, "", type)
    if (trim(type) == "" || trim(type) == "const")
        type = parameter
    # Entries pass every argument on as a machine word.
    if (type !~ /^(const )?(int|char|void|MPI_[A-Za-z0-9_]+)[ *]*(const[ *]*)?$/)
        fail("cannot read parameter " position " of MPI_" name ": " parameter)
    return trim(type) " a" position brackets
}

function read_declaration(text,    name, list, parameters, count, i) {
    text = without_attributes(text)
    if (!match(text, /PMPI_[A-Za-z0-9_]+ *\(/))
        return
    name = trim(substr(text, RSTART + 5, RLENGTH - 6))
    if (name ~ unwrapped || name in returns)
        return
    returns[name] = trim(substr(text, 1, RSTART - 1))
    list = trim(substr(text, RSTART + RLENGTH))
    sub(/^extern /, "", returns[name])
    if (returns[name] !~ /^(int|double|MPI_Aint)$/ || !sub(/\)$/, "", list) || list ~ /[()]/)
        fail("cannot read the declaration of MPI_" name ": " text)
    functions[++function_count] = name
    sub(/, *\.\.\. *$/, "", list)
    count = trim(list) == "void" ? 0 : split(list, parameters, ",")
    arity[name] = count
    for (i = 1; i <= count; i++) {
        typed[name] = typed[name] (i > 1 ? ", " : "") renamed(trim(parameters[i]), i, name)
        words[name] = words[name] (i > 1 ? ", " : "") "word a" i
        arguments[name] = arguments[name] (i > 1 ? ", " : "") "a" i
    }
    if (count == 0)
        typed[name] = words[name] = "void"
}

function base_name(name) {
    sub(/_c$/, "", name)
    return name
}

function kind(name,    text) {
    text = rule[base_name(name)]
    return text == "" ? "TIMED" : text == "trivial" ? "TRIVIAL" : text == "by hand" ? "BY_HAND" : "COUNTED"
}

function expanded(text, name) {
    gsub(/\$LAST/, "a" arity[name], text)
    gsub(/\$/, "a", text)
    return text
}

function write_list(    i) {
    print "#pragma once\n\n#define MPI_FUNCTIONS(X) \\"
    for (i = 1; i <= function_count; i++)
        print "    X(" functions[i] ", " kind(functions[i]) ") \\"
    print "\nenum mpi_function {"
    for (i = 1; i <= function_count; i++)
        print "    FUNCTION_" functions[i] ","
    print "    FUNCTION_COUNT\n};"
}

function write_prototypes(    i, name) {
    print "#pragma once\n"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        print returns[name] " wrap_" name "(" typed[name] ");"
    }
}

function write_entries(    i, name, type) {
    print "#include \"mpi/entry.h\"\n"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        type = returns[name] == "double" ? "double" : "word"
        print "EXPORT " type " MPI_" name "(" words[name] ");"
        print type " MPI_" name "(" words[name] ") {"
        print "    return ((" type " (*)(" words[name] "))entry_target(FUNCTION_" name "))(" arguments[name] ");\n}\n"
    }
    print "const any_function entry_points[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++)
        print "    (any_function)MPI_" functions[i] ","
    print "};"
}

function write_wrapper(name,    after, first, status) {
    after = kind(name) == "COUNTED" ? expanded(rule[base_name(name)], name) : ""
    first = expanded(before[base_name(name)], name)
    print returns[name] " wrap_" name "(" typed[name] ") {"
    print "    struct call call = CALL_BEGIN(" name ");"
    if (match(after, /STATUS\(a[0-9]+\)/)) {
        status = substr(after, RSTART + 7, RLENGTH - 8)
        after = substr(after, 1, RSTART - 1) status substr(after, RSTART + RLENGTH)
        print "    MPI_Status own_status;"
        print "    if (call.counts && " status " == MPI_STATUS_IGNORE)\n        " status " = &own_status;"
    }
    if (first != "")
        print "    int before = call.counts ? " first " : 0;"
    print "    " returns[name] " result = NEXT(" name ")(" arguments[name] ");"
    if (after != "")
        print "    if (call.counts && result == MPI_SUCCESS) {\n        " after ";\n    }"
    print "    call_end(&call);\n    return result;\n}\n"
}

function write_wrappers(    i) {
    print "#include \"mpi/collectives.h\"\n#include \"mpi/p2p.h\"\n#include \"mpi/transfers.h\"\n"
    for (i = 1; i <= function_count; i++) {
        if (kind(functions[i]) != "BY_HAND")
            write_wrapper(functions[i])
    }
}

FILENAME == ARGV[1] {
    if ($0 !~ /^[ \t]*(#|$)/)
        read_rule($0)
    next
}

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
    print "/* Generated from mpi.h and lib/mpi/rules.txt. */"
    if (part == "mpi_functions.h")
        write_list()
    else if (part == "mpi_wrappers.h")
        write_prototypes()
    else if (part == "mpi_entries.c")
        write_entries()
    else
        write_wrappers()
}
