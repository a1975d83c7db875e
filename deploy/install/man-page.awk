# Turns one --help text into roff. Its first unindented line is the summary.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

/^Usage:/ { getline; usage = $0; sub(/^ +/, "", usage); next }
/^Commands:/ { heading = "COMMANDS"; next }
/Options:$/ { heading = "OPTIONS"; next }
/^$/ { next }

/^  [^ ].*  / {
    sub(/^ +/, "")
    match($0, /  +/)
    items = items ".TP\n.B " escaped(substr($0, 1, RSTART - 1)) "\n"
    items = items escaped(substr($0, RSTART + RLENGTH)) "\n"
    next
}

summary == "" { summary = $0; next }
{ details = details escaped($0) "\n" }

END {
    printf ".TH %s 1 \"\" \"%s\"\n", toupper(name), version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", name, summary, escaped(usage)
    if (details != "") printf ".SH DESCRIPTION\n%s", details
    printf ".SH %s\n%s", heading, items
    print ".SH SEE ALSO\n.BR ulam (1),\nand the manual in\n.IR share/doc/ulam ."
}
