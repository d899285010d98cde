# shellcheck shell=sh disable=SC2034,SC2154
# Only these two are sure to tell the compression from the content.
decompress=
case $(tar --version 2>/dev/null):$archive in
*'GNU tar'* | bsdtar*) ;;
*.gz | *.tgz) decompress=-z ;;
*.bz2 | *.tbz2) decompress=-j ;;
*.xz | *.txz) decompress=-J ;;
*.lzma) decompress=--lzma ;;
*.Z) decompress=-Z ;;
esac
