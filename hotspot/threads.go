package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// maxThreads is the kernel's own limit on thread ids.
const maxThreads = 1 << 22

type threadEntries struct {
	// Threads form a linked list up to JDK 11, and an array in later releases.
	First      vmstructs.Static `vm:"Threads::_thread_list,optional"`
	Next       vmstructs.Field  `vm:"JavaThread::_next,optional"`
	List       vmstructs.Static `vm:"ThreadsSMRSupport::_java_thread_list|Threads::_thread_list"`
	ListLength vmstructs.Field  `vm:"ThreadsList::_length,optional"`
	ListItems  vmstructs.Field  `vm:"ThreadsList::_threads,optional"`
	TLAB       tlabEntries
}

// javaThreads lists the addresses of the JavaThreads. The JVM's GC and service threads are not among them.
func (e *threadEntries) javaThreads(r *vmstructs.Reader) (threads []target.Address) {
	if e.First.Exists() {
		seen := map[target.Address]bool{}
		for t := r.StaticPointer(e.First); t != 0; t = r.Pointer(t, e.Next) {
			if seen[t] || len(threads) == maxThreads {
				r.Corruptf("the list of threads does not end")
			}
			threads, seen[t] = append(threads, t), true
		}
		return threads
	}
	list := r.StaticPointer(e.List)
	items := r.Pointer(list, e.ListItems)
	for i := range r.Limit("threads", r.Int(list, e.ListLength), maxThreads) {
		if t := r.Element(items, i); t != 0 {
			threads = append(threads, t)
		}
	}
	return threads
}
