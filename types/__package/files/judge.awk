# Holds the records of the file "declared" against listings, and answers a question:
#   names    the identities to list
#   plan     "lost|moved|brought PACKAGE REASON" for each thing wrong with a simulation
#   result   what is wrong after the change
#   removed  a note on the packages that went without having been asked to
# A listing's package= is the name in simulations, if not the id, and exact= is a
# version that is part of the identity. Of records with member=, all are needed.

function get(file, r, name) { return first[file, r, name] }

function matches(text, glob) {
	gsub(/[.+$(){}|]/, "[&]", glob)
	gsub(/\^/, "\\^", glob)
	gsub(/\*/, ".*", glob)
	gsub(/\?/, ".", glob)
	return text ~ ("^" glob "$")
}

function has(file, r, name, glob,    values, i) {
	for (i = split(all[file, r, name], values, "\n"); i > 1; i--) if (matches(values[i], glob)) return 1
	return 0
}

# A simulation gives only the longest spelling of a version.
function is_version(version, glob,    short) {
	short = version
	sub(/-[^-]*$/, "", short)
	if (matches(version, glob) || matches(short, glob)) return 1
	if (sub(/^[0-9]+:/, "", version)) return is_version(version, glob)
	return glob ~ /^0:/ && is_version(version, substr(glob, 3))
}

function package(file, r) { return get(file, r, "package") != "" ? get(file, r, "package") : get(file, r, "id") }

function selected(file, r, d, name) { return !((file, r, name) in all) || has(file, r, name, get("declared", d, name)) }

# find(FILE, D, INTO): count the records that are about declaration D, as cdist does.
function find(file, d, into,    id, version, list, i, r, n) {
	id = get("declared", d, "id")
	version = get("declared", d, "version")
	for (i = split(answers[file, id], list, " "); i > 0; i--) {
		r = list[i]
		if (!selected(file, r, d, "ptype") || !selected(file, r, d, "flavor") || get(file, r, "remains") != "") continue
		if (absent[d] && get(file, r, "id") != id && get(file, r, "id") in kept) continue
		# Where versions stand side by side, records have an empty one too.
		if (version != "" && (!absent[d] || has(file, r, "version", "")) && !has(file, r, "version", version)) continue
		into[++n] = r
	}
	return n + 0
}

function is_removed(r,    name, versions, i) {
	name = package("now", r)
	for (i = split(removes[name], versions, "\n"); i > 1; i--) if (versions[i] == "" || has("now", r, "version", versions[i])) return 1
	return 0
}

function judge_plan(d,    id, who, n, found, r, name, version, objection, virtual) {
	id = get("declared", d, "id")
	who = get("declared", d, "__object")
	n = find("now", d, found)
	if (absent[d]) {
		if (!n && id in adds && get("declared", d, "ptype") ~ /^(package)?$/)
			print "brought", adds[id], "install " adds[id] ", which " who " declares absent"
		return
	}
	version = get("declared", d, "version")
	virtual = 1
	for (r = 1; r <= n; r++) {
		if (get("now", found[r], "id") == id) virtual = 0
		if (version == "") version = get("now", found[r], "exact")
	}
	for (; n > 0; n--) {
		name = package("now", found[n])
		if (is_removed(found[n]))
			objection = "lost " name " remove " name ", which " who " declares"
		else if (version != "" && name in moves && !is_version(moves[name], version))
			objection = "moved " name " take " name " to " moves[name] ", but " who " declares " version
		else if (get("now", found[n], "member") == "")
			return
	}
	if (objection != "" && !(objection ~ /^lost/ && virtual && id in provided)) print objection
}

# lack(FILE, D): why the listing does not satisfy a present declaration, or nothing.
function lack(file, d,    n, found, flaw) {
	flaw = "not installed as declared"
	for (n = find(file, d, found); n > 0; n--) if ((flaw = get(file, found[n], "flaw")) ~ /^(automatic)?$/) return ""
	return flaw
}

function judge_result(d,    id, who, ours, found, flaw) {
	id = get("declared", d, "id")
	who = get("declared", d, "__object")
	ours = get("declared", d, "__turn") == "now"
	if (absent[d]) {
		if ((ours || !find("before", d, found)) && find("now", d, found))
			print package("now", found[1]) " is installed, but " who " declares it absent"
		return
	}
	# Listings do not know every spelling that a manager takes, such as "a >= 1".
	ours = ours && id ~ /^[A-Za-z0-9._+-]+$/ && get("declared", d, "ptype") ~ /^(package)?$/
	if ((ours || lack("before", d) == "") && (flaw = lack("now", d)) != "") print id " is " flaw ", but " who " wants it"
}

function note_removed(    d, n, found, r, name, spared, names) {
	for (d = 1; d <= count["declared"]; d++) {
		if (!absent[d] || get("declared", d, "__turn") == "other") continue
		# What only provides the name was not asked for by its own, and so is named.
		for (n = find("before", d, found); n > 0; n--)
			if (get("before", found[n], "id") == get("declared", d, "id")) spared[package("before", found[n])]
	}
	for (r = 1; r <= count["all-now"]; r++) spared[package("all-now", r)]
	for (r = 1; r <= count["all-before"]; r++) {
		name = package("all-before", r)
		if (!(name in spared)) names = names " " name
		spared[name]
	}
	if (names != "") print "cdist-note: also removed" names
}

FILENAME == "plan" {
	if ($1 == "-") removes[$2] = removes[$2] "\n" $3
	if ($1 == "~") moves[$2] = $3
	if ($1 == "+") for (i = 2; i <= NF; i++) if (i != 3) adds[$i] = $2
	next
}

FILENAME == "provided" {
	for (i = split($0, words, /[ \t,]+/); i > 0; i--) provided[words[i]]
	next
}

(i = index($0, "=")) {
	key = substr($0, 1, i - 1)
	value = substr($0, i + 1)
	if (key == "id") count[FILENAME]++
	row = count[FILENAME]
	if (key == "id" || key == "aka") answers[FILENAME, value] = answers[FILENAME, value] " " row
	if (!((FILENAME, row, key) in all)) first[FILENAME, row, key] = value
	all[FILENAME, row, key] = all[FILENAME, row, key] "\n" value
}

END {
	for (row = 1; row <= count["declared"]; row++) {
		absent[row] = get("declared", row, "state") == "absent"
		if (!absent[row]) kept[get("declared", row, "id")]
	}
	for (row = 1; row <= count["declared"]; row++) {
		if (question == "names") print get("declared", row, "id")
		if (get("declared", row, "__turn") == "purge") continue
		if (question == "plan") judge_plan(row)
		if (question == "result") judge_result(row)
	}
	if (question == "removed") note_removed()
}
