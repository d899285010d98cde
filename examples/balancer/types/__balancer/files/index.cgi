#!/bin/sh
# Passes on the front page of a random member that answers.
for url in $(echo "$POOL" | busybox shuf); do
	if page=$(busybox wget -q -O - "$url"); then
		printf 'Content-Type: text/html\r\n\r\n%s\n' "$page"
		exit
	fi
done
printf 'Status: 503 Service Unavailable\r\n\r\n'
