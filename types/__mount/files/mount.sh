# shellcheck shell=sh disable=SC2154
# Brings the live mount to its state. The line is only written if this succeeds.

# parameter NAME: its value, without the escapes of fstab.
parameter() { LC_ALL=C sed -e 's/\\040/ /g' -e 's/\\011/	/g' -e 's/\\134/\\/g' "$__object/parameter/$1"; }

# look: asks the explorer again, and sets $mounted, $finding and $detail.
look() {
	detail=$(sh -e "$__type/explorer/mounted")
	mounted=${detail%%[!a-z]*}
	detail=${detail#"$mounted"}
	detail=${detail#?}
	finding=${detail%% *} detail=${detail#* }
}

state=$(parameter state) device=$(parameter device) type=$(parameter type) options=$(parameter options) file=$(parameter file)
if [ -f "$__object/parameter/path" ]; then path=$(parameter path); else path=$(printf '%s\n' "$__object_id" | sed 's/\\040/ /g'); fi
path=/${path#/}
case $device in /[!/]*) cdist_resolve "$device" ;; esac
cdist_resolve "$path"
point=$cdist_real

look
if [ "$state" = absent ]; then
	[ "$mounted" = no ] || umount "$point"
	look
	[ "$mounted" = no ] || cdist_fail "another file system was hidden at $path, and is still mounted; run again to unmount that too"
	exit 0
fi

if [ "$mounted" = no ]; then
	made=
	[ -e "$point" ] || { (cdist_enter "$point" && umask 022 && mkdir -p "$cdist_here") || exit; made=yes; }
	trap '[ "$mounted" = no ] || umount "$point"; [ -z "$made" ] || rmdir "$point"' EXIT
	if [ "$device $type $file" = 'none auto /etc/fstab' ] && [ ! -f "$__object/parameter/nofstab" ]; then
		mount "$path"
	else
		mount -t "$type" -o "$options" -- "$device" "$point"
	fi
	look
	[ "$mounted" = yes ] || cdist_fail "mount reported no error, but nothing is mounted at $path; for a device that may be missing, use __fstab"
	[ "$finding" != changed ] || finding=
fi

# BusyBox also needs this after a bind mount, whose flags it does not set.
if [ "$finding" = differs ] || [ "$finding" = changed ]; then
	case $(uname) in Linux) again=remount ;; *) again=update ;; esac
	if mount -o "$again,${detail%% *}" "$point"; then look; else finding=differs; fi
	[ "$finding" != differs ] ||
		cdist_fail "$path did not take the options $options while mounted; check them, or unmount it and run again, or use __fstab to change only the line"
fi
[ "$finding" != other ] || cdist_fail "$path has $detail mounted, not $device; unmount that and run again, or use __fstab to change only the line"
trap - EXIT
