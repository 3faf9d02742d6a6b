package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// server is the workload that is Tomcat. The others are those of testdata/Workloads.java.
const server = "server"

var workloads = []string{"inlining", "intrinsics", "native", "virtual", server}

// A workload is a JVM that is as busy as it can be, and counts what it gets done.
type workload struct {
	*jvmtest.JVM
	laps func() int64
}

// startWorkload returns once the code is compiled. The workload runs until b.clean.
func (b *bench) startWorkload(jdk jvmtest.JDK, name string, flags ...string) workload {
	fixture, warmUp := jvmtest.Fixture{Class: "Workloads", Args: []string{name}}, 4*time.Second
	if name == server {
		fixture, _ = jvmtest.FindTomcat()
		warmUp = 20 * time.Second
	}
	fixture.Flags = slices.Concat([]string{"-Xmx512m", "-Xms512m"}, jvmtest.DefaultCompilation, flags)
	w := workload{JVM: jdk.Start(b, fixture)}
	if w.laps = func() int64 { return w.Send(b, "laps").Int(b, "laps") }; name == server {
		w.laps = b.browse(w.Truth.Int(b, "port"))
	}
	time.Sleep(warmUp)
	return w
}

// browse keeps some clients asking for pages, and returns the count of those served.
func (b *bench) browse(port int64) func() int64 {
	const clients = 8
	var served atomic.Int64
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	b.Cleanup(func() { cancel(); running.Wait() })
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	for range clients {
		running.Go(func() {
			for ctx.Err() == nil {
				if page, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/browse?1", port)); err == nil {
					if _, err := io.Copy(io.Discard, page.Body); page.Body.Close() == nil && err == nil && page.StatusCode == http.StatusOK {
						served.Add(1)
					}
				}
			}
		})
	}
	return served.Load
}

// throughput is in laps a second. It lets whatever has just started settle first.
func (w workload) throughput() float64 {
	const settle, window = 300 * time.Millisecond, 700 * time.Millisecond
	time.Sleep(settle)
	before, start := w.laps(), time.Now()
	time.Sleep(window)
	return float64(w.laps()-before) / time.Since(start).Seconds()
}
