package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type encodingResult struct {
	Enabled bool   `json:"enabled"`
	Size    int64  `json:"size"`
	Base    string `json:"base"`
	Shift   int    `json:"shift"`
	Mode    string `json:"mode"`
	WhyOff  string `json:"why_off"`
}

type refsResult struct {
	jvmtest.Outcome
	AddressSize    int64          `json:"address_size"`
	Alignment      int64          `json:"object_alignment"`
	CompactHeaders bool           `json:"compact_headers"`
	HeaderSize     int64          `json:"header_size"`
	MaxHeap        int64          `json:"max_heap"`
	Oops           encodingResult `json:"oops"`
	Klasses        encodingResult `json:"klasses"`
	Types          []struct {
		Name      string `json:"name"`
		Size      int64  `json:"size"`
		ArrayBase int64  `json:"array_base"`
	} `json:"types"`
}

type conversionResult struct {
	Narrow  string `json:"narrow"`
	Address string `json:"address"`
}

// readRefs starts a JVM, and checks compressed-refs against Unsafe and the JVM's log.
func readRefs(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) (*jvmtest.JVM, refsResult) {
	t.Helper()
	log := "-Xlog:gc+heap+coops=debug,gc+metaspace"
	if jdk.Release < 9 {
		log = "-XX:+PrintCompressedOopsMode"
	}
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Pointers", Flags: append(jdk.Flags(gc, log), flags...)})
	got := jvmtest.JSON[refsResult](t, "compressed-refs", vm.Target())
	if got.PauseMS != 0 || got.AddressSize != vm.Truth.Int(t, "address size") || got.HeaderSize != vm.Truth.Int(t, "header size") || len(got.Types) != 9 {
		t.Errorf("got %+v, and Unsafe says %v", got, vm.Truth)
	}
	for _, typ := range got.Types {
		if have, want := fmt.Sprint(typ.Size, typ.ArrayBase), vm.Truth.Get(t, typ.Name); have != want {
			t.Errorf("%s has size and array base %s, and Unsafe says %s", typ.Name, have, want)
		}
	}
	checkAgainstLog(t, vm, got)
	return vm, got
}

var (
	loggedOopMode  = regexp.MustCompile(`(?i)(32-bit|zero based|disjoint base|non-zero based?|with base)(?::? ?(0x[0-9a-f]+))?(?:.*shift amount: (\d+))?`)
	loggedKlass    = regexp.MustCompile(`Narrow klass base: (0x[0-9a-f]+), Narrow klass shift: (\d+)`)
	loggedModeName = map[string]string{
		"32-bit": "unscaled", "zero based": "zero-based", "Zero based": "zero-based", "disjoint base": "disjoint-base",
		"Non-zero based": "heap-based", "Non-zero base": "heap-based", "with base": "heap-based",
	}
)

func checkAgainstLog(t *testing.T, vm *jvmtest.JVM, got refsResult) {
	t.Helper()
	log := vm.Output()
	want := encodingResult{Size: got.AddressSize, Base: "0x0", Mode: "off", WhyOff: got.Oops.WhyOff}
	if lines := loggedOopMode.FindAllStringSubmatch(log, -1); lines != nil {
		// JDK 7 says "zero based" before "32-bits", and leaves out the shift.
		m := lines[len(lines)-1]
		shift, _ := strconv.Atoi(m[3])
		if vm.JDK.Release == 7 {
			shift = got.Oops.Shift
		}
		want = encodingResult{Enabled: true, Size: 4, Base: plainHex(m[2]), Shift: shift, Mode: loggedModeName[m[1]]}
	}
	if got.Oops != want {
		t.Errorf("oops %+v, want %+v from the log:\n%s", got.Oops, want, log)
	}
	m := loggedKlass.FindStringSubmatch(log)
	if m == nil && got.Klasses.Enabled && (vm.JDK.Release == 8 || vm.JDK.Release >= 17) {
		t.Errorf("klasses %+v, and none in the log:\n%s", got.Klasses, log)
	}
	if m != nil && got.Klasses.Enabled && (got.Klasses.Base != plainHex(m[1]) || strconv.Itoa(got.Klasses.Shift) != m[2]) {
		t.Errorf("klasses %+v, and the log says %s", got.Klasses, m[0])
	}
}

func plainHex(padded string) string {
	n, _ := strconv.ParseUint(padded, 0, 64)
	return fmt.Sprintf("%#x", n)
}

// checkConversion decodes a real reference, and has the JVM read the object at the address.
func checkConversion(t *testing.T, vm *jvmtest.JVM, refs refsResult) {
	t.Helper()
	decoded := jvmtest.JSON[conversionResult](t, "compressed-refs", "--decode="+vm.Truth.Get(t, "narrow"), vm.Target())
	address, _ := strconv.ParseInt(decoded.Address, 0, 64)
	if got := vm.Send(t, fmt.Sprint("peek ", address+refs.HeaderSize)).Int(t, "byte"); got != 77 {
		t.Errorf("the object at %s holds %d, want 77", decoded.Address, got)
	}
	if encoded := jvmtest.JSON[conversionResult](t, "compressed-refs", "--encode", decoded.Address, vm.Target()); encoded != decoded {
		t.Errorf("encoded %+v, decoded %+v", encoded, decoded)
	}
}

func TestRefsInEveryOopMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, mode, why string
		flags           []string
	}{
		{"unscaled", "unscaled", "", []string{"-Xmx64m"}},
		{"zero-based", "zero-based", "", []string{"-Xmx4g"}},
		{"disjoint", "disjoint-base", "", []string{"-Xmx64m", "-XX:HeapBaseMinAddress=32g"}},
		{"heap-based", "heap-based", "", []string{"-Xmx64m", "-XX:HeapBaseMinAddress=33g"}},
		{"aligned", "zero-based", "", []string{"-Xmx40g", "-XX:ObjectAlignmentInBytes=16"}},
		{"by-flag", "off", "-XX:-UseCompressedOops", []string{"-XX:-UseCompressedOops"}},
		{"by-size", "off", "-XX:ObjectAlignmentInBytes=16", []string{"-Xmx32g"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			jvmtest.Each(t, jvmtest.Legacy.With(jvmtest.Matrix), func(t *testing.T, jdk jvmtest.JDK) {
				vm, got := readRefs(t, jdk, jvmtest.Serial, slices.Concat([]string{"-Xms64m", "-Xmn32m"}, c.flags)...)
				mode, alignment := c.mode, int64(8)
				if mode == "disjoint-base" && jdk.Release < 9 {
					mode = "heap-based"
				}
				if c.name == "aligned" {
					alignment = 16
				}
				if got.Oops.Mode != mode || got.Alignment != alignment || got.CompactHeaders != (jdk.Release >= 27) {
					t.Errorf("got %+v, want the mode %s and the alignment %d", got, mode, alignment)
				}
				if checkMentions(t, got.Oops.WhyOff, c.why); got.Oops.Enabled {
					checkConversion(t, vm, got)
				}
			})
		})
	}
}

func TestRefsUnderEveryCollector(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Legacy.With(jvmtest.Matrix), jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		if _, got := readRefs(t, jdk, gc); gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
			checkMentions(t, got.Oops.WhyOff, "ZGC")
		}
	})
}

func TestRefsOnOtherJDKs(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) { readRefs(t, jdk, jvmtest.G1) })
}

func TestRefsWithClassPointersOff(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, withWideClassPointers, func(t *testing.T, jdk jvmtest.JDK) {
		vm, got := readRefs(t, jdk, jvmtest.Serial, "-XX:-UseCompressedClassPointers")
		if want := (encodingResult{Size: 8, Base: "0x0", WhyOff: got.Klasses.WhyOff}); got.Klasses != want {
			t.Errorf("klasses %+v, want %+v", got.Klasses, want)
		}
		checkMentions(t, got.Klasses.WhyOff, "-XX:-UseCompressedClassPointers")
		checkMentions(t, jvmtest.Fails(t, codeUsage, "compressed-refs", "--klass", "--decode", "8", vm.Target()), "not compressed")
	})
}

func TestRefsWithCompactHeaders(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"24", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm, got := readRefs(t, jdk, jvmtest.Serial, "-XX:+UseCompactObjectHeaders")
		base, _ := strconv.ParseUint(got.Klasses.Base, 0, 64)
		want := conversionResult{"0x10", fmt.Sprintf("%#x", base+16<<got.Klasses.Shift)}
		if decoded := jvmtest.JSON[conversionResult](t, "compressed-refs", "--klass", "--decode", "016", vm.Target()); decoded != want || !got.CompactHeaders {
			t.Errorf("decoded %+v, want %+v, in %+v", decoded, want, got)
		}
		checkMentions(t, jvmtest.Fails(t, codeUsage, "compressed-refs", "--klass", "--decode", "0x400000", vm.Target()), "22 bits")
	})
}

func TestRefsKeepsNullAndRefusesWhatCannotBeEncoded(t *testing.T) {
	t.Parallel()
	vm, _ := readRefs(t, jvmtest.Any(t), jvmtest.Serial, "-Xmx64m", "-XX:HeapBaseMinAddress=33g")
	for _, flag := range []string{"--decode", "--encode"} {
		if got := jvmtest.JSON[conversionResult](t, "compressed-refs", flag, "0", vm.Target()); got != (conversionResult{"0x0", "0x0"}) {
			t.Errorf("%s 0 gives %+v", flag, got)
		}
	}
	for _, c := range [][3]string{
		{"--encode", "0x1000", "base"}, {"--encode", "0x841000001", "multiple"}, {"--encode", "0x7f0000000000", "reach"},
		{"--decode", "0x100000000", "32 bits"}, {"--decode", "ff", "0x"},
	} {
		checkMentions(t, jvmtest.Fails(t, codeUsage, "compressed-refs", c[0], c[1], vm.Target()), c[2])
	}
	checkMentions(t, jvmtest.Text(t, "compressed-refs", vm.Target()), "heap-based", "-Xmx is 64 MB", "32 GB", "Array base offsets")
}
