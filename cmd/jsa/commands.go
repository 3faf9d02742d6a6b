package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/cli/completion"
)

// The help text groups the commands by the question that they answer.
const (
	aboutJVM     = "Which JVMs run here, and how are they set up?"
	aboutHeap    = "What fills the heap, and what keeps it alive?"
	aboutObjects = "What is in an object, or at an address?"
	aboutLayout  = "How is memory laid out?"
	aboutThreads = "What is the JVM doing?"
	aboutSaving  = "How do I save it for later?"
	aboutSetup   = "How do I set up jsa?"
)

var questions = []string{aboutJVM, aboutHeap, aboutObjects, aboutLayout, aboutThreads, aboutSaving, aboutSetup}

// addCommands adds every command. Within a question, the help text keeps this order.
func (a *app) addCommands(root *cobra.Command) {
	commands := []struct {
		build    func(*app) *cobra.Command
		question string
	}{
		{compressedRefsCommand, aboutLayout},
		{layoutCommand, aboutLayout},
		{inspectCommand, aboutObjects},
		{histoCommand, aboutHeap},
		{instancesCommand, aboutObjects},
		{queryCommand, aboutObjects},
		{suspectsCommand, aboutHeap},
		{retainedCommand, aboutHeap},
		{pathCommand, aboutHeap},
		{referrersCommand, aboutHeap},
		{footprintCommand, aboutHeap},
		{duplicatesCommand, aboutHeap},
		{diffCommand, aboutHeap},
		{estimateCommand, aboutLayout},
		{reportCommand, aboutHeap},
		{topCommand, aboutThreads},
		{stackCommand, aboutThreads},
		{profileCommand, aboutThreads},
		{traceCommand, aboutThreads},
		{probesCommand, aboutThreads},
		{snapshotCommand, aboutSaving},
		{dumpCommand, aboutSaving},
		{psCommand, aboutJVM},
		{infoCommand, aboutJVM},
		{memoryCommand, aboutJVM},
		{flagsCommand, aboutJVM},
		{propsCommand, aboutJVM},
		{countersCommand, aboutJVM},
		{classesCommand, aboutJVM},
		{loadersCommand, aboutJVM},
		{vmstructsCommand, aboutLayout},
		{whatisCommand, aboutObjects},
		{shellCommand, aboutHeap},
		{doctorCommand, aboutSetup},
		{versionCommand, aboutSetup},
		{completionCommand, aboutSetup},
		{metadataCommand, aboutSetup},
	}
	for _, question := range questions {
		root.AddGroup(&cobra.Group{ID: question, Title: question})
	}
	for _, c := range commands {
		cmd := c.build(a)
		cmd.GroupID, cmd.SuggestFor = c.question, otherNames[cmd.Name()]
		root.AddCommand(cmd)
	}
	root.SetHelpCommandGroupID(aboutSetup)
	completion.Add(root, &a.timeout.value)
}
