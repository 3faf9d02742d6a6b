package stackfile

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/pprof/profile"
)

func sample() *Profile {
	main, loop, leaf := Frame{Function: "main"}, Frame{Function: "loop", File: "A.java", Line: 7}, Frame{Function: "a;b\nc"}
	p := New(Measure{"samples", "count"})
	p.Add("one", []Frame{loop, loop, main}, 2)
	p.Add("one", []Frame{loop, loop, main}, 1)
	p.Add("two", []Frame{loop, loop, main}, 4)
	p.Add("two", []Frame{leaf, loop, main}, 5)
	return p
}

func TestTopCountsARecursiveFunctionOnce(t *testing.T) {
	if got, want := sample().Top(), []Function{{"loop", 7, 12}, {"a;b\nc", 5, 5}, {"main", 0, 12}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTopOfGivesTheTimeOfOtherFramesToTheirCallers(t *testing.T) {
	got := sample().TopOf(func(f Frame) bool { return f.Function != "loop" })
	if want := []Function{{"main", 7, 12}, {"a;b\nc", 5, 5}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFoldedSumsThreadsAndKeepsNamesInTheirFrames(t *testing.T) {
	var out bytes.Buffer
	if err, want := sample().Write(&out, Options{Format: Folded}), "main;loop;a_b_c 5\nmain;loop;loop 7\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", &out, err, want)
	}
}

func TestFoldedByThreadStartsWithTheThread(t *testing.T) {
	var out bytes.Buffer
	p := sample()
	p.Add("x;y\n", []Frame{{Function: "main"}}, 1)
	p.Add("", []Frame{{Function: "main"}}, 2)
	want := "[one];main;loop;loop 3\n[two];main;loop;a_b_c 5\n[two];main;loop;loop 4\n[unknown thread];main 2\n[x_y_];main 1\n"
	if err := p.Write(&out, Options{Format: Folded, ByThread: true}); err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", &out, err, want)
	}
}

func TestPprofKeepsThreadsAndLines(t *testing.T) {
	var out bytes.Buffer
	if err := sample().Write(&out, Options{Format: Pprof}); err != nil {
		t.Fatal(err)
	}
	parsed, err := profile.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range parsed.Sample {
		caller := s.Location[1].Line[0]
		got = append(got, fmt.Sprintf("%s %d %s:%d", s.Label["thread"][0], s.Value[0], caller.Function.Filename, caller.Line))
	}
	if want := []string{"one 3 A.java:7", "two 4 A.java:7", "two 5 A.java:7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheNameDecidesUnlessAFormatIsChosen(t *testing.T) {
	for name, want := range map[string]Format{"a.folded": Folded, "A.TXT.gz": Folded, "a.pb.gz": Pprof, "-": Pprof, "a.html": HTML, "A.HTM": HTML, "a.html.gz": HTML} {
		if got := Format("").For(name); got != want || Pprof.For(name) != Pprof || Folded.For(name) != Folded {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}
