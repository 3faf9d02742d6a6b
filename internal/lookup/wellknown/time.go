package wellknown

import (
	"fmt"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
)

const (
	maxNano = int64(time.Second) - 1
	maxYear = 999_999_999
	// maxSecond is a little more than Instant.MAX and Instant.MIN are from 1970.
	maxSecond = 31_557_014_167_219_200
)

func dateText(year, month, day int64) string {
	if year < 0 || year > 9999 {
		return fmt.Sprintf("%+05d-%02d-%02d", year, month, day)
	}
	return fmt.Sprintf("%04d-%02d-%02d", year, month, day)
}

// fraction has 0, 3, 6 or 9 digits.
func fraction(nanos int64) string {
	if nanos == 0 {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf(".%09d", nanos), "000"), "000")
}

func instantText(t time.Time) string {
	year, month, day := t.UTC().Date()
	return dateText(int64(year), int64(month), int64(day)) + t.UTC().Format("T15:04:05") + fraction(int64(t.Nanosecond())) + "Z"
}

func (p *parts) instant(o heap.Object) string {
	return instantText(time.Unix(p.within(o, "seconds", -maxSecond, maxSecond), p.within(o, "nanos", 0, maxNano)))
}

// millis gives up on a Date that a setter has changed and nothing has read since:
// fastTime is then stale, and the true time takes the rules of a calendar and a zone.
func (p *parts) millis(o heap.Object) time.Time {
	if calendar := p.ref(o, "cdate"); !calendar.IsNull() {
		p.require(p.int(calendar, "normalized") != 0)
	}
	return time.UnixMilli(p.int(o, "fastTime"))
}

func (p *parts) date(o heap.Object) string { return instantText(p.millis(o)) }

func (p *parts) timestamp(o heap.Object) string {
	return instantText(p.millis(o).Add(time.Duration(p.within(o, "nanos", 0, maxNano))))
}

// duration gives each unit of a negative one its sign.
func (p *parts) duration(o heap.Object) string {
	signed, nanos := p.int(o, "seconds"), p.within(o, "nanos", 0, maxNano)
	seconds, sign := uint64(signed), ""
	if signed < 0 {
		if seconds, sign = -seconds, "-"; nanos > 0 {
			seconds, nanos = seconds-1, int64(time.Second)-nanos
		}
	}
	text := "PT"
	if hours := seconds / 3600; hours != 0 {
		text += fmt.Sprintf("%s%dH", sign, hours)
	}
	if minutes := seconds / 60 % 60; minutes != 0 {
		text += fmt.Sprintf("%s%dM", sign, minutes)
	}
	if seconds%60 != 0 || nanos != 0 || seconds == 0 {
		text += fmt.Sprintf("%s%d%sS", sign, seconds%60, strings.TrimRight(fraction(nanos), "0"))
	}
	return text
}

func (p *parts) localDate(o heap.Object) string {
	return dateText(p.within(o, "year", -maxYear, maxYear), p.within(o, "month", 1, 12), p.within(o, "day", 1, 31))
}

func (p *parts) localTime(o heap.Object) string {
	text := fmt.Sprintf("%02d:%02d", p.within(o, "hour", 0, 23), p.within(o, "minute", 0, 59))
	if second, nano := p.within(o, "second", 0, 59), p.within(o, "nano", 0, maxNano); second != 0 || nano != 0 {
		text += fmt.Sprintf(":%02d%s", second, fraction(nano))
	}
	return text
}

func (p *parts) localDateTime(o heap.Object) string {
	return p.localDate(p.ref(o, "date")) + "T" + p.localTime(p.ref(o, "time"))
}

func (p *parts) zone(o heap.Object) string {
	id, err := o.Ref("id").Name()
	p.fail(err)
	p.sawPrimitive = true
	return id
}

func (p *parts) offsetDateTime(o heap.Object) string {
	return p.localDateTime(o.Ref("dateTime")) + p.zone(o.Ref("offset"))
}

func (p *parts) zonedDateTime(o heap.Object) string {
	text := p.offsetDateTime(o)
	if zone := o.Ref("zone"); zone.Address != o.Ref("offset").Address {
		text += "[" + p.zone(zone) + "]"
	}
	return text
}
