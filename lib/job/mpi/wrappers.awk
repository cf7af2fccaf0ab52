# Writes mpi_wrappers.c, for generate.awk: the wrappers that count, trace or watch.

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

    if (returns_at_once(name))
        print "    call_post_bytes(call);"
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
    print "#define GENERATED_WRAPPERS"
    write_includes("abandoned_receives collectives p2p posts records transfers watch_collectives")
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
