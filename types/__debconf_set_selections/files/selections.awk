# Prints the message for each selection, and refuses what debconf would only warn about.
{ sub(/\r$/, "") }
/\r/ {
	print "the lines of the selections end in a carriage return alone; save them with Unix line endings" >"/dev/stderr"
	exit 1
}
sub(/\\$/, "") { held = held $0; next }
{ $0 = held $0; held = "" }
NF == 0 || $1 ~ /^#/ { next }
$3 !~ /^(string|password|boolean|select|multiselect|note|text|title|error|seen)$/ {
	print "line " NR " of the selections is not OWNER QUESTION TYPE ANSWER, with a type such as string, boolean or select" >"/dev/stderr"
	exit 1
}
{ print "set", $1, $2, $3, ($3 == "password" ? "" : $4) }
