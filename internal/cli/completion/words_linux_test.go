//go:build !filesonly

package completion

import "testing"

func TestClassWords(t *testing.T) {
	const none = ""
	for _, c := range []struct{ class, prefix, want string }{
		{"java.util.HashMap$Node", "java.u", "java.util.HashMap.Node"},
		{"java.util.HashMap$Node", "Hash", "HashMap.Node"},
		{"java.util.HashMap", "util", none},
		{"Größe", "G", "Größe"},
		{"a.B$1", "", none},
		{"[La.B;", "", none},
		{"a.B$$Lambda/0x01", "", none},
		{"a.$(date)", "a", none},
		{"a.B c", "a", none},
	} {
		if got, fits := classWord(c.class, c.prefix); fits != (c.want != none) || fits && got != c.want {
			t.Errorf("%q after %q gives %q, %t, want %q", c.class, c.prefix, got, fits, c.want)
		}
	}
}

func TestProgramWordsMeanNothingToAShell(t *testing.T) {
	for command, want := range map[string]string{"/opt/shop-1.jar --port 80": "shop-1.jar", "a.Main": "a.Main", "`date`;$x\n": "_date___x_"} {
		if got := programWord(command); got != want {
			t.Errorf("%q gives %q, want %q", command, got, want)
		}
	}
}
