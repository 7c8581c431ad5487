package source

// Path returns where a site's file is on this machine.
func (r *Reader) Path(file string) string { return r.locate(file) }
