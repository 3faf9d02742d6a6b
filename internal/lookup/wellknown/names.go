package wellknown

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

func (p *parts) uuid(o heap.Object) string {
	hex := fmt.Sprintf("%016x%016x", uint64(p.int(o, "mostSigBits")), uint64(p.int(o, "leastSigBits")))
	return hex[:8] + "-" + hex[8:12] + "-" + hex[12:16] + "-" + hex[16:20] + "-" + hex[20:]
}

// uri puts together one that came of resolve() or normalize(), which has no string until it is asked for that.
func (p *parts) uri(o heap.Object) string {
	if !o.Ref("string").IsNull() {
		return p.needed(o, "string", "")
	}
	text := p.text("", o, "scheme", ":")
	switch {
	case o.Ref("path").IsNull():
		return text + p.needed(o, "schemeSpecificPart", "") + p.text("#", o, "fragment", "")
	case o.Ref("host").IsNull():
		text += p.text("//", o, "authority", "")
	case !p.cut:
		text += "//" + p.text("", o, "userInfo", "@") + p.text("", o, "host", "")
		if port := p.int(o, "port"); port >= 0 && !p.cut {
			text += ":" + strconv.FormatInt(port, 10)
		}
	}
	return text + p.resource(o, "fragment")
}

func (p *parts) url(o heap.Object) string {
	text := p.needed(o, "protocol", ":")
	if authority := p.text("//", o, "authority", ""); authority != "//" {
		text += authority
	}
	return text + p.resource(o, "ref")
}

func (p *parts) resource(o heap.Object, fragment string) string {
	return p.text("", o, "path", "") + p.text("?", o, "query", "") + p.text("#", o, fragment, "")
}

func (p *parts) inet4Address(o heap.Object) string {
	holder := o.Ref("holder")
	name, a := p.text("", holder, "hostName", ""), p.int(holder, "address")
	if p.cut {
		return name
	}
	return fmt.Sprintf("%s/%d.%d.%d.%d", name, byte(a>>24), byte(a>>16), byte(a>>8), byte(a))
}

// inet6Address writes all eight groups, as Java does.
func (p *parts) inet6Address(o heap.Object) string {
	const size = 16
	name, holder := p.text("", o.Ref("holder"), "hostName", ""), o.Ref("holder6")
	if p.cut {
		return name
	}
	var groups []string
	for pair := range slices.Chunk(p.elements(p.ref(holder, "ipaddress"), heap.Byte, 0, size), 2) {
		groups = append(groups, fmt.Sprintf("%x", binary.BigEndian.Uint16(pair)))
	}
	text := name + "/" + strings.Join(groups, ":")
	if device := p.ref(holder, "scope_ifname"); !device.IsNull() {
		return text + p.text("%", device, "name", "")
	} else if p.int(holder, "scope_id_set") != 0 {
		return text + "%" + strconv.FormatInt(p.int(holder, "scope_id"), 10)
	}
	return text
}

func (p *parts) file(o heap.Object) Value { return Value{Kind: Text, Text: p.needed(o, "path", "")} }

// unixPath checks the loader, since any may define a class in sun.*.
func (p *parts) unixPath(o heap.Object) Value {
	p.require(p.heap.InHandle(o.Class.Loader).IsNull())
	return p.byteArray(p.ref(o, "path"))
}
