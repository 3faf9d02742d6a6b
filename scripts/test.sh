#!/bin/sh
# Runs the tests of the tier in JSA_TIER, passing the arguments to `go test`, and then lists the cells of the matrix that were skipped.
set -eu
cd "$(dirname "$0")/.."

JSA_SKIPPED=$(mktemp)
export JSA_SKIPPED
trap 'rm -f "$JSA_SKIPPED"' EXIT

packages=./...
if [ "${JSA_TIER:-}" = rest ]; then
	packages=$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/testing\/jvmtest/ { print $1 }')
fi

# A cached pass would say nothing about the JDKs, nor list what it skipped. Many tests wait more than they compute.
status=0
go test -count=1 -timeout 60m -parallel $((2 * $(nproc))) $packages "$@" || status=$?

if [ -s "$JSA_SKIPPED" ]; then
	echo
	echo "Skipped $(wc -l <"$JSA_SKIPPED") cells:"
	sort "$JSA_SKIPPED" | sed 's/^/  /'
fi
exit "$status"
