#!/bin/sh
# Starts a small JVM and shows jsa at work on it.
set -eu
cd "$(dirname "$0")/.."

jdk=$(scripts/jdks.sh --any)
work=$(mktemp -d)
# The JVM exits when its stdin, which is descriptor 3 here, closes.
trap 'exec 3>&-; wait; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

go build -o "$work" ./internal/testing/jvmtest/traceable
"$jdk/bin/javac" -encoding UTF-8 -d "$work" testdata/Shop.java
mkfifo "$work/in" "$work/out"
"$work/traceable" "$jdk/bin/java" -Xmx4g -Xms64m -XX:+UseG1GC -cp "$work" Shop <"$work/in" >"$work/out" &
pid=$!
exec 3>"$work/in" 4<"$work/out"
grep -q READY <&4 || { echo "The sample JVM did not start." >&2; exit 1; }
echo "Started testdata/Shop.java on $jdk as process $pid."

show() {
	printf '\n$ jsa %s\n' "$*"
	bin/jsa "$@"
}

show top --count 1 --top 3 "$pid"
show suspects "$pid"
show compressed-refs "$pid"
show layout java.util.HashMap "$pid"
show inspect Shop.lastOrder --depth 3 "$pid"
show histo --top 8 "$pid"
