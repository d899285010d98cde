# shellcheck shell=sh
# cdist_os KERNEL prints cdist's name for the system, with builtins only. It is
# shell rather than Go because sites' explorers call it before any answer has
# reached the controller.

cdist_has_line() {
	[ -r "$1" ] || return 1
	while IFS= read -r line || [ -n "$line" ]; do
		case $line in "$2"*) return 0 ;; esac
	done <"$1"
	return 1
}

cdist_os() {
	etc=${cdist_sysroot-}/etc
	# NAME:FILE[:START OF A LINE]. A derivative comes before its parent, whose
	# files it also ships.
	for sign in amazon:system-release:Amazon archlinux:arch-release \
		cdist-preos:cdist-preos guixsd:../gnu/store \
		ubuntu:lsb-release:DISTRIB_ID=Ubuntu devuan:devuan_version \
		debian:debian_version gentoo:gentoo-release openwrt:openwrt_version \
		owl:owl-release scientific:redhat-release:Scientific \
		centos:redhat-release:CentOS fedora:redhat-release:Fedora \
		mitel:redhat-release:Mitel redhat:redhat-release suse:SuSE-release \
		slackware:slackware-version 'checkpoint:cp-release:Check Point Gaia'; do
		file=${sign#*:}
		case $file in
		*:*) cdist_has_line "$etc/${file%%:*}" "${file#*:}" || continue ;;
		*) [ -e "$etc/$file" ] || continue ;;
		esac
		echo "${sign%%:*}"
		return
	done

	case $1 in
	Darwin) name=macosx ;;
	FreeBSD) name=freebsd ;;
	NetBSD) name=netbsd ;;
	OpenBSD) name=openbsd ;;
	SunOS) name=solaris ;;
	*) name=$(cdist_os_release_id "$etc/os-release") ;;
	esac
	printf '%s\n' "${name:-unknown}"
}

cdist_os_release_id() {
	[ -r "$1" ] || return 0
	id=
	while IFS='=' read -r key text || [ -n "$key" ]; do
		text=${text#[\"\']}
		text=${text%[\"\']}
		case "$key= $text " in
		ID=*) id=$text ;;
		ID_LIKE=*' suse '*) id=suse && break ;;
		esac
	done <"$1"
	printf '%s\n' "$id"
}
