package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchShell times each question when it is first asked, so every run has a shell of its own.
func benchShell(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	questions := []string{"retained", "retained --under", "path", "inspect"}
	times := make([][]float64, len(questions))
	for range b.runs {
		ask, end := b.startShell(vm)
		// This waits for the copy. The object lies far down a chain, and halfway through the heap.
		var deep struct{ Result struct{ Address string } }
		chain := fmt.Sprintf("Crowd.chains[%d]", b.objects/4000)
		if err := json.Unmarshal(ask("inspect --depth 1 "+chain+strings.Repeat(".next", 500)), &deep); err != nil {
			b.Fatalf("%v", err)
		}
		for i, argument := range []string{"", "Crowd.chains", deep.Result.Address, deep.Result.Address} {
			start := time.Now()
			ask(questions[i] + " " + argument + " --top 20")
			times[i] = append(times[i], milliseconds(time.Since(start)))
		}
		end()
	}
	heading("shell: %d objects, G1", b.objects)
	for i, question := range questions {
		show(question, sample{wall: median(times[i])})
	}
	for i, question := range questions[1:] {
		atMost(question+", in % of the first retained", 100*median(times[i+1])/median(times[0]), 2)
	}
}

// startShell returns a function that gives the answer to one line, which must be complete, and one that ends the shell.
func (b *bench) startShell(vm *jvmtest.JVM) (ask func(line string) []byte, end func()) {
	cmd := exec.Command(jvmtest.Binary(b), "shell", "--json", "--max-pause", "1m", vm.Target())
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatalf("%v", err)
	}
	end = func() { _, _ = stdin.Close(), cmd.Wait() }
	answers := bufio.NewReader(stdout)
	return func(line string) []byte {
		fmt.Fprintln(stdin, line)
		answer, _ := answers.ReadBytes('\n')
		var outcome jvmtest.Outcome
		if err := json.Unmarshal(answer, &outcome); err != nil || !outcome.Complete {
			end()
			b.Fatalf("%s: %v\n%s%s", line, err, answer, &stderr)
		}
		return answer
	}, end
}
