package render

// Dumped is a heap dump that has been written.
type Dumped struct {
	Written
	// Objects counts instances and arrays, but not classes.
	Objects int64 `json:"objects"`
}

// Dump says what was written.
func Dump(p *Page, d Dumped) {
	WrittenFile(p, d.Written)
	p.Linef("%s objects", Thousands(d.Objects))
}
