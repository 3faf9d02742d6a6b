package jvmtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// H2 returns the jar of that database.
func H2(t *testing.T) string { return debianJar(t, "h2", "h2.jar") }

// Tomcat is a web server with Guava and H2, for JDK 11 and later. testdata/Storefront.java lists its commands,
// such as "sessions", "6000", which it also takes as arguments.
func Tomcat(t *testing.T, commands ...string) Fixture {
	f, found := FindTomcat(commands...)
	if !found {
		lack(t, "Tomcat, Guava or H2")
	}
	return f
}

// FindTomcat is Tomcat outside a test.
func FindTomcat(commands ...string) (f Fixture, found bool) {
	f = Fixture{Class: "Storefront", Flags: []string{"-Xmx512m"}, Args: commands, Libraries: []string{findDebian("h2", debianJars+"h2.jar")}}
	for _, jar := range []string{"tomcat10-embed-core.jar", "tomcat10-annotations-api.jar", "guava.jar"} {
		f.Libraries = append(f.Libraries, findDebian("tomcat", debianJars+jar))
	}
	return f, !slices.Contains(f.Libraries, "")
}

// Netty returns the jars that its buffers need.
func Netty(t *testing.T) (jars []string) {
	for _, jar := range []string{"netty-buffer.jar", "netty-common.jar", "jctools-core.jar"} {
		jars = append(jars, debianJar(t, "netty", jar))
	}
	return jars
}

// ZooKeeper is that server on Netty, for JDK 11 and later, with a client whose answers pile up.
func ZooKeeper(t *testing.T) Fixture {
	f := Fixture{Class: "Keeper", Libraries: Netty(t)}
	for _, part := range []string{"codec", "handler", "resolver", "transport", "transport-native-epoll", "transport-native-unix-common"} {
		f.Libraries = append(f.Libraries, debianJar(t, "netty", "netty-"+part+".jar"))
	}
	for _, jar := range []string{"zookeeper", "zookeeper-jute", "slf4j-api", "slf4j-nop", "metrics-core", "snappy-java", "commons-io"} {
		f.Libraries = append(f.Libraries, debianJar(t, "zookeeper", jar+".jar"))
	}
	return f
}

// Allocator returns the library of jemalloc or tcmalloc that has the name.
func Allocator(t *testing.T, name string) string {
	return debianFile(t, "allocators", "/usr/lib/*-linux-gnu/"+name)
}

const debianJars = "/usr/share/java/"

func debianJar(t *testing.T, dir, name string) string { return debianFile(t, dir, debianJars+name) }

func debianFile(t *testing.T, dir, installed string) string {
	t.Helper()
	path := findDebian(dir, installed)
	if path == "" {
		lack(t, filepath.Base(installed))
	}
	return path
}

// findDebian finds a file where scripts/jdks.sh unpacks it, or installed. It returns "" if there is none.
func findDebian(dir, installed string) string {
	for _, pattern := range []string{filepath.Join(cacheDir(), dir, installed), installed} {
		if paths, _ := filepath.Glob(pattern); paths != nil {
			return paths[0]
		}
	}
	return ""
}

func lack(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	Skip(t, what+" is missing")
}
