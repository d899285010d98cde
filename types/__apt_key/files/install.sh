# shellcheck shell=sh disable=SC2154
# Makes $keyring from what "$fetch" prints.
staged=$__object/keyring
# The path of gpg's sockets must be short.
gpg_home=$cdist_work/payload/gpg

from_copy() { binary_keys "$keyring.cdist"; }

from_server() {
	rm -rf "$gpg_home"
	mkdir -m 700 "$gpg_home"
	status=0
	timeout 30 gpg --batch --homedir "$gpg_home" --keyserver "$keyserver" --recv-keys -- "$keyid" >&2 &&
		gpg --batch --homedir "$gpg_home" --export -- "$keyid" || status=$?
	gpgconf --homedir "$gpg_home" --kill all >&2 || :
	return "$status"
}

# A keyring starts with the tag of a public key packet, in the old or new format.
if "$fetch" >"$staged" && od -A n -t x1 -N 1 "$staged" | grep -q -e '9[89a]' -e c6; then
	cdist_install "$staged" "$keyring" '' 0444
else
	printf '%s\n' "$origin gave no OpenPGP public key, so $keyring stays as it was" >&2
	[ "$discard" = no ] || cdist_remove_tree "$keyring.cdist"
	exit 1
fi
