#!/bin/sh
# Builds a tarball, a .deb and an .rpm for each of ARCHS, one OCI image archive for them all, the builds for LAPTOPS, and their checksums, in DIST.
# The version is VERSION, or else the one that Go takes from git, or else 0.0.0.
set -eu
cd "$(dirname "$0")/.."
umask 022
export CGO_ENABLED=0

repo=$PWD
nfpm=$(scripts/nfpm.sh)
mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

build() {
	[ -e "$work/$1/jsa" ] || GOARCH=$1 go build -trimpath -buildvcs="$in_git" -ldflags "-s -X main.version=$given" -o "$work/$1/jsa" ./cmd/jsa
}

if git rev-parse HEAD >/dev/null 2>&1; then
	in_git=auto given=${VERSION:-}
else
	in_git=false given=${VERSION:-0.0.0}
fi
host=$(go env GOHOSTARCH)
build "$host"
jsa=$work/$host/jsa
VERSION=$("$jsa" version | sed -n '1s/^jsa v\{0,1\}//p')
case $VERSION in
[0-9]*) ;;
*) echo "\"$VERSION\" is no version for a package: run make dist VERSION=1.2.3" >&2 && exit 1 ;;
esac

share=$work/share
mkdir -p "$share/man/man1" "$share/doc/jsa" "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
go run ./packaging/manpages "$jsa" "$share/man/man1"
gzip -9n "$share"/man/man1/*
"$jsa" completion bash >"$share/bash-completion/completions/jsa"
"$jsa" completion zsh >"$share/zsh/site-functions/_jsa"
"$jsa" completion fish >"$share/fish/vendor_completions.d/jsa.fish"
cp -R --no-preserve=mode README.md LICENSE docs sudoers-doc "$share/doc/jsa"
notices=$share/doc/jsa/THIRD-PARTY-LICENSES
{
	echo "Go $(go env GOROOT)"
	for os in linux darwin windows; do
		GOOS=$os go list -buildvcs=false -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/jsa
	done
} | sort -u | while read -r module dir; do
	printf '\n== %s\n\n' "$module"
	find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
done >"$notices"

rm -f "$dist"/jsa[-_]*.tar.gz "$dist"/jsa_*.deb "$dist"/jsa-*.rpm "$dist"/jsa_*.oci.tar "$dist"/jsa_*.exe "$dist"/jsa_*.LICENSES.txt
set --
for ARCH in ${ARCHS:-amd64 arm64}; do
	build "$ARCH"
	name=jsa_${VERSION}_linux_$ARCH
	mkdir -p "$work/$name/bin"
	cp "$work/$ARCH/jsa" "$work/$name/bin"
	cp -R "$share" "$work/$name"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name"
	(
		cd "$work/$name"
		# A tarball goes to /usr/local, and a package to /usr.
		sed -i 's,/usr/local/bin/jsa,/usr/bin/jsa,' share/doc/jsa/sudoers-doc/jsa-*
		export ARCH VERSION
		"$nfpm" package -f "$repo/packaging/nfpm.yaml" -p deb -t "$dist"
		"$nfpm" package -f "$repo/packaging/nfpm.yaml" -p rpm -t "$dist"
	) >/dev/null

	root=$work/$ARCH/root
	install -D "$work/$ARCH/jsa" "$root/usr/bin/jsa"
	install -D -m 644 -t "$root/usr/share/doc/jsa" LICENSE "$notices"
	install -d -m 1777 "$root/tmp" "$root/var/tmp"
	GOARCH=$ARCH go build -trimpath -buildvcs=false -ldflags -s -o "$root/usr/bin/sleep" ./packaging/sleep
	set -- "$@" "$ARCH=$root"
done
go run ./packaging/image "$work/image" "$VERSION" "$@"
tar -C "$work/image" --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 -cf "$dist/jsa_$VERSION.oci.tar" oci-layout index.json blobs

# These read only files.
for laptop in ${LAPTOPS-darwin/arm64 darwin/amd64 windows/amd64}; do
	name=jsa_${VERSION}_${laptop%/*}_${laptop#*/}
	mkdir -p "$work/$name/bin"
	GOOS=${laptop%/*} GOARCH=${laptop#*/} go build -trimpath -buildvcs="$in_git" -ldflags "-s -X main.version=$given" -o "$work/$name/bin/jsa" ./cmd/jsa
	case $laptop in
	windows/*) cp "$work/$name/bin/jsa" "$dist/$name.exe" && cat LICENSE "$notices" >"$dist/$name.LICENSES.txt" ;;
	*) cp -R "$share" "$work/$name" && tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name" ;;
	esac
done
cd "$dist"
find . -maxdepth 1 -type f \( -name 'jsa_*.tar*' -o -name 'jsa_*.deb' -o -name 'jsa-*.rpm' -o -name 'jsa_*.exe' -o -name 'jsa_*.LICENSES.txt' \) -printf '%P\n' | sort | xargs sha256sum | tee SHA256SUMS
