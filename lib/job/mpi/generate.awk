# Writes one generated file. It is given the other .awk files too, and then rules.txt,
# watch_rules.txt and the preprocessed mpi.h. The variable `part` names the file:
#
#   mpi_functions.h    a number for each function, and the list as a macro; needs no mpi.h
#   mpi_wrappers.h     prototypes of the wrappers
#   mpi_entries.c      the exported MPI_* symbols
#   mpi_wrappers.c     the wrappers that record
#
# Functions are named without "MPI_". As is usual in awk, the parameters after a wide gap are a
# function's local variables. These tables are indexed by a function's name:
#
#   returns, arity     its return type, and how many parameters it has
#   typed              its parameters, named a1, a2 and so on
#   words, arguments   the same as machine words, and their names alone
#   rule, traced       what runs after it has succeeded: always, or only in a traced process
#   counted_text       the part of the rule whose handles the lean wrapper needs
#   before, on_failure the third and fourth fields of its row
#   is_posting         whether it counts bytes that may have to be taken back

function fail(message) {
    print "generate.awk: " message | "cat 1>&2"
    failed = 1
    exit 1
}

function trim(text) {
    gsub(/^[ \t]+|[ \t]+$/, "", text)
    return text
}

# One row stands for the blocking, the nonblocking and the persistent form.
function add_collective_rules(name, moved, root,    which, nonblocking, persistent) {
    which = "TRACER_" name ", $COMM, " (root == "" ? 0 : root)
    nonblocking = "I" tolower(substr(name, 1, 1)) substr(name, 2)
    persistent = name "_init"

    rule[name] = "collective_call(call, " moved ", " which ", NULL)"
    rule[nonblocking] = "collective_call(call, " moved ", " which ", $LAST)"
    rule[persistent] = "collective_init(" moved ", *$LAST); "
    rule[persistent] = rule[persistent] "TRACED(traced_track_collective(" which ", *$LAST))"

    counted_text[name] = counted_text[nonblocking] = counted_text[persistent] = moved
    is_posting[nonblocking] = 1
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
            add_collective_rules(name, substr(after, length("collective ") + 1), trim(fields[3]))
        } else if (after ~ /^traced( |$)/) {
            traced[name] = substr(after, length("traced ") + 1)
            before[name] = trim(fields[3])
        } else {
            rule[name] = counted_text[name] = after
            before[name] = trim(fields[3])
            on_failure[name] = trim(fields[4])
            is_posting[name] = after ~ /POSTED\(/
        }
    }
}

