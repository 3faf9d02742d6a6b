package classname

import (
	"slices"
	"strings"
)

// InJDK reports whether the name of a class, or of a method with its class, begins with one of the JDK's packages.
func InJDK(name string) bool {
	return slices.ContainsFunc([]string{"java.", "javax.", "jdk.", "sun.", "com.sun."}, func(root string) bool { return strings.HasPrefix(name, root) })
}
