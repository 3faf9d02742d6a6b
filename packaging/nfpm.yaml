# scripts/dist.sh runs nfpm in the directory that it has filled for the tarball.
name: jsa
arch: ${ARCH}
version: ${VERSION}
section: devel
maintainer: The jsa project
license: MIT
description: |
  Inspect a HotSpot JVM from outside
  jsa reads the heap, threads and settings of a running JVM, a core or a
  snapshot. It needs no JDK, agent or attach socket.
contents:
  - src: bin/jsa
    dst: /usr/bin/jsa
  - src: share/doc/jsa
    dst: /usr/share/doc/jsa
    type: tree
  - src: share/doc/jsa/LICENSE
    dst: /usr/share/doc/jsa/copyright
    packager: deb
  - src: share/man/man1/*
    dst: /usr/share/man/man1/
  - src: share/bash-completion/completions/jsa
    dst: /usr/share/bash-completion/completions/jsa
  - src: share/fish/vendor_completions.d/jsa.fish
    dst: /usr/share/fish/vendor_completions.d/jsa.fish
  - src: share/zsh/site-functions/_jsa
    dst: /usr/share/zsh/vendor-completions/_jsa
    packager: deb
  - src: share/zsh/site-functions/_jsa
    dst: /usr/share/zsh/site-functions/_jsa
    packager: rpm
