# Reads the explorer's answer, and the wanted entries on stdin. Prints lines of
#   remove KEY           an entry to remove
#   add ENTRY SHOWN      an entry to set, with X as given and as it turns out
#   keep ENTRY           a mask that setfacl must not compute anew
# with tabs between. A key is an entry without its permissions.

function refuse(why) {
	print ENVIRON["origin"] ":" FNR ": " why | "cat >&2"
	failed = 1
	exit 1
}

function trim(text) {
	sub(/^[ \t]+/, "", text)
	sub(/[ \t]+$/, "", text)
	return text
}

# getfacl escapes spaces and backslashes in names.
function plain(name) {
	gsub(/\\040/, " ", name)
	gsub(/\\134|\\\\/, "\\", name)
	return name
}

function spell(rights) {
	if (rights ~ /^[0-7]$/) return substr("-----x-w--wxr--r-xrw-rwx", 3 * rights + 1, 3)
	return (rights ~ /r/ ? "r" : "-") (rights ~ /w/ ? "w" : "-") (rights ~ /x/ ? "x" : rights ~ /X/ ? "X" : "-")
}

# parse sets key, rights and is_default, and tells whether the text is an entry.
function parse(text,    field, count, tag) {
	is_default = sub(/^d(efault)?:/, "", text)
	count = split(text, field, ":")
	tag = trim(field[1])
	if (tag == "u") tag = "user"
	if (tag == "g") tag = "group"
	if (tag == "m") tag = "mask"
	if (tag == "o") tag = "other"
	if (tag == "mask" || tag == "other") {
		if (count != 2 && (count != 3 || trim(field[2]) != "")) return 0
		key = tag ":"
	} else if ((tag == "user" || tag == "group") && count == 3) {
		key = tag ":" plain(trim(field[2]))
	} else {
		return 0
	}
	rights = trim(field[count])
	if (rights !~ /^([0-7]|[-rwxX]+)$/) return 0
	rights = spell(rights)
	return 1
}

function want(name, rights, implied) {
	if (name ~ /^default:/ && ENVIRON["os"] == "freebsd") return
	if (!(name in wanted)) order[++wishes] = name
	else if (implied) return
	wanted[name] = rights
}

BEGIN {
	is_directory = ENVIRON["kind"] == "directory"
	while ((getline line < ENVIRON["findings"]) > 0) {
		if (line == "numeric") numeric = 1
		sub(/[ \t]*#.*/, "", line)
		if (!parse(line)) continue
		if (is_default) key = "default:" key
		if (numeric) number[++numbers] = key
		else named[++entries] = key
		found[key] = rights
	}
}

{
	line = $0
	if (FNR == 1) sub(/^\357\273\277/, "", line)
	gsub(/#[^\r]*/, "", line)
	count = split(line, item, /[,\r]/)
	for (i = 1; i <= count; i++) {
		text = trim(item[i])
		if (text == "") continue
		if (!parse(text)) refuse("not an ACL entry such as user:alice:r-x: " text)
		if (ENVIRON["both"] && is_directory) {
			want("default:" key, rights, !is_default)
			want(key, rights, is_default)
		} else if (ENVIRON["both"] || !is_default) {
			want(key, rights, is_default)
		} else if (is_directory) {
			want("default:" key, rights, 0)
		} else {
			refuse("only a directory has default entries: " text)
		}
	}
}

END {
	if (failed) exit 1
	for (i = 1; ENVIRON["prune"] && i <= entries; i++) {
		if (named[i] ~ /:$/ || named[i] in wanted || number[i] in wanted) continue
		print "remove\t" named[i]
		changes++
	}
	for (i = 1; i <= wishes; i++) {
		key = order[i]
		rights = wanted[key]
		sub(/X/, is_directory ? "x" : "-", rights)
		if (key in found && found[key] == rights) {
			if (key ~ /^(default:)?mask:$/) masks = masks "keep\t" key ":" rights "\n"
			continue
		}
		print "add\t" key ":" (is_directory ? wanted[key] : rights) "\t" key ":" rights
		changes++
	}
	if (changes) printf "%s", masks
}
