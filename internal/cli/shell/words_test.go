package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesAsPeopleTypeThem(t *testing.T) {
	for line, want := range map[string][]string{
		"":                                          nil,
		"  # don't":                                 nil,
		"jsa\thisto\u00a0--live  # it's live\r":     {"histo", "--live"},
		"jsa> layout HashMap$Node":                  {"layout", "HashMap$Node"},
		`layout HashMap\$Node`:                      {"layout", "HashMap$Node"},
		`instances [I --top=3`:                      {"instances", "[I", "--top=3"},
		`instances 'byte[]' "int[]" ''`:             {"instances", "byte[]", "int[]", ""},
		`inspect M["a \"b\" #|'"].c --raw`:          {"inspect", `M["a \"b\" #|'"].c`, "--raw"},
		`inspect 'M["a b"]'`:                        {"inspect", `M["a b"]`},
		`inspect "M[\"a b\"]"`:                      {"inspect", `M["a b"]`},
		`inspect thread "pool 1".name --raw`:        {"inspect", `thread "pool 1".name`, "--raw"},
		`retained --under=thread "main"`:            {"retained", `--under=thread "main"`},
		`inspect (my app@0x10) A.b[(Long) 1] --raw`: {"inspect", `(my app@0x10) A.b[(Long) 1]`, "--raw"},
		`inspect thread "a b"@0x10.name`:            {"inspect", `thread "a b"@0x10.name`},
		`inspect thread "a" in B.c().d --raw`:       {"inspect", `thread "a" in B.c().d`, "--raw"},
		`path 0x10 frame[3].d --top 1`:              {"path", "0x10 frame[3].d", "--top", "1"},
		`inspect --raw byte[3] @0x10`:               {"inspect", "--raw", "byte[3] @0x10"},
		`inspect @0x10 --loader @0x20`:              {"inspect", "@0x10", "--loader", "@0x20"},
		`path --loader app @0x10`:                   {"path", "--loader", "app", "@0x10"},
		`whatis <0x10>`:                             {"whatis", "<0x10>"},
		`classes thread --top 1`:                    {"classes", "thread", "--top", "1"},
		`layout --as='-Xmx40g -ea' Größe`:           {"layout", "--as=-Xmx40g -ea", "Größe"},
		`dump -o C:\dumps\my\ app.hprof`:            {"dump", "-o", `C:\dumps\my app.hprof`},
		`classes '|' à`:                             {"classes", "|", "à"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v, want %q", line, got, err, want)
		}
	}
}

func TestLinesThatCannotBeSplitNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`inspect 'a`: "' is not closed", `inspect M["a]`: `" is not closed`, "histo | head": "no |", "histo >out": "no >", "\xff\xfeh\x00i\x00": "UTF-16",
	} {
		if _, err := Split(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", line, err, want)
		}
	}
}

func TestCompletionReplacesOnlyTheWordAtTheCursor(t *testing.T) {
	echo := Completer(func(before []string, typed string) []string {
		return []string{"<" + strings.Join(before, ",") + ":" + typed + "> "}
	})
	for line, want := range map[string]string{
		"^":                     "<:> ",
		"jsa layout ^":          "jsa layout <layout:> ",
		"layout Grö^ --static":  "layout <layout:Grö> --static",
		"layout --as ü 'Hash^'": "layout --as ü '<layout,--as,ü:Hash>'",
		"layout --as ü 'a.b'.^": "layout --as ü <layout,--as,ü:a.b.> ",
		`inspect M["a b"].^`:    `inspect <inspect:M["a b"].> `,
	} {
		head, choices, tail := echo.at(strings.Replace(line, "^", "", 1), slices.Index([]rune(line), '^'))
		if got := head + choices[0] + tail; got != want {
			t.Errorf("%s gives %q, want %q", line, got, want)
		}
	}
}
