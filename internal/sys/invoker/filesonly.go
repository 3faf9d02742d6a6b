//go:build !linux || filesonly

package invoker

// Do runs f. A program that reads only files is given no more rights than its user has.
func Do[T any](f func() (T, error)) (T, error) { return f() }
