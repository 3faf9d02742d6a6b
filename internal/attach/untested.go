package attach

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/selfcheck"
	"github.com/jsa-tools/jsa/target"
)

// vouch puts it in the report if jsa was never tested on such a JVM. On a release outside the matrix
// every answer is partial unless the self-check passes.
func (s *Session) vouch() {
	version := s.vm.Version
	if !version.Tested() {
		s.Warn(fmt.Sprintf("JDK %d is untested: jsa is tested on JDK %s", version.Feature, hotspot.TestedReleases()))
	}
	if strings.Contains(version.Build, "-musl") || usesMusl(s.vm) {
		s.Warn("JVMs built for musl are untested")
	}
	// Nothing that the check tries is read of a 32-bit JVM.
	if version.InMatrix() || s.options.SkipSelfCheck || s.vm.Target.Arch() == target.I386 {
		return
	}
	// Where some tests vouch for the release, a check that cannot be made is no reason for doubt.
	options := selfcheck.Options{Running: s.IsLive(), Strict: !version.Tested()}
	for _, failure := range selfcheck.Run(s.view(s.source()).VM, options) {
		s.report.Complete = false
		s.Warn("the answer may be wrong, because a self-check failed: " + failure)
	}
}

func usesMusl(vm *hotspot.VM) bool {
	mappings, _ := vm.Target.Mappings()
	return slices.ContainsFunc(mappings, func(m target.Mapping) bool { return strings.HasPrefix(path.Base(m.Path), "ld-musl-") })
}
