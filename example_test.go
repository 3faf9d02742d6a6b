package jsa_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/jsa-tools/jsa"
)

// The examples read testdata/Library.java, whose pid exampleJVM gives.

func ExamplePeek() {
	jvm, err := jsa.OpenPID(exampleJVM(), jsa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()

	limit, err := jsa.Peek(context.Background(), jvm, func(v *jsa.View) (string, error) {
		value, _ := v.Flag("MaxHeapSize")
		return value, nil
	})
	fmt.Println(limit, err, jvm.Report().Pause)
	// Output: 134217728 <nil> 0s
}

func ExampleHold() {
	jvm, err := jsa.OpenPID(exampleJVM(), jsa.Options{MaxPause: 5 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	title, err := jsa.Hold(ctx, jvm, func(v *jsa.View) (string, error) {
		return v.Eval("Library.shelf[2]").Ref("title").Text()
	})
	fmt.Println(title, err, jvm.Report().Complete)
	// Output: volume 2 <nil> true
}

func ExampleCapture() {
	jvm, err := jsa.OpenPID(exampleJVM(), jsa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()

	pages, err := jsa.Capture(context.Background(), jvm, func(v *jsa.View) (sum int64, err error) {
		classes, err := v.FindClasses("Library.Book")
		if err != nil {
			return 0, err
		}
		books, err := v.Objects(classes...)
		if err != nil {
			return 0, err
		}
		for book := range books {
			n, err := book.Field("pages").Int()
			if err != nil {
				return 0, err
			}
			sum += n
		}
		return sum, nil
	})
	fmt.Println(pages, err)
	// Output: 4950 <nil>
}
