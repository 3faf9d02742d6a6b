package e2e

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type judgedMemory struct {
	RSS     int64 `json:"rss_bytes"`
	Verdict []struct {
		Kind, Summary string
		Bytes         int64
	}
	Growth struct {
		Total struct {
			Bytes int64 `json:"growth_bytes"`
		}
	}
}

func TestMemoryVerdictAndGrowth(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, offHeap(t, jdk))
		file := takeSnapshot(t, vm.Target()).File
		before := jvmtest.JSON[judgedMemory](t, "memory", file)
		if len(before.Verdict) > 0 {
			t.Errorf("an idle JVM has the verdict %+v", before.Verdict)
		}
		planted := vm.Send(t, "buffers").Int(t, "direct")
		alone, since := jvmtest.JSON[judgedMemory](t, "memory", vm.Target()), jvmtest.JSON[judgedMemory](t, "memory", file, vm.Target())
		for _, got := range []judgedMemory{alone, since} {
			if len(got.Verdict) != 1 || got.Verdict[0].Kind != "direct_buffers" {
				t.Fatalf("want the buffers alone, got %+v", got.Verdict)
			}
			checkPercent(t, "the verdict's bytes", got.Verdict[0].Bytes, planted)
			checkMentions(t, got.Verdict[0].Summary, "held by OffHeap.BUFFERS", "-XX:MaxDirectMemorySize")
		}
		if since.Growth.Total.Bytes != since.RSS-before.RSS {
			t.Errorf("the growth is %d, from %d to %d", since.Growth.Total.Bytes, before.RSS, since.RSS)
		}
		checkMentions(t, jvmtest.Text(t, "memory", file, vm.Target()), "GROWTH", "more than before is in direct buffers")

		file = takeSnapshot(t, vm.Target()).File
		vm.Send(t, "zlib")
		if got := jvmtest.JSON[judgedMemory](t, "memory", file, vm.Target()).Verdict; len(got) == 0 || got[0].Kind != "zlib" {
			t.Errorf("want zlib first, got %+v", got)
		} else {
			checkMentions(t, got[0].Summary, "held by OffHeap.DEFLATERS", "Call end()")
		}
	})
}

func TestReportHasTheRSS(t *testing.T) {
	t.Parallel()
	const source = `public class Mapping {
    static final java.util.Map<String, Object> BY_TENANT = new java.util.HashMap<>();
    public static void main(String[] args) throws Exception {
        BY_TENANT.put("secret-tenant", java.nio.ByteBuffer.allocateDirect(40 << 20));
        java.io.RandomAccessFile file = new java.io.RandomAccessFile("secret-file", "rw");
        BY_TENANT.put("file", file.getChannel().map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, 8 << 20).load());
        new Thread(() -> {
            Object held = java.nio.ByteBuffer.allocateDirect(60 << 20);
            try { Fixture.serve(); } catch (Exception e) { System.out.println(held); }
        }, "secret-thread").start();
    }
}`
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Mapping", Source: source, Flags: []string{"-Xmx128m"}})
	checkMentions(t, jvmtest.Text(t, "memory", vm.Target()), "secret-file", "secret-thread")
	file, redacted := writeReport(t, "--redact", vm.Target())
	if strings.Contains(redacted, "secret-") {
		t.Error("the redacted page holds a key, or the name of a file or a thread")
	}
	b := openInBrowser(t, file)
	b.check("the RSS has its parts, owners and verdict", `["Java heap", "Mapping.BY_TENANT", "is in direct buffers"].every(text => document.getElementById("memory").innerText.includes(text))`)
	b.checkQuiet()
}
