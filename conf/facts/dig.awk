# Prints the part of a custom fact that $wanted names (".key.key", or nothing for
# all of it), given the outputs that make up the fact. Exits 1 if it has none.

function skip() { sub(/^[ \t\r\n,:]+/, "", rest) }

function take(count,    token) {
	token = substr(rest, 1, count)
	rest = substr(rest, count + 1)
	return token
}

function string(    text, mark) {
	take(1)
	while (match(rest, /["\\]/)) {
		text = text take(RSTART - 1)
		if (take(1) == "\"") break
		mark = take(1)
		if (mark == "u") text = text character(take(4))
		else text = text (mark == "n" ? "\n" : mark == "t" ? "\t" : mark == "r" ? "\r" : mark)
	}
	return text
}

function hex(digits,    i, code) {
	for (i = 1; i <= 4; i++) code = code * 16 + index("123456789abcdef", tolower(substr(digits, i, 1)))
	return code
}

# The UTF-8 bytes of a \u escape, or of a pair of them.
function character(digits,    code, text, lead) {
	code = hex(digits)
	if (code >= 55296 && code < 56320) code = 65536 + (code - 55296) * 1024 + hex(substr(take(6), 3)) - 56320
	if (code < 128) return sprintf("%c", code)
	for (lead = 64; code >= lead; lead /= 2) {
		text = sprintf("%c", 128 + code % 64) text
		code = int(code / 64)
	}
	return sprintf("%c", 256 - 2 * lead + code) text
}

# Reads one JSON value and returns it as `cdist fact` prints it. Sets "nested"
# if it is a map or a list.
function parse(path,    before, opening, count, text, deep) {
	skip()
	before = rest
	opening = substr(rest, 1, 1)
	if (opening == "{" || opening == "[") {
		take(1)
		for (skip(); rest != "" && rest !~ /^[]}]/; skip()) {
			text = text (count ? "\n" : "") parse(path "." (opening == "{" ? string() : count + 0))
			count++
			deep = deep || nested
		}
		take(1)
		if (opening == "{" || deep) text = substr(before, 1, length(before) - length(rest))
	} else if (opening == "\"") text = string()
	else text = take(match(rest, /[], \t\r\n}]/) > 1 ? RSTART - 1 : length(rest))
	nested = opening == "{" || opening == "["
	if (path == wanted) keep(text, opening == "{" || opening == "[")
	return text
}

# Chunks add to a list or a map, but replace a scalar.
function keep(text, adds) {
	answer = (found && adds ? answer "\n" : "") text
	found = 1
}

function finish(    count, lines, i, name, whole) {
	sub(/^[ \t\r\n]+/, "", rest)
	sub(/[ \t\r\n]+$/, "", rest)
	whole = rest
	if (rest ~ /^(\{[ \t\r\n]*["}]|\[[ \t\r\n]*([]["{0-9-]|true|false))/ && rest ~ /[]}]$/) parse("")
	else if (wanted == "") keep(whole, 1)
	else for (count = split(whole, lines, "\n"); i++ < count;) {
		name = lines[i]
		if (sub(/[ \t]*=.*/, "", name) && "." name == wanted) {
			sub(/^[^=]*=[ \t]*/, "", lines[i])
			keep(lines[i], 0)
		}
	}
	rest = ""
}

BEGIN { wanted = ENVIRON["wanted"] }
FNR == 1 && NR > 1 { finish() }
{ rest = rest $0 "\n" }
END {
	finish()
	if (!found) exit 1
	print answer
}
