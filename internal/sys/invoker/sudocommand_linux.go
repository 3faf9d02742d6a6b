//go:build !filesonly

package invoker

import (
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// startedBySudo reports whether SUDO_COMMAND stands for this program, and not for a shell or script
// that went on to run it. When in doubt it says yes.
//
// The variable is the path as the user typed it and then the arguments, joined by unquoted spaces. That path may
// be the user's own link, which can point elsewhere by now. But its last part is always that of argv[0].
func startedBySudo(command, argv0 string) bool {
	if command == "" || beginsWithThisBinary(command) {
		return true
	}
	name, text := "/"+path.Base(argv0)+" ", "/"+command+" "
	if !strings.Contains(text, name) {
		return false
	}
	// Either jsa is an argument, as in "/bin/sh -c /usr/bin/jsa", or it is the program.
	program, _, _ := strings.Cut(command, " ")
	if strings.HasPrefix(text[strings.LastIndex("/"+program, "/"):], name) {
		return true
	}
	untilSlash, _, _ := strings.Cut(command[len(program):], "/")
	if _, err := os.Lstat(program + untilSlash); err == nil {
		return true // the space is part of a directory's name
	}
	return !placedByRoot(program)
}

func beginsWithThisBinary(command string) bool {
	self, err := os.Stat("/proc/self/exe")
	if err != nil {
		return true
	}
	for end, c := range command + " " {
		if c != ' ' || end > unix.PathMax {
			continue
		}
		if info, err := os.Stat(command[:end]); err == nil && os.SameFile(info, self) {
			return true
		}
	}
	return false
}

// placedByRoot reports whether a path leads to a regular file through directories that only root can change.
func placedByRoot(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !path.IsAbs(file) || path.Clean(file) != file {
		return false
	}
	for dir := file; dir != "/"; {
		dir = path.Dir(dir)
		var stat syscall.Stat_t
		if syscall.Stat(dir, &stat) != nil || stat.Uid != 0 || stat.Mode&(unix.S_IWGRP|unix.S_IWOTH) != 0 {
			return false
		}
		// The links in /proc are root's, but lead where a user's process wants.
		var fs unix.Statfs_t
		if unix.Statfs(dir, &fs) != nil || fs.Type == unix.PROC_SUPER_MAGIC {
			return false
		}
	}
	return true
}
