// Command probe does one thing through package invoker, and prints what came of it.
package main

import (
	"fmt"
	"os"

	"github.com/jsa-tools/jsa/internal/sys/invoker"
)

func main() {
	invoker.VolunteerForOOMKill()
	if err := do(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func do(action, name string, args []string) error {
	switch action {
	case "read":
		_, err := invoker.Do(func() (*os.File, error) { return os.Open(name) })
		return err
	case "write":
		_, err := invoker.Do(func() (*os.File, error) { return os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600) })
		return err
	case "own":
		// The rest of the process must keep its rights.
		for range 200 {
			_, _ = invoker.Stat(name)
			if _, err := os.Stat(name); err != nil {
				return err
			}
		}
		return nil
	}
	cmd, err := invoker.Command(name, args...)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
