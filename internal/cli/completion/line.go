package completion

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jsa-tools/jsa/heap"
)

// InShell completes a word of a line of `jsa shell`: a command, a flag, a class, a field or a loader. A word that is whole ends in a space.
// inHeap calls its argument on the shell's heap, if it can.
func InShell(root *cobra.Command, before []string, typed string, inHeap func(func(*heap.Heap))) []string {
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(before)
	if err != nil {
		return nil
	}
	cmd.InitDefaultHelpFlag()
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	found := map[string]bool{}
	offer := func(word string) {
		if strings.HasPrefix(word, typed) {
			found[word] = true
		}
	}
	parameter, name, partial := parameterAt(cmd, rest), "", typed
	if flag, value, joined := strings.Cut(typed, "="); joined && strings.HasPrefix(flag, "--") {
		parameter, name, partial = valueOf(flags, flag), flag+"=", value
	}
	switch {
	case name == "" && strings.HasPrefix(typed, "-"):
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				offer("--" + flag.Name + " ")
			}
		})
	case cmd == root || cmd.Name() == "help":
		for _, sub := range root.Commands() {
			if !sub.Hidden {
				offer(sub.Name() + " ")
			}
		}
	case parameter == "CLASS":
		inHeap(func(h *heap.Heap) { offerClasses(h, partial, " ", offer) })
	case parameter == "LOADER":
		inHeap(func(h *heap.Heap) { offerLoaders(h, func(word string) { offer(name + word + " ") }) })
	case strings.Contains(parameter, "EXPR"):
		inHeap(func(h *heap.Heap) {
			offerValue := func(word string) { offer(name + word) }
			offerClasses(h, partial, "", offerValue)
			offerFields(h, partial, offerValue)
		})
	}
	return slices.Sorted(maps.Keys(found))
}

// parameterAt names what follows the arguments of a command, as its help does.
func parameterAt(cmd *cobra.Command, args []string) string {
	parameters, awaited := Parameters(cmd), ""
	for _, arg := range args {
		switch {
		case awaited != "":
			awaited = ""
		case strings.HasPrefix(arg, "-"):
			awaited = valueOf(cmd.Flags(), arg)
		case len(parameters) > 0:
			parameters = parameters[1:]
		}
	}
	if awaited == "" && len(parameters) > 0 {
		return parameters[0]
	}
	return awaited
}

// valueOf names the value that a flag takes, and is empty if it takes none.
func valueOf(flags *pflag.FlagSet, typed string) string {
	flag := flags.Lookup(strings.TrimPrefix(typed, "--"))
	if len(typed) == len("-o") {
		flag = flags.ShorthandLookup(typed[1:])
	}
	if flag == nil {
		return ""
	}
	name, _ := pflag.UnquoteUsage(flag)
	return name
}
