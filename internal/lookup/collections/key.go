package collections

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/jsa-tools/jsa/heap"
)

// KeyType is the kind of a map's key: one of these, or the simple name of a box.
type KeyType string

// The types. AnyKey is that of a word or number that was typed with none, and an ObjectKey has its address as its text.
const (
	AnyKey       KeyType = ""
	StringKey    KeyType = "String"
	CharacterKey KeyType = "Character"
	EnumKey      KeyType = "Enum"
	NullKey      KeyType = "null"
	ObjectKey    KeyType = "Object"

	booleanKey KeyType = "Boolean"
	longKey    KeyType = "Long"
	floatKey   KeyType = "Float"
	doubleKey  KeyType = "Double"
)

var (
	integerKeys = []KeyType{"Integer", longKey, "Short", "Byte"}
	floatBits   = map[KeyType]int{floatKey: 32, doubleKey: 64}
)

// IsValue reports whether keys of this type can be written out.
func (t KeyType) IsValue() bool {
	return slices.Contains(integerKeys, t) || floatBits[t] != 0 || t == booleanKey || t == StringKey || t == CharacterKey || t == EnumKey
}

// Key is a map's key as people write it.
type Key struct {
	Type KeyType
	Text string
}

var nullKey = Key{NullKey, "null"}

// keyOf reads at most limit characters of a text.
func keyOf(o heap.Object, limit int) (Key, error) {
	const enumClass = "java.lang.Enum"
	switch {
	case o.Err() != nil || o.IsNull():
		return nullKey, o.Err()
	case o.Class.Name == heap.StringClass:
		text, _, err := o.Text(limit)
		return Key{StringKey, text}, err
	case o.Class.Extends(enumClass):
		name, _, err := o.As(enumClass).Ref("name").Text(limit)
		return Key{EnumKey, name}, err
	case o.Class.Boxed() == 0:
		return Key{ObjectKey, o.Address.String()}, nil
	}
	v, err := o.Field(heap.ValueField)
	switch t := KeyType(strings.TrimPrefix(o.Class.Name, "java.lang.")); t {
	case booleanKey:
		return Key{t, strconv.FormatBool(v.Int() != 0)}, err
	case CharacterKey:
		return Key{t, string(rune(v.Int()))}, err
	case floatKey, doubleKey:
		return fractionKey(t, v.Float()), err
	default:
		return Key{t, strconv.FormatInt(v.Int(), 10)}, err
	}
}

func fractionKey(t KeyType, f float64) Key {
	text := strconv.FormatFloat(f, 'g', -1, floatBits[t])
	if _, err := strconv.Atoi(text); err == nil {
		text += ".0"
	}
	return Key{t, text}
}

// readings lists the keys that a typed one may mean. A later list counts only if no key of an earlier one is in the map.
func (k Key) readings() [][]Key {
	var values []Key
	digits, long := strings.CutSuffix(k.Text, "L")
	n, notInteger := strconv.ParseInt(digits, 10, 64)
	for _, t := range integerKeys {
		if notInteger == nil && (k.Type == AnyKey || k.Type == t) && (!long || t == longKey) {
			values = append(values, Key{t, strconv.FormatInt(n, 10)})
		}
	}
	for _, t := range []KeyType{floatKey, doubleKey} {
		if f, err := strconv.ParseFloat(k.Text, floatBits[t]); err == nil && (k.Type == t || k.Type == AnyKey && notInteger != nil) {
			values = append(values, fractionKey(t, f))
		}
	}
	switch {
	case k.Type == CharacterKey:
		return [][]Key{{k}, {{StringKey, k.Text}}}
	case k.Type != AnyKey && values == nil:
		return [][]Key{{k}}
	case k.Type != AnyKey || notInteger == nil && !long:
		return [][]Key{values}
	case k.Text == nullKey.Text:
		values = []Key{nullKey}
	case k.Text == "true" || k.Text == "false":
		values = []Key{{booleanKey, k.Text}}
	}
	// A shell takes the quotes out of MAP["key"].
	return [][]Key{values, {{StringKey, k.Text}}, {{EnumKey, k.Text}}}
}

func (k Key) units() []uint16 { return utf16.Encode([]rune(k.Text)) }

func (k Key) integer() int64 {
	n, _ := strconv.ParseInt(k.Text, 10, 64)
	return n
}

func (k Key) fraction() float64 {
	f, _ := strconv.ParseFloat(k.Text, floatBits[k.Type])
	return f
}

// hash is what the API specifies for hashCode. It is not known where that depends on the object.
func (k Key) hash() (h uint32, known bool) {
	const ofTrue, ofFalse = 1231, 1237
	fold := func(bits uint64) uint32 { return uint32(bits) ^ uint32(bits>>32) }
	switch k.Type {
	case EnumKey, ObjectKey:
		return 0, false
	case StringKey, CharacterKey:
		for _, unit := range k.units() {
			h = 31*h + uint32(unit)
		}
		return h, true
	case booleanKey:
		if k.Text == "true" {
			return ofTrue, true
		}
		return ofFalse, true
	case longKey:
		return fold(uint64(k.integer())), true
	case floatKey:
		return math.Float32bits(float32(k.fraction())), !math.IsNaN(k.fraction())
	case doubleKey:
		return fold(math.Float64bits(k.fraction())), !math.IsNaN(k.fraction())
	default:
		return uint32(k.integer()), true
	}
}

// hasOrder reports whether compare gives the natural order of keys of this type.
func (k Key) hasOrder() bool { return k.Type == StringKey || slices.Contains(integerKeys, k.Type) }

func (k Key) compare(other Key) int {
	if k.Type == StringKey {
		return slices.Compare(k.units(), other.units())
	}
	return cmp.Compare(k.integer(), other.integer())
}
