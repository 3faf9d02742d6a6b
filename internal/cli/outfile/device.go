package outfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/term"
)

// openDevice opens the pipe or device that was seen at a name. For a FIFO it waits for a reader.
func openDevice(name string, seen fs.FileInfo) (*os.File, error) {
	// The flag is ignored for what exists, but makes the kernel apply fs.protected_fifos.
	device, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|syscall.O_NOCTTY, privateMode)
	if err != nil {
		return nil, err
	}
	if opened, err := device.Stat(); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(errors.New("it was replaced just now"), device.Close())
	}
	// Fd would make a pipe's writes block, so that Close could not end them.
	if seen.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(device.Fd())) {
		return nil, errors.Join(errors.New("it is a terminal"), device.Close())
	}
	return device, nil
}
