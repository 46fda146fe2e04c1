#!/bin/sh
# Adds a build of dsda-doom to the table in builds/, from the source it was built from.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 ENGINE SOURCE_DIRECTORY" >&2; exit 2; }
script_directory=$(dirname "$0")
id=$(readelf -n "$1" | sed -n 's/.*Build ID: //p')
[ -n "$id" ] || { echo "$1 has no build id" >&2; exit 1; }
work_directory=$(mktemp -d)
trap 'rm -r "$work_directory"' EXIT
: >"$work_directory/config.h" # the headers include it, and none of its settings affects an offset
cc -O2 -I "$work_directory" -I "$2/prboom2/src" -o "$work_directory/offsets" "$script_directory/offsets.c"
{ echo "/* Made by offsets.sh from $(basename "$2"). */"; "$work_directory/offsets"; } >"$script_directory/builds/$id.h"
echo "wrote $script_directory/builds/$id.h"
