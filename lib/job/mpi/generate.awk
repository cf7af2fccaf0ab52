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

function read_rule(line,    fields, names, count, i, name, after, known, immediate) {
    split(line, fields, /[|]/)
    after = trim(fields[2])
    count = split(fields[1], names, " ")
    for (i = 1; i <= count; i++) {
        name = names[i]
        if (after == "unwrapped") {
            gsub(/[*]/, ".*", name)
            unwrapped = unwrapped (unwrapped == "" ? "" : "|") "^" name "$"
        } else if (after ~ /^collective /) {
            known = "TRACER_" name ", $COMM, " (trim(fields[3]) == "" ? 0 : trim(fields[3]))
            rule[name] = "collective_call(call, " substr(after, 12) ", " known ", NULL)"
            immediate = "I" tolower(substr(name, 1, 1)) substr(name, 2)
            rule[immediate] = "collective_call(call, " substr(after, 12) ", " known ", $LAST)"
            rule[name "_init"] = "collective_init(" substr(after, 12) ", *$LAST); TRACED(traced_track_collective(" known ", *$LAST))"
            counted_text[name] = counted_text[immediate] = counted_text[name "_init"] = after
        } else if (after ~ /^traced( |$)/) {
            traced[name] = substr(after, 8)
            before[name] = trim(fields[3])
        } else {
            rule[name] = counted_text[name] = after
            before[name] = trim(fields[3])
            on_failure[name] = trim(fields[4])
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
    return text == "" ? "TIMED" : text == "trivial" ? "TRIVIAL" : text == "by hand" ? "BY_HAND" : text == "lifecycle" ? "LIFECYCLE" : "COUNTED"
}

function counts(name) {
    return kind(name) ~ /COUNTED|BY_HAND/
}

function expanded(text, name) {
    gsub(/\$LAST/, "a" arity[name], text)
    if (match(typed[name], /MPI_Comm a[0-9]+/))
        gsub(/\$COMM/, substr(typed[name], RSTART + 9, RLENGTH - 9), text)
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
        if (counts(name))
            print "int count_" name "(" typed[name] ");"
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

function write_entry(name,    type, head, cast, tail, id) {
    type = returns[name] == "double" ? "double" : "word"
    head = name "(" words[name] ")"
    cast = "((" type " (*)(" words[name] "))"
    tail = ")(" arguments[name] ");"
    id = "FUNCTION_" name
    print "EXPORT " type " MPI_" head ";"
    print type " MPI_" head " {\n    return " cast "SHARED_LOAD(entry_targets[" id "])" tail "\n}\n"
    print "__attribute__((cold)) static " type " ask_" head " {"
    print "    return " cast "entry_choose_target(" id ")" tail "\n}\n"
    print "static " type " from_binding_" head " {\n    route_enter(" id ", ROUTE_BINDING);"
    print "    return " cast "SHARED_LOAD(entry_targets[" id "])" tail "\n}\n"
    print "static " type " from_ahead_" head " {\n    route_enter(" id ", ROUTE_AHEAD);"
    print "    return " cast "SHARED_LOAD(entry_targets[" id "])" tail "\n}\n"
    print "static " type " switch_" head " {\n    return " cast "route_switch(" id ")" tail "\n}\n"
    print "static " type " time_" head " {"
    print "    if (UNLIKELY(!timer_is_ready(" id ")))\n        return " cast "entry_wrappers[" id "]" tail
    print "    timer_start(" id ", __builtin_dwarf_cfa());"
    print "    " type " result = " cast "library_next[" id "]" tail
    print "    return timer_stop(" id ") ? result : timer_stop_" type "(result);\n}\n"
    print "static " type " spare_" head " {"
    print "    if (UNLIKELY(!timer_is_ready(" id ") || !period_spares(" id ")))"
    print "        return " cast "entry_wrappers[" id "]" tail
    print "    period_start_untimed(" id ", __builtin_dwarf_cfa());"
    print "    " type " result = " cast "library_next[" id "]" tail
    print "    return period_stop_untimed(" id ") ? result : timer_stop_" type "(result);\n}\n"
    print "OUT_OF_LINE static " type " new_site_" head " {"
    print "    return " cast "site_make_recent(" id ", __builtin_dwarf_cfa())" tail "\n}\n"
    print "static " type " site_" head " {"
    print "    if (!site_guess_recent(" id ", __builtin_dwarf_cfa()))\n        return (new_site_" name tail
    print "    return " cast "SHARED_LOAD(site_targets[" id "])" tail "\n}\n"
}

function write_entries(    i) {
    print "#include \"job/mpi/period.h\"\n#include \"job/mpi/routes.h\"\n#include \"job/mpi/sites.h\"\n"
    for (i = 1; i <= function_count; i++)
        write_entry(functions[i])
    write_table("const any_function entry_points", "MPI_")
    write_table("const any_function entry_sites", "site_")
    write_table("const any_function entry_timers", "time_")
    write_table("const any_function entry_untimed", "spare_")
    write_table("const any_function entry_binding_detours", "from_binding_")
    write_table("const any_function entry_ahead_detours", "from_ahead_")
    write_table("const any_function entry_switches", "switch_")
    write_table("const any_function entry_askers", "ask_")
    write_table("any_function entry_targets", "ask_")
}

# Those that hand back a request, by the last parameter.
function returns_at_once(name) {
    return typed[name] ~ /MPI_Request *[*] *a[0-9]+$/ || rule[base_name(name)] ~ /^one_sided|^p2p_match[(][*]/
}

function mentions(text, argument) {
    return text ~ ("(^|[^A-Za-z0-9_])" argument "([^0-9]|$)")
}

# Statements that note the handles that `text` names. Only a trace needs those that `counted` lacks.
function notes(name, text, counted,    parameters, count, i, types, statement, all) {
    count = split(typed[name], parameters, ", ")
    for (i = 1; i <= count; i++) {
        statement = ""
        if (!mentions(text, "a" i))
            continue
        if (parameters[i] ~ /^MPI_Comm a[0-9]+$/)
            statement = "SHARED_STORE(handles->comm, a" i ");"
        else if (parameters[i] ~ /^MPI_Datatype a[0-9]+$/)
            statement = "SHARED_STORE(handles->types[" types++ "], a" i ");"
        else if (parameters[i] ~ /MPI_Datatype/ && all !~ /every_type/)
            statement = "handles_note_every_type(handles, true);"
        if (statement != "")
            all = all "        " (mentions(counted, "a" i) ? "" : "if (!call->lean)\n            ") statement "\n"
    }
    if (types > 2)
        fail("the rule of MPI_" name " names more than two datatypes")
    return all
}

function write_notes(noted) {
    if (noted != "")
        print "    struct handles *handles = call_handles(call);\n    if (LIKELY(call->counts)) {\n" noted "    }"
}

function write_counting_wrapper(name,    after, first, failed_call, status, noted) {
    after = expanded(rule[base_name(name)], name)
    first = expanded(before[base_name(name)], name)
    failed_call = expanded(on_failure[base_name(name)], name)
    print "HOT_INLINE int body_" name "(struct call *call, " typed[name] ") {"
    # Asked first: once a helper has had the call's address, the compiler forgets that it is lean.
    if (gsub(/TRACED\(/, "TRACED_IF(traced, ", after) + gsub(/TRACED\(/, "TRACED_IF(traced, ", first) || failed_call != "")
        print "    bool traced = IS_TRACED(call);"
    if (match(after, /STATUS\(a[0-9]+\)/)) {
        status = substr(after, RSTART + 7, RLENGTH - 8)
        after = substr(after, 1, RSTART - 1) status substr(after, RSTART + RLENGTH)
        print "    MPI_Status own_status;"
        print "    if (call->counts && " status " == MPI_STATUS_IGNORE)\n        " status " = &own_status;"
    }
    if (first != "")
        print "    int before = call->counts ? " first " : 0;"
    noted = notes(name, after, expanded(counted_text[base_name(name)], name))
    write_notes(noted)
    print "    int result = CALL_MPI(call, " name ", " arguments[name] ");"
    if (noted != "")
        print "    call_begin_counting(call, handles);"
    print "    if (LIKELY(call->counts) && LIKELY(result == MPI_SUCCESS)) {\n        " after ";"
    if (noted ~ /every_type/)
        print "        handles_note_every_type(handles, false);"
    print "    } else if (call->counts) {"
    if (failed_call != "")
        print "        if (traced)\n            " failed_call ";"
    if (noted != "")
        print "        handles_drop_notes(handles_current());"
    print "    }"
    if (noted != "")
        print "    call_end_counting(call, handles);"
    print "    " (returns_at_once(name) ? "call_end" : "call_end_waiting") "(call);\n    return result;\n}"
    print "CALL_WRAPPERS(" name ", (" typed[name] "), " arguments[name] ")\n"
}

function write_plain_wrapper(name,    after, noted) {
    after = name in traced ? expanded(traced[name], name) : ""
    noted = notes(name, after, after)
    print returns[name] " wrap_" name "(" typed[name] ") {"
    print "    struct call begun = CALL_BEGIN(" name "), *call = &begun;"
    if (before[name] != "")
        print "    TRACED(" expanded(before[name], name) ");"
    if (noted != "")
        print "    call->counts = IS_TRACED(call);"
    write_notes(noted)
    print "    " returns[name] " result = NEXT(" name ")(" arguments[name] ");"
    if (noted != "")
        print "    call_begin_counting(call, handles);"
    if (after != "")
        print "    if (IS_TRACED(call) && result == MPI_SUCCESS)\n        " after ";"
    if (noted != "")
        print "    else if (call->counts)\n        handles_drop_notes(handles);\n    call_end_counting(call, handles);"
    print "    call_end(call);\n    return result;\n}\n"
}

function write_wrappers(    i, name) {
    print "#include \"job/mpi/collectives.h\"\n#include \"job/mpi/p2p.h\"\n#include \"job/mpi/transfers.h\"\n"
    for (i = 1; i <= function_count; i++) {
        if (kind(functions[i]) == "COUNTED")
            write_counting_wrapper(functions[i])
        else if (kind(functions[i]) ~ /TIMED|TRIVIAL/)
            write_plain_wrapper(functions[i])
    }
    write_table("const any_function entry_wrappers", "wrap_")
    print "const any_function entry_counters[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        if (counts(name))
            print "    [FUNCTION_" name "] = (any_function)count_" name ","
    }
    print "};"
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
