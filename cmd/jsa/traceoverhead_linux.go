//go:build !filesonly

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// overheadLimits has the default of --max-overhead for the kinds whose probes a program can reach millions of times a second.
// alloc has none: a sample is cheap, and an exact count is of use only if it is whole.
var overheadLimits = map[string]percentage{"methods": 25, "jni": 25, "probe": 25, "syscall": 25, "monitors": 25, "alloc": 0}

// percentage is a flag's share of one core, with or without its sign.
type percentage float64

func (p *percentage) String() string {
	if *p == 0 {
		return "0"
	}
	return fmt.Sprintf("%g%%", float64(*p))
}

func (*percentage) Type() string { return "percentage" }

func (p *percentage) Set(text string) error {
	const most = 100_000
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "%")), 64)
	if valid := err == nil && n >= 0 && n <= most; !valid {
		return errors.New("it takes a percentage of one core, such as 25%")
	}
	*p = percentage(n)
	return nil
}
