//go:build !linux || filesonly

package render

// withOwnCommand has nothing to do, since no file takes more rights.
func withOwnCommand(message string) string { return message }
