package render

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStreamedListsReadAsIfEncodedWhole(t *testing.T) {
	type node struct {
		Name     string  `json:"name"`
		Children []*node `json:"children" render:"stream"`
		Last     int     `json:"last"`
	}
	shared := &node{Name: "\n  \"children\": [", Children: []*node{}}
	tree := &node{Children: []*node{shared, {Children: []*node{shared, shared}}, shared}}
	want, err := json.MarshalIndent(tree, "", jsonIndent)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := writeMerged(&got, tree); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want)+"\n", got.String()); diff != "" {
		t.Errorf("-whole +streamed:\n%s", diff)
	}
}
