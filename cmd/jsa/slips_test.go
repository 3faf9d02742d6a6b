//go:build !filesonly

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
)

func writeArchives(t *testing.T) {
	t.Helper()
	var tarred, zipped bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	_, err := zipWriter.Create("app.hprof")
	err = errors.Join(err, zipWriter.Close(), tarWriter.WriteHeader(&tar.Header{Name: "app.hprof"}), tarWriter.Close())
	if err = errors.Join(err, os.WriteFile("a.tar", tarred.Bytes(), 0o600), os.WriteFile("a.zip", zipped.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestASlipGetsTheNextStep(t *testing.T) {
	t.Chdir(t.TempDir())
	writeArchives(t)
	for typed, want := range map[string]struct {
		code exitCode
		says string
	}{
		"threads 4242":                  {exitUsage, "did you mean stack?"},
		"--json heap 4242":              {exitUsage, "did you mean histo or suspects?"},
		"layuot":                        {exitUsage, "did you mean layout?"},
		"xyzzy":                         {exitUsage, "jsa --help"},
		"4242":                          {exitUsage, "jsa info 4242"},
		"histo":                         {exitUsage, "jsa ps"},
		"histo -live 4242":              {exitUsage, "write --live"},
		"stack -p 4242":                 {exitUsage, "a pid needs no flag"},
		"dump 4242":                     {exitUsage, "-o FILE"},
		"dump 4242 app.hprof":           {exitUsage, "name the file with -o"},
		"retained No.such 4242":         {exitUsage, "--under"},
		"histo NoSuchProgram":           {exitNoTarget, "jsa ps"},
		"inspect 4242 NoSuchProgram.x":  {exitNoTarget, "comes last: jsa inspect NoSuchProgram.x 4242"},
		"flags 4242 NoSuchProgram*":     {exitNoTarget, "comes last: jsa flags 'NoSuchProgram*' 4242"},
		"inspect No.such NoSuchProgram": {exitNoTarget, "jsa ps"},
		"histo a.zip":                   {exitNoTarget, "unzip"},
		"histo a.tar":                   {exitNoTarget, "tar -xf"},
	} {
		var stdout, stderr strings.Builder
		if code := run(strings.Fields(typed), &stdout, &stderr); code != int(want.code) || !strings.Contains(stderr.String(), want.says) {
			t.Errorf("jsa %s: exit %d, %q; want %d, %q", typed, code, &stderr, want.code, want.says)
		}
	}
}
