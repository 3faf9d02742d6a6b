package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

func compressedRefsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compressed-refs TARGET",
		Short: "Show how the JVM compresses pointers, or convert one",
		Long: `Show how the JVM compresses references and class pointers, how large headers, fields and
arrays are, and how large a heap the encoding can address. The JVM is not stopped.

A pointer converts as address = base + (narrow << shift), and null stays null.
Numbers that start with 0x are hexadecimal, and all others decimal.`,
		Example: `  jsa compressed-refs 4242
  jsa compressed-refs --decode 0xfff12345 4242
  jsa compressed-refs --klass --encode 0x7f3c41001000 4242`,
		Args: arguments("TARGET"),
	}
	narrow, address := pointerFlag{mayBeJavaInt: true}, pointerFlag{}
	cmd.Flags().Var(&narrow, "decode", "turn this narrow value into an address")
	cmd.Flags().Var(&address, "encode", "turn this address into a narrow value")
	klass := cmd.Flags().Bool("klass", false, "convert a class pointer instead of a reference")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.reads32Bit = true
		convert, value := layout.Decode, narrow.value
		switch {
		case narrow.given && address.given:
			return usagef("give either --decode or --encode, not both")
		case address.given:
			convert, value = layout.Encode, address.value
		case narrow.given:
		case *klass:
			return usagef("--klass needs --decode or --encode")
		default:
			return answer(a, args[0], peek(func(v *attach.View) (layout.Encoding, error) { return layout.EncodingOf(v.VM), nil }), render.CompressedRefs)
		}
		return answer(a, args[0], peek(func(v *attach.View) (layout.Conversion, error) {
			if *klass {
				return convert(v.VM.Format.Klasses, value)
			}
			return convert(v.VM.Format.Oops, value)
		}), render.Conversion)
	}
	return cmd
}

// pointerFlag is a pointer's value, narrow or not.
type pointerFlag struct {
	value               uint64
	given, mayBeJavaInt bool
}

func (p *pointerFlag) Set(typed string) (err error) {
	text := strings.ToLower(strings.TrimSpace(expr.BareAddress(typed)))
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex {
		p.value, err = strconv.ParseUint(digits, 16, 64)
	} else if signed, notInt := strconv.ParseInt(text, 10, 32); notInt == nil && p.mayBeJavaInt {
		// Java shows a narrow value with its top bit set as a negative int.
		p.value = uint64(uint32(signed))
	} else {
		p.value, err = strconv.ParseUint(text, 10, 64)
	}
	if err != nil {
		return errors.New("want a number of at most 64 bits, in decimal or, with 0x in front, in hexadecimal")
	}
	p.given = true
	return nil
}

func (*pointerFlag) String() string { return "" }

func (*pointerFlag) Type() string { return "N" }
