//go:build !filesonly

package render

import (
	"os"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/access"
)

// withOwnCommand completes the advice to run this command with more rights.
func withOwnCommand(message string) string {
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return arg == "--sudo" })
	return strings.ReplaceAll(message, access.Command(access.Unsaid), access.Command(args...))
}
