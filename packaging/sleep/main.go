// Command sleep keeps a container of jsa's image running, so that commands can be run in it. The image has no other.
//
//	sleep SECONDS|DURATION|infinity
package main

import (
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	length, ok := parse(os.Args[1:])
	if !ok {
		fmt.Fprintln(os.Stderr, "usage: sleep TIME, such as 3600, 30m, 2h or infinity")
		os.Exit(2)
	}
	// A sidecar is ended with its pod, which is no failure.
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM, syscall.SIGINT)
	select {
	case <-ended:
	case <-time.After(length):
	}
}

func parse(args []string) (length time.Duration, ok bool) {
	if len(args) != 1 {
		return 0, false
	}
	if args[0] == "infinity" {
		return math.MaxInt64, true
	}
	length, err := time.ParseDuration(args[0])
	if err != nil {
		length, err = time.ParseDuration(args[0] + "s")
	}
	return length, err == nil && length >= 0
}
