package render

import "github.com/jsa-tools/jsa/internal/analysis/memory"

// memorySection is the tables of `memory`, each with its heading as the first row.
type memorySection struct {
	Tables           [][][]string
	Remarks, Verdict []string
}

func memorySectionOf(j *memory.Judged) *memorySection {
	if j == nil {
		return nil
	}
	s := &memorySection{Tables: [][][]string{memoryRows(j.Result)}, Remarks: memoryRemarks(j.Result)}
	s.Tables[0][0] = []string{"Part", "Resident", "Share", ""}
	if len(j.Owners) > 0 {
		s.Tables = append(s.Tables, ownerRows(j.Owners))
		s.Tables[1][0] = []string{"Owner of malloc", "Resident", "Allocated", ""}
	}
	SummariseMemory(*j)
	for _, f := range j.Verdict {
		s.Verdict = append(s.Verdict, f.Summary)
	}
	return s
}
