# The part of the generator that serves watch.h. It reads watch_rules.txt, and uses the tables and
# helpers of generate.awk. Its own tables are indexed by a function's name:
#
#   watch_before, watch_after    the fields of its row

function add_collective_watch(name, text, after,    handle, same_as, words_of, nonblocking) {
    split(text, words_of, " ")
    handle = words_of[2]
    sub(/^collective [^ ]+ */, "", text)

    same_as = name
    if (words_of[3] == "as") {
        same_as = words_of[4]
        sub(/^as [^ ]+ */, "", text)
    }

    text = ", HANDLE_BITS(" handle "), (struct agreed){" (text == "" ? 0 : text) "})"
    watch_before[name] = "watch_collective(call, FUNCTION_" same_as text
    watch_after[name] = after
    if (handle != "$COMM" || after != "")
        return

    nonblocking = "I" tolower(substr(name, 1, 1)) substr(name, 2)
    watch_before[nonblocking] = "watch_collective(call, FUNCTION_" nonblocking text
    watch_after[nonblocking] = "watch_post_collective(call, *$LAST)"
    watch_before[name "_init"] = "watch_collective(call, FUNCTION_" name "_init" text
}

function read_watch_rule(line,    fields, names, count, i) {
    split(line, fields, /[|]/)
    count = split(fields[1], names, " ")

    for (i = 1; i <= count; i++) {
        if (trim(fields[2]) ~ /^collective /) {
            add_collective_watch(names[i], trim(fields[2]), trim(fields[3]))
        } else {
            watch_before[names[i]] = trim(fields[2])
            watch_after[names[i]] = trim(fields[3])
        }
    }
}

function has_watch_rule(name) {
    return base_name(name) in watch_before
}

function makes_request(name) {
    return typed[name] ~ /MPI_Request *[*] *a[0-9]+$/ && kind(name) != "BY_HAND"
}

function is_watched(name) {
    return has_watch_rule(name) || counts(name) || makes_request(name)
}

function watch_text_before(name) {
    if (!has_watch_rule(name))
        return "watch_other(call)"
    return expanded(watch_before[base_name(name)], name)
}

function watch_text_after(name) {
    if (has_watch_rule(name))
        return expanded(watch_after[base_name(name)], name)
    return makes_request(name) ? "watch_post_unknown(call, *a" arity[name] ")" : ""
}

# A rule's declarations must outlast its first half, so they stand outside the test.
function write_watch_before(name,    text, statements, count, i) {
    if (!is_watched(name))
        return

    text = watch_text_before(name)
    print "    bool watches = call->watches;"
    if (text " " watch_text_after(name) ~ /[(]site,/)
        print "    uint32_t site = watches ? watch_site(call) : 0;"

    count = text == "poll" ? 0 : split(text, statements, "; ")
    for (i = 1; i <= count; i++) {
        if (statements[i] ~ /^[a-z0-9_]+ [a-z_]+ = /)
            print "    " statements[i] ";"
        else
            print "    if (watches)\n        " statements[i] ";"
    }
}

function write_watch_after(name,    before) {
    if (!is_watched(name))
        return

    before = watch_text_before(name)
    print "    if (watches && LIKELY(result == MPI_SUCCESS)) {"
    if (before != "poll")
        print "        watch_leave(call);"
    if (before ~ /BLOCK[(]/)
        print "        watch_finish_collective(call);"
    if (watch_text_after(name) != "")
        print "        " watch_text_after(name) ";"
    print "    } else if (watches) {\n        watch_fail();\n    }"
}

function write_watch_table(    i, name) {
    print "const any_function entry_watchers[FUNCTION_COUNT] = {"
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        if (is_watched(name))
            print "    [FUNCTION_" name "] = (any_function)watch_" name ","
    }
    print "};"
}
