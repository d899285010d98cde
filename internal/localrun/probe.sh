# shellcheck shell=sh disable=SC2034,SC2154
# Exercises all that the shell functions rely on. Neither the type nor any
# other program is on PATH, so a fall back to commands fails.
hidden=no
options=$-
shown=$awkward __cdist_probe '' "$awkward"
[ "$?" = 7 ] && [ -z "${shown+set}" ] && [ "$-" = "$options" ] || exit 1
(shown=$awkward __cdist_probe '' "$awkward") <<INPUT
input
INPUT
[ "$?" = 7 ]
