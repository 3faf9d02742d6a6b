package fieldmodel

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/jsa-tools/jsa/target"
)

const (
	oopsFlag      = "UseCompressedOops"
	klassesFlag   = "UseCompressedClassPointers"
	compactFlag   = "UseCompactObjectHeaders"
	zgcFlag       = "UseZGC"
	unlockFlag    = "UnlockExperimentalVMOptions"
	alignmentFlag = "ObjectAlignmentInBytes"
	maxHeapFlag   = "MaxHeapSize"

	knownOptions = "-XX:[+-]" + oopsFlag + ", -XX:[+-]" + klassesFlag + ", -XX:[+-]" + compactFlag +
		", -XX:" + alignmentFlag + "=N, -XX:[+-]" + zgcFlag + " and -XmxSIZE"
)

// Options is JVM options that bear on the size of objects.
type Options struct {
	switches map[string]bool
	// These are 0 unless given.
	alignment, maxHeap target.Size
}

// ParseOptions reads options as they are written on a java command line. Of two that conflict, the later wins.
func ParseOptions(typed string) (Options, error) {
	o := Options{switches: map[string]bool{}}
	options := strings.FieldsFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,"'\`, r) })
	if len(options) == 0 {
		return o, errors.New("no JVM option is given: the known ones are " + knownOptions)
	}
	for _, option := range options {
		if err := o.set(option); err != nil {
			return o, err
		}
	}
	return o, nil
}

func (o *Options) set(option string) error {
	setting := strings.TrimPrefix(option, "-XX:")
	if size, found := strings.CutPrefix(option, "-Xmx"); found {
		setting = maxHeapFlag + "=" + size
	}
	for _, name := range []string{oopsFlag, klassesFlag, compactFlag, zgcFlag, unlockFlag} {
		if setting == "+"+name || setting == "-"+name {
			o.switches[name] = setting[0] == '+'
			return nil
		}
	}
	switch name, value, _ := strings.Cut(setting, "="); name {
	case alignmentFlag:
		o.alignment = parseSize(value)
		if o.alignment < minAlignment || o.alignment > MaxAlignment || bits.OnesCount64(uint64(o.alignment)) != 1 {
			return fmt.Errorf("%q: the alignment must be a power of two from %d to %d", option, minAlignment, MaxAlignment)
		}
	case maxHeapFlag:
		if o.maxHeap = parseSize(value); o.maxHeap == 0 {
			return fmt.Errorf("%q: want a size such as 40g or 512m", option)
		}
	default:
		return fmt.Errorf("%q is no option that jsa can model: the known ones are %s", option, knownOptions)
	}
	return nil
}

// parseSize returns 0 for what is no size.
func parseSize(text string) target.Size {
	text, shift := strings.ToLower(text), 0
	for i, unit := range []string{"k", "m", "g", "t"} {
		if number, found := strings.CutSuffix(text, unit); found {
			text, shift = number, 10*(i+1)
			break
		}
	}
	n, err := strconv.ParseUint(text, 10, 64-shift)
	if err != nil {
		return 0
	}
	return target.Size(n << shift)
}

// On returns the mode that the JVM would start in with these options after its present ones.
// Overruled explains each wish that the JVM would not grant.
func (o Options) On(jvm JVM) (c Choice, overruled []string) {
	now, h := Current(jvm), presentHeap(jvm)
	wish := func(name string, present bool) bool {
		if on, given := o.switches[name]; given {
			return on
		}
		return present
	}
	// Oops that are wide only because of the heap become narrow as soon as it allows.
	m := Mode{
		CompressedOops: wish(oopsFlag, now.CompressedOops || !h.allowsOops(now.Alignment)), CompressedKlasses: wish(klassesFlag, !klassesRefused(jvm)),
		CompactHeaders: wish(compactFlag, now.CompactHeaders), Alignment: cmp.Or(o.alignment, now.Alignment),
	}
	if o.maxHeap != 0 {
		h.max = o.maxHeap
	} else if now.CompressedOops {
		// Some collectors need less slack, and this JVM shows that its heap fits.
		h.max = min(h.max, reach(now.Alignment)-h.slack)
	}
	h.zgc = wish(zgcFlag, h.zgc)
	overrule := func(setting *bool, name, why string) {
		if *setting && o.switches[name] {
			overruled = append(overruled, fmt.Sprintf("the JVM would ignore -XX:+%s: %s", name, why))
		}
		*setting = false
	}
	if h.zgc {
		overrule(&m.CompressedOops, oopsFlag, "ZGC needs all 64 bits of a reference")
	}
	if !h.fits(m.Alignment) {
		overrule(&m.CompressedOops, oopsFlag, fmt.Sprintf("at this alignment the heap must be below %d GB", reach(m.Alignment)>>30))
	}
	if !m.CompressedKlasses && m.release(jvm) >= sinceAlwaysNarrowKlasses {
		m.CompressedKlasses = true
		overruled = append(overruled, fmt.Sprintf("the JVM would ignore -XX:-%s: since JDK %d class pointers are always compressed", klassesFlag, sinceAlwaysNarrowKlasses))
	}
	if !m.CompressedKlasses {
		overrule(&m.CompactHeaders, compactFlag, "it needs compressed class pointers")
	}
	if !m.CompressedOops && m.release(jvm) < sinceIndependentKlasses {
		overrule(&m.CompressedKlasses, klassesFlag, fmt.Sprintf("before JDK %d it needs compressed oops", sinceIndependentKlasses))
	}
	return choose(jvm, m, h), overruled
}
