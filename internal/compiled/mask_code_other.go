//go:build !amd64 || purego

package compiled

// Run computes the outputs for a list of rowCount objects, and returns the tags of those that have any object.
func (p *Pass) Run(frame Frame, rowCount int) (tags uint64) {
	p.columns.Compute(frame, rowCount)
	return p.code.runBlocksPortable(frame, rowCount)
}
