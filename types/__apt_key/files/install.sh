# shellcheck shell=sh disable=SC2154
# Makes $keyring from what "$fetch" prints. APT ignores the staged file's name.
staged=$keyring.cdist-staged
trap 'rm -rf "$staged" "$staged.home"' EXIT

from_copy() { binary_keys "$keyring.cdist"; }

from_server() {
	rm -rf "$staged.home"
	mkdir -m 700 "$staged.home"
	status=0
	timeout 30 gpg --batch --homedir "$staged.home" --keyserver "$keyserver" --recv-keys -- "$keyid" >&2 &&
		gpg --batch --homedir "$staged.home" --export -- "$keyid" || status=$?
	gpgconf --homedir "$staged.home" --kill all >&2 || :
	return "$status"
}

# A keyring starts with the tag of a public key packet, in the old or new format.
if "$fetch" >"$staged" && od -A n -t x1 -N 1 "$staged" | grep -q -e '9[89a]' -e c6; then
	chmod 0444 "$staged"
	mv -f "$staged" "$keyring"
else
	printf '%s\n' "$origin gave no OpenPGP public key, so $keyring stays as it was" >&2
	[ "$discard" = no ] || rm -f "$keyring.cdist"
	exit 1
fi
