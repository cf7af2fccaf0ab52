# Reads the rules and the declarations of mpi.h, for generate.awk.
#
# Functions are named without "MPI_". These tables are indexed by a function's name:
#
#   returns, arity     its return type, and how many parameters it has
#   typed              its parameters, named a1, a2 and so on
#   words, arguments   the same as machine words, and their names alone
#   rule, traced       what runs after it has succeeded: always, or only in a traced process
#   counted_text       the part of the rule whose handles the lean wrapper needs
#   before, on_failure the third and fourth fields of its row
#   is_posting         whether it counts bytes that may have to be taken back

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
