//go:build !filesonly

package attach

import (
	"strings"
	"testing"
)

func TestNamesThatFitACommandLine(t *testing.T) {
	for _, c := range []struct{ line, fits, misses string }{
		{"java -Xmx1g -cp lib.jar com.acme.Main serve", "Main com.acme.Main com/acme/Main", "ain lib.jar serve java"},
		{"java --add-opens a/b=c -jar /opt/shop.jar Main", "shop shop.jar ./shop.jar /opt/shop.jar", "Main jar /srv/shop.jar"},
		{"java @options -p mods -m shop/com.acme.Main", "Main shop/com.acme.Main", "mods options"},
		{"java --module=shop/com.acme.Main", "com.acme.Main", "acme"},
		{"java --source 21 Tool.java", "Tool Tool.java", "java"},
		{"java -version", "", ". java"},
	} {
		program, _ := Program(strings.Fields(c.line))
		for names, want := range map[string]bool{c.fits: true, c.misses: false} {
			for name := range strings.FieldsSeq(names) {
				if programFits(program, name) != want {
					t.Errorf("%q fits %q: want %v", name, c.line, want)
				}
			}
		}
	}
}
