package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// duration is a flag that holds a positive length of time.
type duration struct {
	value         time.Duration
	zeroMeansNone bool
}

var (
	unitWord  = regexp.MustCompile(`[a-z]+`)
	unitNames = map[string]string{
		"msec": "ms", "msecs": "ms", "millis": "ms", "millisecond": "ms", "milliseconds": "ms",
		"sec": "s", "secs": "s", "second": "s", "seconds": "s",
		"min": "m", "mins": "m", "minute": "m", "minutes": "m",
		"hr": "h", "hrs": "h", "hour": "h", "hours": "h",
	}
)

func (d *duration) Set(typed string) error {
	text := strings.ToLower(strings.Join(strings.Fields(typed), ""))
	if text == "none" {
		text = "0"
	}
	value, err := time.ParseDuration(unitWord.ReplaceAllStringFunc(text, func(word string) string {
		if unit, known := unitNames[word]; known {
			return unit
		}
		return word
	}))
	if err != nil {
		// To guess seconds where milliseconds were meant would allow a pause a thousand times too long.
		if _, notNumber := strconv.ParseFloat(text, 64); notNumber == nil {
			return errors.New("the number needs a unit, as in 500ms or 10s")
		}
		return errors.New("want a duration such as 500ms, 10s or 1m30s")
	}
	if value < 0 || value == 0 && !d.zeroMeansNone {
		return errors.New("the duration must be above zero")
	}
	d.value = value
	return nil
}

func (d *duration) String() string {
	if d.value == 0 {
		return "none"
	}
	return d.value.String()
}

func (*duration) Type() string { return "duration" }
