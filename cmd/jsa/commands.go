package main

import "github.com/spf13/cobra"

// commands lists every command, in the order of the help text.
var commands = []func(*app) *cobra.Command{
	compressedRefsCommand,
	layoutCommand,
	inspectCommand,
	histoCommand,
	instancesCommand,
	retainedCommand,
	pathCommand,
	footprintCommand,
	duplicatesCommand,
	diffCommand,
	estimateCommand,
	reportCommand,
	stackCommand,
	profileCommand,
	traceCommand,
	probesCommand,
	snapshotCommand,
	dumpCommand,
	psCommand,
	infoCommand,
	flagsCommand,
	propsCommand,
	countersCommand,
	classesCommand,
	loadersCommand,
	vmstructsCommand,
	whatisCommand,
	doctorCommand,
	versionCommand,
	completionCommand,
}
