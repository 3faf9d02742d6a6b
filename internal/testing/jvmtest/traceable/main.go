// Command traceable becomes the program in its arguments, after allowing every process of the same user to
// trace it. Under Yama's scope 1, the default of several distributions, only an ancestor may otherwise.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// Yama ties the permission to the main thread, and an exec from any other thread ends that one.
func init() { runtime.LockOSThread() }

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: traceable PROGRAM [ARGUMENT...]")
	}
	program, err := exec.LookPath(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	// A kernel without Yama answers EINVAL, and needs no permission.
	if err := unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
		log.Fatalf("allow tracing: %v", err)
	}
	log.Fatal(unix.Exec(program, os.Args[1:], os.Environ()))
}
