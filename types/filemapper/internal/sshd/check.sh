# shellcheck shell=sh
# Has sshd test the staged file $1, which is to replace $2. $3 is the main file if
# that is a fragment, and else empty. Only complaints that the edit brings count:
# sshd also fails for want of host keys, privileges or its directory in /run.
PATH=$PATH:/usr/sbin:/sbin:/usr/local/sbin
LC_ALL=C
export LC_ALL
command -v sshd >/dev/null || exit 0
said=$(sshd -t -f "$1" 2>&1) && exit 0

causes() {
	tr -d '\r' | sed -e '/: terminating, /d' -e '/load host key/d' -e '/[Dd]eprecated option/d' -e 's/^.* line [0-9]*: *//'
}

known=$({ sshd -t -f "$2"; sshd -t -f /dev/null; } 2>&1 | causes)
# Options that need each other may be in different fragments.
test -z "$3" || said=$(grep ' line [0-9]*:' <<END
$said
END
)
new=$(causes <<END | grep -v -x -F -e "${known:-.}" | grep .
$said
END
) || exit 0
cat >&2 <<END
sshd -t says: $new
END
exit 1
