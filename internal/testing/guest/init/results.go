package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// See guest.Results.
const results, resultsDevice = "/results", "/sys/bus/pci/devices/0000:00:09.0/"

func sendResults() error {
	if _, err := os.Stat(results); err != nil {
		return nil
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(results)), w.Close(), os.WriteFile(resultsDevice+"enable", []byte("1"), 0)); err != nil {
		return err
	}
	// Unlike resource2, this view of the device's memory takes unaligned stores.
	device, err := os.OpenFile(resultsDevice+"resource2_wc", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer device.Close()
	memory, err := unix.Mmap(int(device.Fd()), 0, archive.Len(), unix.PROT_WRITE, unix.MAP_SHARED)
	copy(memory, archive.Bytes())
	return err
}
