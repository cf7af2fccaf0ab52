# Writes mpi_entries.c, for generate.awk: the ways into a wrapper, and the lean wrappers that only time.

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
