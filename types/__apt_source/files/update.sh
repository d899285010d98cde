# shellcheck shell=sh
# The time of the lists directory tells later runs whether this one got through.
if apt-get --quiet -o Acquire::Retries=1 -o Acquire::AllowReleaseInfoChange::Suite=true \
	-o Acquire::AllowReleaseInfoChange::Version=true update; then
	touch /var/lib/apt/lists
else
	touch -c -t 197001020000 /var/lib/apt/lists
	exit 1
fi
