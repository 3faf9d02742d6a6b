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

func ExampleSession() {
	ctx := context.Background()
	s, err := jsa.OpenPIDSession(ctx, exampleJVM(), jsa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	book := s.View().Eval("Library.shelf[2]")
	title := book.Ref("title")
	retained, err := s.Retained(ctx, book)
	fmt.Println(retained == book.Size()+title.Size()+title.Ref("value").Size(), err)

	path, err := s.Path(ctx, title)
	fmt.Println(path.Strength, "from", path.Root, err)
	for _, step := range path.Steps {
		fmt.Println(step.Via, step.Object.Class().Name())
	}
	// Output:
	// true <nil>
	// strong from static field Library.shelf <nil>
	// Library.shelf java.util.ArrayList
	// elementData [Ljava.lang.Object;
	// [2] Library$Book
	// title java.lang.String
}

func ExampleSession_Referrers() {
	ctx := context.Background()
	s, err := jsa.OpenPIDSession(ctx, exampleJVM(), jsa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	referrers, err := s.Referrers(ctx, s.View().Eval("Library.shelf[7].title"), 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range referrers {
		pages, err := r.Examples[0].Field("pages").Int()
		fmt.Println(r.References, r.Examples[0].Class().Name(), r.Via, pages, err)
	}
	// Output: 1 Library$Book title 7 <nil>
}

func ExampleSession_Threads() {
	ctx := context.Background()
	s, err := jsa.OpenPIDSession(ctx, exampleJVM(), jsa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	threads, err := s.Threads(ctx, jsa.ThreadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, thread := range threads {
		if !thread.Daemon {
			first := thread.Frames[len(thread.Frames)-1]
			fmt.Println(thread.Name, thread.State, first.Class, first.Method)
		}
	}
	// Output: main RUNNABLE Library main
}
