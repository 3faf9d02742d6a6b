package trace

import (
	"path"
	"strings"
)

// probePattern picks probes, in any case. With * or ? it has to cover the whole name, and otherwise any part.
type probePattern struct{ provider, name string }

var separators = strings.NewReplacer("__", "-", "_", "-")

func plain(name string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(name))) }

// parsePattern takes NAME or PROVIDER:NAME, and so DTrace's "hotspot$target:::gc-begin" too.
func parsePattern(typed string) probePattern {
	parts := strings.Split(plain(typed), ":")
	p := probePattern{name: parts[len(parts)-1]}
	if len(parts) > 1 {
		provider, _, _ := strings.Cut(parts[0], "$")
		p.provider = strings.TrimRight(provider, "0123456789")
	}
	return p
}

func (p probePattern) is(name string) bool { return p.name == plain(name) }

func (p probePattern) fitsName(name string) bool {
	if !strings.ContainsAny(p.name, "*?") {
		return strings.Contains(plain(name), p.name)
	}
	fits, _ := path.Match(p.name, plain(name)) // a malformed pattern fits nothing
	return fits
}

func (p probePattern) fitsProvider(provider string) bool {
	fits, _ := path.Match(p.provider, plain(provider))
	return fits || p.provider == ""
}
