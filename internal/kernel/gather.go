package kernel

const (
	// gatherShare is the number of words that are worth a task.
	gatherShare = 8192
	// gatherLead is the number of words that are on their way from memory while a row is copied.
	gatherLead = 2048
)

// Gather copies the listed rows of src to dst. The CPU cannot foresee which they are, so it is told.
func (m *Machine) Gather(dst, src Matrix, rows []int) {
	dst.mustBe(len(rows), src.Cols)
	width := max(src.Cols, 1)
	share, lead := max(1, gatherShare/width), max(1, gatherLead/width)
	m.spread((len(rows)+share-1)/share, work(len(rows), width, moveCost), func(_, task int) {
		from, to := task*share, min(len(rows), (task+1)*share)
		fetched := from
		for r := from; r < to; r++ {
			for ; fetched <= min(r+lead, len(rows)-1); fetched++ {
				m.tier.fetch(src.row(rows[fetched])[:min(src.Cols, gatherLead)])
			}
			copy(dst.row(r), src.row(rows[r]))
		}
	})
}
