# shellcheck shell=sh disable=SC2016,SC2154
has() { command -v "$1" >/dev/null; }

fail() {
	printf '%s\n' "$*"
	exit 1
}

# exchange HOST PORT: send the input, and print the answer.
exchange() {
	if has bash; then
		bash -c 'exec 3<>"/dev/tcp/$0/$1" && cat >&3 && exec cat <&3' "$1" "$2"
	else
		# A server may take the end of the input for a client that has left.
		{ cat && until [ -e "$answer.end" ]; do sleep 1; done; } | { nc "$1" "$2" || :; : >"$answer.end"; }
	fi
}

# request: ask for $url, and set $status and $location.
request() {
	if [ "${url%%:*}" != http ] || ! { has bash || has nc; }; then
		: >"$__object/hopeless"
		fail "for $url, the target needs curl or wget"
	fi
	rest=${url#*://}
	rest=${rest%%#*}
	site=${rest%%[/?]*}
	path=${rest#"$site"}
	path=/${path#/}
	server=${site##*@}
	host=${server%:*} port=${server##*:}
	case $server in *]) host=$server port=80 ;; *:*) ;; *) port=80 ;; esac
	host=${host#[}
	answer=$__object/answer
	rm -f "$answer" "$answer.end"
	{
		printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n' "$path" "$server"
		case $site in *@*) printf 'Authorization: Basic %s\r\n' "$(unescape "${site%@*}" | base64 | tr -d '\n')" ;; esac
		printf '\r\n'
	} | exchange "${host%]}" "$port" | {
		head_of >"$answer"
		: >"$answer.end"
	}
	status=$(sed -n '1s|^HTTP/[0-9.]* \([0-9]*\).*|\1|p' "$answer")
	location=$(sed -n 's/^[Ll][Oo][Cc][Aa][Tt][Ii][Oo][Nn]: *//p' "$answer")
}

head_of() {
	cr=$(printf '\r')
	while IFS= read -r line && [ -n "${line%"$cr"}" ]; do printf '%s\n' "${line%"$cr"}"; done
}

unescape() {
	text=$1
	while :; do
		case $text in *%[0-9A-Fa-f][0-9A-Fa-f]*) ;; *) break ;; esac
		printf %s "${text%%%[0-9A-Fa-f][0-9A-Fa-f]*}"
		text=${text#*%}
		printf %b "\\0$(printf %o "0x${text%"${text#??}"}")"
		text=${text#??}
	done
	printf %s "$text"
}

ask_by_hand() {
	for _ in 0 1 2 3 4 5 6 7 8 9 10; do
		request
		case $status:$location in
		30[12378]:http://* | 30[12378]:https://*) url=$location ;;
		30[12378]://*) url=http:$location ;;
		30[12378]:/*) url=http://$site$location ;;
		30[12378]:?*) path=${path%%\?*} && url=http://$site${path%/*}/$location ;;
		*) break ;;
		esac
	done
}

IFS= read -r url <"$__object/parameter/url"
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
status=
if has curl; then
	status=$(curl -q -gsSL --max-redirs 10 -o /dev/null -w '%{http_code}' "$url") || status=
elif has wget; then
	# GNU's own retries would outlast the try, and BusyBox may know no option against them.
	printf '%s\n' tries=1 use_proxy=off >"$__object/wgetrc"
	WGETRC=$__object/wgetrc wget -O /dev/null "$url" 2>"$__object/answer" && exit
	grep -iE 'error|fail|^wget:' "$__object/answer" || :
else
	ask_by_hand
fi
case $status in
2??) ;;
'') fail "$url gives no good answer" ;;
*) fail "$url answers with status $status" ;;
esac
