package jsa_test

import (
	"context"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestObjectsOfAnInterfaceAreThoseOfItsSubtypes(t *testing.T) {
	jdk := jvmtest.Any(t)
	jvm, err := jsa.OpenPID(jdk.Start(t, jvmtest.Fixture{Class: "Kin", Flags: jdk.Flags(jvmtest.Serial)}).PID, jsa.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	count := func(v *jsa.View) (counts []int, _ error) {
		for _, name := range []string{"Kin.Shape", "Kin.Polygon", "Kin.Rectangle"} {
			classes, err := v.FindClasses(name)
			if err != nil {
				return nil, err
			}
			subtypes, err := classes[0].Subtypes()
			if err != nil {
				return nil, err
			}
			objects, err := v.Objects(classes...)
			if err != nil {
				return nil, err
			}
			counts = append(counts, len(subtypes), len(slices.Collect(objects)))
		}
		// On a capture, an index into a subclass needs that class's methods.
		return counts, v.Eval("Kin.SHAPES[59]").Err()
	}
	for name, way := range map[string]func(context.Context, *jsa.JVM, func(*jsa.View) ([]int, error)) ([]int, error){"Hold": jsa.Hold[[]int], "Capture": jsa.Capture[[]int]} {
		if got, err := way(t.Context(), jvm, count); err != nil || !slices.Equal(got, []int{5, 60, 2, 50, 1, 30}) {
			t.Errorf("%s: the subtypes and objects are %v, %v", name, got, err)
		}
	}
}
