#!/bin/sh
# Unpacks packages of Debian's unstable suite so that they run on this machine, with no root and no change to the system:
#
#	scripts/unstable.sh NAME PACKAGE...
#
# It prints the directory NAME in the cache, which holds the packages' files. Their programs are pointed at that suite's loader
# and libraries. It exits with 3 if the suite no longer has a package. JSA_REFRESH=1 fetches what is there already anew.
set -eu

cache=${XDG_CACHE_HOME:-$HOME/.cache}/jsa/unstable
root=$cache/$1
shift
if [ -d "$root" ] && [ -z "${JSA_REFRESH:-}" ]; then
	echo "$root"
	exit
fi

apt() {
	tool=$1
	shift
	"$tool" -o Dir::Etc::SourceList="$cache/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Status=/dev/null \
		-o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt" -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
}

unpack() (
	mkdir -p "$1" && cd "$1"
	shift
	apt apt-get -qq download "$@" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" . && rm "$deb"
	done
)

mkdir -p "$cache/apt/lists/partial"
exec 9>"$cache/lock"
flock 9
if [ -z "$(find "$cache/apt" -name sources.list -mmin -60)" ]; then
	# The machine's own mirror of Debian serves this suite too.
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$')
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$cache/apt/sources.list"
	apt apt-get -qq update --error-on=any >&2 || { rm "$cache/apt/sources.list"; exit 1; }
fi
for package; do
	[ -n "$(apt apt-cache madison "$package")" ] || { echo "Debian's unstable suite has no $package." >&2; exit 3; }
done

echo "Unpacking $* in $root" >&2
draft=$root.draft
rm -rf "$draft"
unpack "$draft" "$@"
# Each directory has its own, so that a newer package never meets an older library.
unpack "$draft/runtime" libc6 libstdc++6 libgcc-s1 zlib1g patchelf
libraries=$(dirname "$(cd "$draft" && find runtime -name libc.so.6)")
loader=$(cd "$draft" && find "$libraries" -maxdepth 1 -name 'ld-linux*')
patchelf() { "$draft/$loader" --library-path "$draft/$libraries" "$draft/runtime/usr/bin/patchelf" "$@"; }

find "$draft/usr" -type f -perm -u+x ! -name '*.so*' | while read -r program; do
	patchelf --print-interpreter "$program" >/dev/null 2>&1 || continue
	# A library's own search path hides the program's, so the program loads these for all of them. libjvm stays as Debian built it.
	patchelf --add-needed libstdc++.so.6 --add-needed libgcc_s.so.1 --add-needed libm.so.6 --add-needed libz.so.1 "$program"
	path=$(patchelf --print-rpath "$program")
	patchelf --set-rpath "${path:+$path:}$root/$libraries:$root/${libraries#runtime/}" "$program"
	patchelf --set-interpreter "$root/$loader" "$program"
done
# Configuration files are links into /etc.
find "$draft" -type l -lname '/etc/*' | while read -r link; do
	ln -sfn "$root$(readlink "$link")" "$link"
done
rm -rf "$root"
mv "$draft" "$root"
echo "$root"
