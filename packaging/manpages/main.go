// Command manpages writes a man page for each command of jsa, from the help that the binary prints.
//
//	manpages JSA DIRECTORY
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manpages JSA DIRECTORY")
	}
	if err := writePages(os.Args[1], os.Args[2], nil, "Inspect a HotSpot JVM from outside"); err != nil {
		log.Fatal(err)
	}
}

// sections gives the man page's heading for each of the help's.
var sections = map[string]string{
	"Usage:": "SYNOPSIS", "Examples:": "EXAMPLES", "Available Commands:": "COMMANDS", "Flags:": "OPTIONS", "Global Flags:": "GLOBAL OPTIONS",
}

var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "µ", `\(mc`)

// writePages writes the page of a command, and those of the commands below it.
func writePages(jsa, dir string, command []string, summary string) error {
	help, err := exec.Command(jsa, slices.Concat(command, []string{"--help"})...).Output()
	if err != nil {
		return fmt.Errorf("the help of %q: %w", command, err)
	}
	name := strings.Join(slices.Concat([]string{"jsa"}, command), "-")
	body, section := map[string]string{}, "DESCRIPTION"
	for line := range strings.SplitSeq(string(help), "\n") {
		text := strings.TrimSpace(line)
		term, meaning, _ := strings.Cut(text, "  ")
		switch {
		case sections[line] != "":
			section = sections[line]
		case section != "DESCRIPTION" && text == line && strings.HasSuffix(line, "?"):
			section = "COMMANDS"
			body[section] += ".SS " + roff.Replace(line) + "\n"
		case section == "DESCRIPTION" && text == "":
			body[section] += ".PP\n"
		case section == "DESCRIPTION":
			body[section] += `\&` + roff.Replace(line) + "\n"
		case text == line: // empty, or the closing advice to use --help
		case section == "SYNOPSIS" || section == "EXAMPLES":
			body[section] += `\&` + roff.Replace(text) + "\n.br\n"
		case section == "COMMANDS":
			if term, meaning, _ = strings.Cut(text, " "); term == "help" {
				continue
			}
			meaning = strings.TrimSpace(meaning)
			body[section] += fmt.Sprintf(".TP\n.BR %s (1)\n\\&%s\n", roff.Replace(name+"-"+term), roff.Replace(meaning))
			if err := writePages(jsa, dir, slices.Concat(command, []string{term}), meaning); err != nil {
				return err
			}
		default:
			body[section] += fmt.Sprintf(".TP\n\\fB%s\\fR\n\\&%s\n", roff.Replace(term), roff.Replace(strings.TrimSpace(meaning)))
		}
	}
	body["SEE ALSO"] = "The manual, with the JSON keys and exit codes, is in /usr/share/doc/jsa.\n"
	if len(command) > 0 {
		body["SEE ALSO"] = ".BR jsa (1)\n"
	}
	page := fmt.Sprintf(".TH %s 1 \"\" jsa\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", strings.ToUpper(name), name, roff.Replace(summary))
	for _, section := range []string{"SYNOPSIS", "DESCRIPTION", "COMMANDS", "OPTIONS", "GLOBAL OPTIONS", "EXAMPLES", "SEE ALSO"} {
		if body[section] != "" {
			page += ".SH " + section + "\n" + strings.TrimSuffix(body[section], ".PP\n")
		}
	}
	return os.WriteFile(filepath.Join(dir, name+".1"), []byte(page), 0o644)
}
