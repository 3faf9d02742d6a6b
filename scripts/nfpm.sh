#!/bin/sh
# Builds nfpm into the user's cache unless it is there, and prints its path.
set -eu

version=v2.45.2
bin=${XDG_CACHE_HOME:-$HOME/.cache}/jsa/bin

go version -m "$bin/nfpm" 2>/dev/null | grep -q "goreleaser/nfpm/v2.$version" ||
	CGO_ENABLED=0 GOBIN=$bin go install "github.com/goreleaser/nfpm/v2/cmd/nfpm@$version" >&2
echo "$bin/nfpm"
