package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
)

const (
	jsonIndent = "  "
	// maxRemembered bounds the texts that are kept of items that several lists share.
	maxRemembered = 1 << 14
)

// jsonStream writes what encoding/json would, but a list whose field has the tag render:"stream" goes out
// one item at a time, so that the text is never in memory as a whole. Such a list holds pointers to structs.
type jsonStream struct {
	out        *bufio.Writer
	remembered map[sharedItem][]byte
}

type sharedItem struct {
	address uintptr
	indent  string
}

// streamedList is a list that has been taken out of its struct.
type streamedList struct {
	key   string
	items reflect.Value
}

// memberWriter is a result that writes its own members, each on a new line.
type memberWriter interface{ writeMembers(*bufio.Writer) error }

// writeMerged writes the members of several structs, given by pointer, as one object.
func writeMerged(w io.Writer, parts ...any) error {
	s := jsonStream{bufio.NewWriterSize(w, 64<<10), map[sharedItem][]byte{}}
	opening := "{"
	for _, part := range parts {
		if own, writesItself := part.(memberWriter); writesItself {
			_, _ = s.out.WriteString(opening)
			if err := own.writeMembers(s.out); err != nil {
				return err
			}
			opening = ","
			continue
		}
		text, lists, err := encodeWithoutLists(reflect.ValueOf(part), "")
		if err != nil {
			return err
		}
		members, isObject := bytes.CutPrefix(text, []byte("{"))
		if !isObject {
			return fmt.Errorf("a %T is no JSON object", part)
		}
		if members, hasAny := bytes.CutSuffix(members, []byte("\n}")); hasAny {
			_, _ = s.out.WriteString(opening)
			if err := s.fillIn(members, lists, ""); err != nil {
				return err
			}
			opening = ","
		}
	}
	_, _ = s.out.WriteString("\n}\n")
	return s.out.Flush()
}

// encodeWithoutLists gives the text of what a pointer leads to, with its streamed lists empty, and those lists.
func encodeWithoutLists(pointer reflect.Value, indent string) (text []byte, lists []streamedList, err error) {
	if v := pointer.Elem(); v.Kind() == reflect.Struct {
		pointer = reflect.New(v.Type())
		pointer.Elem().Set(v)
		for i := range v.NumField() {
			if v.Field(i).Kind() != reflect.Slice || v.Field(i).Len() == 0 {
				continue
			}
			if tag := v.Type().Field(i).Tag; tag.Get("render") == "stream" {
				key, _, _ := strings.Cut(tag.Get("json"), ",")
				lists = append(lists, streamedList{key, v.Field(i)})
				pointer.Elem().Field(i).SetZero()
			}
		}
	}
	fillNilSlices(pointer)
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, jsonIndent)
	err = encoder.Encode(pointer.Interface())
	return safeJSON(bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))), lists, err
}

// fillIn writes an object's text with the items of its lists put back. No string holds a line break, so a key at its indent is found only once.
func (s jsonStream) fillIn(text []byte, lists []streamedList, indent string) error {
	for _, list := range lists {
		keyLine, itemIndent := "\n"+indent+jsonIndent, indent+jsonIndent+jsonIndent
		opening := keyLine + `"` + list.key + `": [`
		before, after, found := bytes.Cut(text, []byte(opening))
		if !found {
			return fmt.Errorf("the list %q is left out when it is empty, so it cannot be streamed", list.key)
		}
		_, _ = s.out.Write(before)
		_, _ = s.out.WriteString(opening)
		separator := ",\n" + itemIndent
		for i := range list.items.Len() {
			if i == 0 {
				_, _ = s.out.WriteString(separator[1:])
			} else {
				_, _ = s.out.WriteString(separator)
			}
			if err := s.item(list.items.Index(i), itemIndent); err != nil {
				return err
			}
		}
		_, _ = s.out.WriteString(keyLine)
		text = after
	}
	_, err := s.out.Write(text)
	return err
}

func (s jsonStream) item(pointer reflect.Value, indent string) error {
	key := sharedItem{pointer.Pointer(), indent}
	if text, known := s.remembered[key]; known {
		return s.fillIn(text, nil, indent)
	}
	text, lists, err := encodeWithoutLists(pointer, indent)
	if err != nil {
		return err
	}
	if len(s.remembered) == maxRemembered {
		clear(s.remembered)
	}
	if len(lists) == 0 {
		s.remembered[key] = text
	}
	return s.fillIn(text, lists, indent)
}
