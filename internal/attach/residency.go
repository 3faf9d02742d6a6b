package attach

import (
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Residency returns the pages that were in the RSS just before a snapshot was taken, or the session was frozen.
// It is nil for any other target.
func (s *Session) Residency() *procfs.Residency {
	if s.image == nil {
		return nil
	}
	return s.image.Residency
}

// Account returns the JVM's RSS and its limit, with no stop. It is zero where the target does not tell them.
func (s *Session) Account() (account procfs.Account) {
	if s.IsLive() {
		account, _ = procfs.ReadAccount(s.PID())
	} else if r := s.Residency(); r != nil {
		account = r.Account
	}
	return account
}

// noteResidency runs before each stop, so that it adds nothing to the pause and does not see what the copy has touched.
func (shot *snapshotter) noteResidency() {
	// Stops can follow one another within milliseconds, and a large address space takes longer than that.
	const freshFor = time.Second
	if !shot.jvm.IsLive() {
		shot.residency = shot.jvm.Residency()
		return
	}
	if time.Since(shot.noted) < freshFor {
		return
	}
	if r, err := shot.jvm.process.Residency(); err == nil {
		r.Group = shot.group
		shot.residency, shot.noted = r, time.Now()
	}
}

// WithPager lets a stop of a running JVM tell which pages are untouched, as a file does, so that a search can skip them.
func (s *Session) WithPager(t target.Target) (_ target.Target, done func()) {
	if s.IsLive() {
		if pages, err := s.process.OpenPageMap(); err == nil {
			return struct {
				target.Target
				target.Pager
			}{t, pages}, func() { _ = pages.Close() }
		}
	}
	return t, func() {}
}
