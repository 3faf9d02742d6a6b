#!/bin/sh
# Installs the Debian packages of the programs that the tests run, where they are missing. Only that needs root.
set -eu
PATH=$PATH:/usr/sbin:/sbin

missing=
for tool in qemu-system-x86_64:qemu-system-x86 qemu-system-aarch64:qemu-system-arm sudo:sudo strace:strace gdb:gdb gcc:gcc setcap:libcap2-bin chromium:chromium \
	ansible-playbook:ansible-core skopeo:skopeo umoci:umoci zstd:zstd tmux:tmux; do
	command -v "${tool%:*}" >/dev/null || missing="$missing ${tool#*:}"
done
[ -e /usr/include/stdio.h ] || missing="$missing libc6-dev"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ]; then
	echo "The tests need these packages: apt-get install$missing" >&2
	exit 1
fi
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends $missing
