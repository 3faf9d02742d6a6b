package shell

// A console always has a size.
func assumeSize() (restore func()) { return func() {} }