function without_attributes(text,    start, at, depth, character) {
    while ((start = index(text, "__attribute__")) > 0) {
        depth = 0
        for (at = start + length("__attribute__"); at <= length(text); at++) {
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

    # Intel's header lacks this const, so wrappers that are written by hand do too.
    sub(/^const MPI_Request/, "MPI_Request", type)

    # Entries pass every argument on as a machine word.
    if (type !~ /^(const )?(int|char|void|MPI_[A-Za-z0-9_]+)[ *]*(const[ *]*)?$/)
        fail("cannot read parameter " position " of MPI_" name ": " parameter)
    return trim(type) " a" position brackets
}

function read_declaration(text,    name, list, parameters, count, i) {
    text = without_attributes(text)
    if (!match(text, /PMPI_[A-Za-z0-9_]+ *\(/))
        return

    name = trim(substr(text, RSTART + length("PMPI_"), RLENGTH - length("PMPI_(")))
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

# A large-count twin has the rule of its plain function.
function base_name(name) {
    sub(/_c$/, "", name)
    return name
}

# As in targets.c.
function kind(name,    text) {
    text = rule[base_name(name)]
    if (text == "")
        return "TIMED"
    if (text == "trivial")
        return "TRIVIAL"
    if (text == "by hand")
        return "BY_HAND"
    if (text == "lifecycle")
        return "LIFECYCLE"
    return is_posting[base_name(name)] ? "POSTING" : "COUNTED"
}

function counts(name) {
    return kind(name) ~ /COUNTED|POSTING|BY_HAND/
}

# Replaces a rule's $N, $LAST and $COMM by the names of the function's parameters.
function expanded(text, name,    skipped) {
    skipped = length("MPI_Comm ")
    gsub(/\$LAST/, "a" arity[name], text)
    if (match(typed[name], /MPI_Comm a[0-9]+/))
        gsub(/\$COMM/, substr(typed[name], RSTART + skipped, RLENGTH - skipped), text)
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

# The C for a call of `target` with the entry's own arguments.
function forward(name, target) {
    return "((" word_type(name) " (*)(" words[name] "))" target ")(" arguments[name] ")"
}

function word_type(name) {
    return returns[name] == "double" ? "double" : "word"
}

function write_function(qualifiers, prefix, name, body) {
    print qualifiers word_type(name) " " prefix name "(" words[name] ") {\n" body "}\n"
}

# The C for a jump to `target`: always, or only under a condition.
function jump(name, target) {
    return "    return " forward(name, target) ";\n"
}

function jump_if(condition, name, target) {
    return "    if (" condition ")\n    " jump(name, target)
}

# The exported symbol, and the other ways in and on: see entry.h, routes.h and tool_calls.h.
function write_routing(name, id,    noting, to_target, cold) {
    noting = "    ENTRY_NOTE_CALLER();\n"
    to_target = noting jump(name, "SHARED_LOAD(entry_targets[" id "])")
    cold = "__attribute__((cold)) static "

    print "EXPORT " word_type(name) " MPI_" name "(" words[name] ");"
    write_function("", "MPI_", name, to_target)
    write_function(cold, "ask_", name, jump(name, "entry_choose_target(" id ")"))
    write_function("static ", "from_binding_", name,
                   "    route_enter(" id ", ROUTE_BINDING);\n" to_target)
    write_function("static ", "from_ahead_", name,
                   "    route_enter(" id ", ROUTE_AHEAD);\n" to_target)
    write_function(cold, "from_tool_", name,
                   noting jump(name, "tool_calls_choose_target(" id ", ENTRY_CALLER(), __builtin_dwarf_cfa())"))
    write_function("static ", "switch_", name, jump(name, "route_switch(" id ")"))
}

# A lean wrapper that counts no bytes.
function write_timer(name, id,    type, body) {
    type = word_type(name)

    body = jump_if("UNLIKELY(!timer_is_ready(" id "))", name, "entry_wrappers[" id "]")
    body = body "    timer_start(" id ", __builtin_dwarf_cfa());\n"
    body = body "    " type " result = " forward(name, "library_next[" id "]") ";\n"
    body = body "    return timer_stop(" id ") ? result : timer_stop_" type "(result);\n"
    write_function("static ", "time_", name, body)
}

# See sites.h.
function write_site_entries(name, id,    body) {
    write_function("OUT_OF_LINE static ", "new_site_", name,
                   jump(name, "site_make_recent(" id ", ENTRY_CALLER(), __builtin_dwarf_cfa())"))

    body = jump_if("!site_guess_recent(" id ", ENTRY_CALLER(), __builtin_dwarf_cfa())", name, "new_site_" name)
    body = body jump(name, "SHARED_LOAD(site_targets[" id "])")
    write_function("static ", "site_", name, body)
}

function write_entry(name,    id) {
    id = "FUNCTION_" name

    write_routing(name, id)
    write_timer(name, id)
    write_site_entries(name, id)
    write_labelled_entries(name, id)
}

function write_includes(headers,    names, count, i) {
    count = split(headers, names, " ")
    for (i = 1; i <= count; i++)
        print "#include \"job/mpi/" names[i] ".h\""
    print ""
}

function write_entries(    i) {
    write_includes("binding routes sites timer tool_calls")
    for (i = 1; i <= function_count; i++)
        write_entry(functions[i])

    write_table("const any_function entry_points", "MPI_")
    write_table("const any_function entry_sites", "site_")
    write_table("const any_function entry_timers", "time_")
    write_table("const any_function entry_binding_detours", "from_binding_")
    write_table("const any_function entry_ahead_detours", "from_ahead_")
    write_table("const any_function entry_tool_detours", "from_tool_")
    write_table("const any_function entry_switches", "switch_")
    write_table("const any_function entry_askers", "ask_")
    write_table("any_function entry_targets", "ask_")
    write_label_tables()
}

# Whether it never waits for another rank. Most such calls hand back a request as their last output.
function returns_at_once(name) {
    return typed[name] ~ /MPI_Request *[*] *a[0-9]+$/ ||
           rule[base_name(name)] ~ /^one_sided|^p2p_match[(][*]/
}

function mentions(text, argument) {
    return text ~ ("(^|[^A-Za-z0-9_])" argument "([^0-9]|$)")
}

# Statements that note the handles that `text` names: see handles.h. Those that `counted` does not
# name are needed only by a trace, so the lean wrapper skips them.
function notes(name, text, counted,    parameters, count, i, types, statement, all) {
    count = split(typed[name], parameters, ", ")
    for (i = 1; i <= count; i++) {
        if (!mentions(text, "a" i))
            continue

        if (parameters[i] ~ /^MPI_Comm a[0-9]+$/)
            statement = "SHARED_STORE(handles->comm, a" i ");"
        else if (parameters[i] ~ /^MPI_Datatype a[0-9]+$/)
            statement = "SHARED_STORE(handles->types[" types++ "], a" i ");"
        else if (parameters[i] ~ /MPI_Datatype/ && all !~ /every_type/)
            statement = "handles_note_every_type(handles, true);"
        else
            continue

        if (!mentions(counted, "a" i))
            statement = "if (!call->lean)\n            " statement
        all = all "        " statement "\n"
    }

    if (types > 2)
        fail("the rule of MPI_" name " names more than two datatypes")
    return all
}

function write_notes(noted) {
    if (noted == "")
        return

    print "    struct handles *handles = call_handles(call);"
    print "    if (LIKELY(call->counts)) {\n" noted "    }"
}

# Gives MPI a status of ours where the program ignores it. Returns the rule without its STATUS().
function write_own_status(after,    status) {
    if (!match(after, /STATUS\(a[0-9]+\)/))
        return after

    status = substr(after, RSTART + length("STATUS("), RLENGTH - length("STATUS()"))
    print "    MPI_Status own_status;"
    print "    if (call->counts && " status " == MPI_STATUS_IGNORE)"
    print "        " status " = &own_status;"
    return substr(after, 1, RSTART - 1) status substr(after, RSTART + RLENGTH)
}

function write_counting(name, after, failed_call, noted) {
    if (noted != "")
        print "    call_begin_counting(call, handles);"

    print "    if (LIKELY(call->counts) && LIKELY(call_has_succeeded(call, result))) {\n        " after ";"
    if (noted ~ /every_type/)
        print "        handles_note_every_type(handles, false);"

    print "    } else if (call->counts) {"
    if (failed_call != "")
        print "        if (traced)\n            " failed_call ";"
    if (noted != "")
        print "        handles_drop_notes(handles_current());"
    print "    }"

    write_watch_after(name)
    if (noted != "")
        print "    call_end_counting(call, handles);"
}

function write_counting_wrapper(name,    after, first, failed_call, traces, noted) {
    after = expanded(rule[base_name(name)], name)
    first = expanded(before[base_name(name)], name)
    failed_call = expanded(on_failure[base_name(name)], name)
    print "HOT_INLINE int body_" name "(struct call *call, " typed[name] ") {"

    # Asked first: once a helper has had the call's address, the compiler forgets that it is lean.
    traces = gsub(/TRACED\(/, "TRACED_IF(traced, ", after)
    traces += gsub(/TRACED\(/, "TRACED_IF(traced, ", first)
    if (traces || failed_call != "")
        print "    bool traced = IS_TRACED(call);"
    if (gsub(/POSTED\(/, "if (remembers) (", after))
        print "    bool remembers = REMEMBERS_POSTS(call);"

    after = write_own_status(after)
    if (first != "")
        print "    int before = call->counts ? " first " : 0;"
    noted = notes(name, after, expanded(counted_text[base_name(name)], name))
    write_notes(noted)

    write_label_reading(name)
    write_watch_before(name)
    print "    int result = CALL_MPI(call, " name ", " arguments[name] ");"
    write_labelling(name)
    write_counting(name, after, failed_call, noted)

    print "    " (returns_at_once(name) ? "call_end" : "call_end_waiting") "(call);"
    print "    return result;\n}"
    print "CALL_WRAPPERS(" name ", (" typed[name] "), " arguments[name] ")\n"
}

function write_plain_wrapper(name,    after, noted) {
    after = name in traced ? expanded(traced[name], name) : ""
    noted = notes(name, after, after)

    if (is_watched(name)) {
        print "HOT_INLINE int body_" name "(struct call *call, " typed[name] ") {"
    } else {
        print returns[name] " wrap_" name "(" typed[name] ") {"
        print "    struct call begun = CALL_BEGIN(" name "), *call = &begun;"
    }

    if (before[name] != "")
        print "    TRACED(" expanded(before[name], name) ");"
    if (noted != "")
        print "    call->counts = IS_TRACED(call);"
    write_notes(noted)

    write_label_reading(name)
    write_watch_before(name)
    if (is_watched(name))
        print "    int result = CALL_MPI(call, " name ", " arguments[name] ");"
    else
        print "    " returns[name] " result = NEXT(" name ")(" arguments[name] ");"
    write_labelling(name)

    if (noted != "")
        print "    call_begin_counting(call, handles);"
    if (after != "")
        print "    if (IS_TRACED(call) && result == MPI_SUCCESS)\n        " after ";"
    if (noted != "") {
        print "    else if (call->counts)\n        handles_drop_notes(handles);"
        print "    call_end_counting(call, handles);"
    }

    write_watch_after(name)
    print "    call_end(call);\n    return result;\n}"
    if (is_watched(name))
        print "CALL_WATCHED_WRAPPERS(" name ", (" typed[name] "), " arguments[name] ")"
    print ""
}

function write_wrappers(    i, name) {
    write_includes("collectives p2p posts records transfers watch_collectives")
    for (i = 1; i <= function_count; i++) {
        if (kind(functions[i]) ~ /COUNTED|POSTING/)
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
    write_watch_table()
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
