package holders

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/target"
)

// threadNumber matches what tells apart the names of a pool's threads: a UUID, a hash or a counter.
var threadNumber = regexp.MustCompile(`[0-9a-f]{8}[-0-9a-f]*|[0-9]+`)

// PoolName is what a thread's name has in common with the others of its pool: it has a * for each number.
func PoolName(thread string) string { return threadNumber.ReplaceAllString(thread, "*") }

// pool is what some threads have in common: their names but for the numbers or, where those are all different, their executor.
type pool struct {
	pattern  string
	executor target.Address
}

// poolsOf is keyed by the Thread objects of the roots.
func poolsOf(g *heap.Holding) map[target.Address]pool {
	pools, sizes := map[target.Address]pool{}, map[pool]int{}
	for _, v := range g.GroupOf(g.Root()).Holds {
		thread := g.GroupOf(v).Thread
		if _, known := pools[thread]; known || thread == 0 {
			continue
		}
		// Threads whose names cannot be read are one pool.
		name, _ := g.At(thread).ThreadName()
		pools[thread] = pool{pattern: PoolName(name)}
		sizes[pools[thread]]++
	}
	for thread, p := range pools {
		if executor := executorOf(g.At(thread)); sizes[p] == 1 && executor != 0 {
			pools[thread] = pool{executor: executor}
		}
	}
	return pools
}

func executorOf(thread heap.Object) target.Address {
	thread = thread.As(heap.ThreadClass)
	task := thread.Ref("target")
	if thread.Has("holder") {
		task = thread.Ref("holder").Ref("task")
	}
	// Tomcat has its own copy of the JDK's class.
	if task.Err() != nil || task.IsNull() || !strings.HasSuffix(task.Class.Name, ".ThreadPoolExecutor$Worker") {
		return 0
	}
	return task.Ref("this$0").Address
}

// describePool names several threads, with a * for each number that is not the same in all their names.
func (g namer) describePool(threads map[target.Address]bool) string {
	var names []string
	for thread := range threads {
		name, _ := g.At(thread).ThreadName()
		names = append(names, name)
	}
	first := slices.Min(names)
	words, numbers := threadNumber.Split(first, -1), threadNumber.FindAllString(first, -1)
	for _, name := range names {
		if !slices.Equal(threadNumber.Split(name, -1), words) {
			return fmt.Sprintf("%d threads such as %s", len(names), expr.Quote(first))
		}
		for i, number := range threadNumber.FindAllString(name, len(numbers)) {
			if number != numbers[i] {
				numbers[i] = "*"
			}
		}
	}
	pattern := threadNumber.ReplaceAllStringFunc(first, func(string) (number string) {
		number, numbers = numbers[0], numbers[1:]
		return number
	})
	return fmt.Sprintf("%d threads %s", len(names), expr.Quote(pattern))
}
