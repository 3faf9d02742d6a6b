#!/bin/sh
# Installs the JDKs that the tests run on into the user's cache, where internal/testing/jvmtest looks for them.
# With micromamba that is the whole matrix, or the part in JSA_JDKS. Without it the machine's JDKs serve,
# or Debian's if there is none. The newest releases come from Debian's unstable suite.
# It unpacks Debian's H2 database, VisualVM's heap library and sudo-rs too. Root is never needed.
#
# With --any it makes sure of just one JDK, and prints its home.
set -eu

releases="7 8 9 10 11 17 20 21 22 23 24 25"
unstable_releases="26 27"
# The next release is fetched only where JSA_JDKS names it, and then anew, since its build changes weekly.
next_release=28
cache=${XDG_CACHE_HOME:-$HOME/.cache}/jsa
jdks=$cache/jdks

have() { command -v "$1" >/dev/null; }

wanted() {
	case ",${JSA_JDKS:-$1}," in *",$1,"*) ;; *) return 1 ;; esac
}

any_home() {
	javac=$(readlink -f "$(command -v javac)" || true)
	for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* "$jdks"/[12]? "$jdks"/debian-* "$jdks"/8; do
		if [ -n "$home" ] && [ -x "$home/bin/javac" ]; then
			echo "$home"
			return
		fi
	done
	return 1
}

from_conda() {
	[ ! -x "$jdks/$1/bin/javac" ] || return 0
	echo "Installing JDK $1 in $jdks" >&2
	rm -rf "${jdks:?}/$1"
	# The dependencies are X11 and fonts, which no fixture uses.
	micromamba create -q -y --no-deps -p "$jdks/$1" -c conda-forge "openjdk=$1" >&2 && return
	rm -rf "${jdks:?}/$1"
	return 1
}

# apt keeps its lists in the cache here, so that it can update them without root.
apt_as_user() {
	tool=$1
	shift
	"$tool" -o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

# Unpacks the distribution's JDK of the release, or its default one.
from_debian() (
	have apt-get || return
	mkdir -p "$cache/apt/lists/partial" "$jdks"
	apt_as_user apt-get -qq update >&2 || return
	release=${1:-$(apt_as_user apt-cache depends default-jdk-headless | sed -n 's/.*Depends: openjdk-\([0-9]*\)-jdk.*/\1/p')}
	root=$cache/debian-$release
	echo "Unpacking openjdk-$release-jdk-headless in $root" >&2
	rm -rf "$root" && mkdir "$root" && cd "$root" || return
	apt_as_user apt-get -qq download "openjdk-$release-jre-headless" "openjdk-$release-jdk-headless" >&2 || return
	for deb in *.deb; do
		dpkg-deb -x "$deb" . && rm "$deb" || return
	done
	# The JDK's configuration files are links into /etc.
	find . -type l -lname '/etc/*' -exec sh -c 'ln -sfn "$PWD$(readlink "$1")" "$1"' sh {} \;
	ln -sfn "$root"/usr/lib/jvm/java-"$release"-openjdk-* "$jdks/debian-$release"
)

# A release that the suite has dropped leaves a note, and the tests then list it as skipped, in CI too.
from_unstable() {
	mkdir -p "$jdks"
	rm -f "$jdks/$1.dropped"
	status=0
	root=$("$(dirname "$0")/unstable.sh" "openjdk-$1" "openjdk-$1-jre-headless" "openjdk-$1-jdk-headless") || status=$?
	if [ "$status" = 3 ]; then
		echo "Debian's unstable suite has dropped JDK $1" >"$jdks/$1.dropped"
		# Only the next release is asked for again while a build is at hand, and that build is stale.
		rm -f "$jdks/$1"
	fi
	[ "$status" = 0 ] && ln -sfn "$root"/usr/lib/jvm/java-"$1"-openjdk-* "$jdks/$1"
}

# Unpacks a server or library that the tests run, unless its file is at hand: DIRECTORY FILE PACKAGE...
server_from_debian() (
	dir=$cache/$1 file=$2
	shift 2
	[ -n "$(find "$dir" -name "$file" 2>/dev/null)" ] && return
	have apt-get || return
	mkdir -p "$cache/apt/lists/partial" "$dir" && cd "$dir" || return
	echo "Unpacking $* in $dir" >&2
	apt_as_user apt-get -qq update >&2 && apt_as_user apt-get -qq download "$@" >&2 || return
	for deb in *.deb; do
		dpkg-deb -x "$deb" . && rm "$deb" || return
	done
)

# The parser that the tests check heap dumps with.
heap_jar=usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
visualvm_from_debian() (
	have apt-get || return
	mkdir -p "$cache/apt/lists/partial" "$cache/visualvm" && cd "$cache/visualvm" || return
	echo "Unpacking VisualVM's heap library in $cache/visualvm" >&2
	apt_as_user apt-get -qq update >&2 && apt_as_user apt-get -qq download visualvm >&2 || return
	dpkg-deb --fsys-tarfile visualvm_*.deb | tar -x "./$heap_jar" && rm visualvm_*.deb
)

need_one() {
	any_home && return
	{ have micromamba && from_conda 25; } || from_debian || true
	any_home && return
	echo "No JDK was found or could be installed. Install one, or set JAVA_HOME." >&2
	return 1
}

if [ "${1:-}" = --any ]; then
	need_one
	exit
fi

# A JDK that cannot be had is left to the tests, which list it as skipped, or fail in CI.
if have micromamba; then
	for release in $releases; do
		if wanted "$release"; then
			from_conda "$release" || echo "JDK $release could not be installed." >&2
		fi
	done
	if wanted debian-17 && [ -e /etc/debian_version ] &&
		! ls /usr/lib/jvm/java-17-openjdk-*/bin/javac >/dev/null 2>&1 && [ ! -x "$jdks/debian-17/bin/javac" ]; then
		from_debian 17 || echo "Debian's JDK 17 could not be installed." >&2
	fi
fi
if [ -e /etc/debian_version ]; then
	for release in $unstable_releases; do
		if wanted "$release"; then
			from_unstable "$release" || echo "JDK $release could not be installed." >&2
		fi
	done
	if [ -n "${JSA_JDKS:-}" ] && wanted "$next_release"; then
		JSA_REFRESH=1 from_unstable "$next_release" || echo "JDK $next_release could not be installed." >&2
	fi
	"$(dirname "$0")/unstable.sh" sudo-rs sudo-rs >/dev/null || echo "sudo-rs could not be installed." >&2
fi
[ -e /usr/share/java/h2.jar ] || server_from_debian h2 h2.jar libh2-java || echo "H2 could not be installed." >&2
server_from_debian tomcat tomcat10-annotations-api.jar libguava-java libtomcat10-embed-java libtomcat10-java || echo "Tomcat could not be installed." >&2
server_from_debian netty netty-buffer.jar libjctools-java libnetty-java || echo "Netty could not be installed." >&2
server_from_debian zookeeper zookeeper.jar libcommons-io-java libdropwizard-metrics-java libslf4j-java libsnappy-java libzookeeper-java ||
	echo "ZooKeeper could not be installed." >&2
server_from_debian allocators libtcmalloc_minimal.so.4 libjemalloc2 libtcmalloc-minimal4 || echo "jemalloc and tcmalloc could not be installed." >&2
[ -e "/$heap_jar" ] || [ -e "$cache/visualvm/$heap_jar" ] || visualvm_from_debian || echo "VisualVM's heap library could not be installed." >&2
need_one >/dev/null
