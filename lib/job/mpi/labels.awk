# The part of the generator that serves labels.h. It goes by the types of a function's parameters,
# and uses the tables and helpers of generate.awk.

# The name of the first parameter whose declaration matches, or "".
function parameter_like(name, pattern,    parameters, count, i) {
    count = split(typed[name], parameters, ", ")
    for (i = 1; i <= count; i++) {
        if (parameters[i] ~ pattern)
            return "a" i
    }
    return ""
}

# What follows labels_guess_ or labels_of_ to give the label of a call, or "" if it has no handle.
function subject_of(name,    found) {
    if (name ~ /^(Wait|Test|Start|Cancel|Request_free)$/)
        return "requests(1, (const handle_bits *)a1)"
    if (name ~ /^(Wait|Test|Start|Request_get_status_)(all|any|some)$/)
        return "requests((int)a1, (const handle_bits *)a2)"
    if (name ~ /^Comm_(free|disconnect)$/)
        return "communicator(labels_handle_at(a1))"
    if (name ~ /^(Win_free|File_close)$/)
        return "other(labels_handle_at(a1))"
    if (name ~ /^(Mrecv|Imrecv)(_c)?$/)
        return "other(labels_handle_at(a4))"

    if ((found = parameter_like(name, "^MPI_Comm a[0-9]+$")) != "")
        return "communicator((handle_bits)" found ")"
    if ((found = parameter_like(name, "^MPI_(Win|File|Request) a[0-9]+$")) != "")
        return "other((handle_bits)" found ")"
    return ""
}

# Statements that pass `label` on to what a call has made, or "".
function labelling_of(name,    statements, made) {
    if (name == "Comm_set_name")
        return "records_rename(a1);"
    if (name == "Comm_get_parent")
        return "records_add_parent(*a1);"
    if (name ~ /^(Win_free|File_close)$/ || subject_of(name) ~ /^requests/)
        return ""

    if (name in traced && traced[name] ~ /^traced_creation/) {
        statements = expanded(traced[name], name) "; "
        sub(/^traced_creation[(]/, "records_add(call->node, label, ", statements)
    }

    if ((made = parameter_like(name, "^MPI_Request *[*] *a[0-9]+$")) != "")
        return statements "labels_set_request((const handle_bits *)" made ", label);"
    if ((made = parameter_like(name, "^MPI_(Win|File|Message) *[*] *a[0-9]+$")) == "" ||
        name ~ /^Mrecv/)
        return statements

    statements = "labels_set(&labels_of_others, HANDLE_BITS(*" made "), label);"
    return name == "Improbe" ? "if (*a4) " statements : statements
}

# These two go around the call of MPI, which may make calls that have labels of their own.
function write_label_reading(name) {
    if (labelling_of(name) ~ /[ (]label[,)]/)
        print "    uint32_t label = " (subject_of(name) == "" ? 0 : "call_label") ";"
}

function write_labelling(name,    wanted) {
    if (labelling_of(name) == "")
        return

    wanted = counts(name) ? "label" : "SHARED_LOAD(labels_are_on)"
    print "    if (" wanted " && LIKELY(result == MPI_SUCCESS)) {"
    print "        " labelling_of(name) "\n    }"
}

# As write_site_entries, with a node for each communicator.
function write_labelled_entries(name, id,    stack, target, body) {
    if (subject_of(name) == "")
        return

    stack = "ENTRY_CALLER(), __builtin_dwarf_cfa()"
    target = "site_make_labelled_recent(" id ", " stack ", labels_of_" subject_of(name) ")"
    write_function("OUT_OF_LINE static ", "new_label_", name, jump(name, target))

    body = "    uint64_t guess = labels_guess_" subject_of(name) ";\n"
    body = body jump_if("!site_guess_labelled_recent(" id ", " stack ", guess)", name,
                        "new_label_" name)
    body = body jump(name, "SHARED_LOAD(site_targets[" id "])")
    write_function("static ", "labelled_", name, body)
}

function write_label_tables(    i, name) {
    print "const any_function entry_labelled_sites[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        if (subject_of(name) != "")
            print "    [FUNCTION_" name "] = (any_function)labelled_" name ","
    }
    print "};"

    print "const bool labels_need_general_wrapper[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        if (labelling_of(name) != "" && !counts(name))
            print "    [FUNCTION_" name "] = true,"
    }
    print "};"
}

function write_handle_type() {
    print "\n/* An integer as wide as this MPI's handles. */"
    print "typedef " (has_int_handles ? "__UINT32_TYPE__" : "__UINTPTR_TYPE__") " handle_bits;"
}

FILENAME != ARGV[1] && /^typedef +int +MPI_Request *;/ { has_int_handles = 1 }
