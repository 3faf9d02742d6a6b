package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// topFlag is --top.
type topFlag struct {
	app   *app
	rows  int
	given bool
}

// addTop gives a command --top. Its text shows this many rows by default; 0 means all.
func (a *app) addTop(cmd *cobra.Command, rows int) *topFlag {
	top := &topFlag{app: a, rows: rows}
	cmd.Flags().Var(top, "top", "show only the first N rows, 0 for all (JSON has all unless this is given)")
	return top
}

// limit returns how many rows to show, or 0 for all.
func (t *topFlag) limit() int {
	if t.app.json && !t.given {
		return 0
	}
	return t.rows
}

func (t *topFlag) Set(typed string) error {
	rows, err := strconv.Atoi(strings.TrimSpace(typed))
	if err != nil || rows < 0 {
		return errors.New("want a number of rows, or 0 for all")
	}
	t.rows, t.given = rows, true
	return nil
}

func (t *topFlag) String() string { return strconv.Itoa(t.rows) }

func (*topFlag) Type() string { return "N" }
