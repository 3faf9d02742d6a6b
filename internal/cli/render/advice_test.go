package render

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/remedy"
)

func TestEveryRemedyIsSaidInFlagsOrCommands(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../remedy/remedy.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok {
			declared++
			if words, _ := strconv.Unquote(literal.Value); advice[remedy.Remedy(words)] == "" {
				t.Errorf("there is no advice for %q", words)
			}
		}
	}
	if declared != len(advice) {
		t.Errorf("%d remedies are declared, and %d have advice", declared, len(advice))
	}
}

// Otherwise the result would depend on the order of replacing.
func TestNoRemedyLiesInAnotherOrInAdvice(t *testing.T) {
	for r := range advice {
		for other, words := range advice {
			if other != r && strings.Contains(string(other), string(r)) || strings.Contains(words, string(r)) {
				t.Errorf("%q is part of %q or of its advice", r, other)
			}
		}
	}
}

func TestAdviceNamesTheProcess(t *testing.T) {
	got := Advise("refused: "+remedy.Diagnose.Error()+"; and more", 42)
	if want := "refused: see `jsa doctor 42`; and more"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
